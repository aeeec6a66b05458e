"""A user's own word on what to cut: cut lists and corrections."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.rows import SPEECH
from disfl_plugin.annotations.labels import as_reference, label_kind
from disfl_plugin.annotations.picking import LabelSet, fitted
from disfl_plugin.annotations.tiers import CUTS, EVENTS, HITS
from disfl_plugin.errors import DisflError, refuse_any
from disfl_plugin.events import ELO, FP, REP, UNSURE, WORD, Event, Interval, Span, Word, subtract_spans
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.storage.suffixes import AUDIO_SUFFIXES

# A span without any text can only have been listed to be cut.
_REASONS_TO_CUT = ("", "cut", "filler", "silence", "block", "elongation", "repetition")
_REASONS_TO_KEEP = ("keep", WORD, REP.lower(), UNSURE)
_QUERY_SPAN = re.compile(r"@[\d.]+-[\d.]+$")


def read_cut_list(path: str | Path, recording: Annotation) -> list[Interval]:
    """The cuts that a list gives for this recording, less what it says to keep.

    Raises:
        DisflError: Naming each row that is neither. It may be speech, so it is not cut on a guess.
    """
    labels = fitted(_own_labels(path, recording, [CUTS, HITS, EVENTS]), recording.duration, path)
    cuts: list[Interval] = []
    kept: list[Span] = []
    unknown = []
    spans: list[Event | Word] = [*labels.events, *labels.words]
    for span in spans:
        if _is_kept(span):
            kept.append(span.span)
            if isinstance(span, Event) and span.word_span:
                kept.append(span.word_span)
        elif _is_cut(span):
            cuts.append(Interval(*span.span, span.label))
        else:
            unknown.append(f"{span.place}: {_why_not_cut(span)}")
    refuse_any(unknown)
    return [Interval(*part, cut.label) for cut in sorted(cuts) for part in subtract_spans([cut.span], kept)]


def read_corrections(path: str | Path, recording: Annotation) -> Annotation:
    """The verdicts on this recording, as events labelled FP, ELO, word or unsure."""
    labels = _own_labels(path, recording, [EVENTS])
    for word in labels.words:
        if not word.label:
            raise DisflError(f"{word.place}: this marks speech; give corrections, whose labels are FP, ELO or word")
    return as_reference(labels, load_inventory())


def _own_labels(path: str | Path, recording: Annotation, tiers: Sequence[str]) -> Annotation:
    labels = LabelSet.read(path, tiers, default_name=recording.name).pick(recording)
    if labels is None:
        side = "" if recording.channel is None else " and this channel"
        raise DisflError(f"{path}: no row has the ID {recording.name}{side}")
    if labels.tagged is not None:  # a line of `disfl transcribe`, whose events are the tagger's
        return replace(labels, words=[])
    return labels


def _is_kept(span: Event | Word) -> bool:
    """Tags and corrections name what is to stay. In a cut list, ``elongation`` is the part of a word that goes."""
    label = span.label.lower()
    if label == "elongation" and isinstance(span, Event):
        return False
    return label in _REASONS_TO_KEEP or label_kind(label, load_inventory()) == ELO


def _is_cut(span: Event | Word) -> bool:
    label = span.label.lower()
    if label_kind(label, load_inventory()) == FP:
        return True
    if isinstance(span, Word):
        return bool(label) and label in _REASONS_TO_CUT
    is_search_hit = Path(_QUERY_SPAN.sub("", label)).suffix in AUDIO_SUFFIXES  # it is labelled with its query's file
    return label in _REASONS_TO_CUT or is_search_hit


def _why_not_cut(span: Event | Word) -> str:
    if span.label in ("", SPEECH):
        return "this marks speech, which would be lost; give a cut list, tags or corrections"
    return f"{span.label!r} is no known reason to cut; label it cut, filler, silence or block, or else keep"
