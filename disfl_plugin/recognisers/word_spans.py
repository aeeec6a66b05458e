"""From where a word's letters lie to where its sound does, with each sound given to a word or to a filler."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from disfl_plugin.events import ELO, FP, Event, Span, overlap, subtract_spans, to_samples
from disfl_plugin.lexicon.inventory import FILLED_SOUNDS
from disfl_plugin.recognisers.emissions import FRAME_RATE

_SOUNDING = 0.3  # loudness
_LEAD_S = 0.04  # by which a CTC model's first letter follows the start of a word in running speech
_LONGEST_ONSET_S = 0.12
_LONGEST_TAIL_S = 0.3
_SHORTEST_FILLER_S = 0.1


def fillers_beside(events: Sequence[Event], words: Sequence[Span]) -> list[Event]:
    """``events`` in order, with each FP cut back to what no word covers, or dropped if little of it is left.

    Args:
        events: The tagger's.
        words: The spans of the words, in order and apart.
    """
    kept = []
    for event in events:
        covered = _touching(words, event.span) if event.label == FP else []
        if not covered:
            kept.append(event)
            continue
        parts = subtract_spans([event.span], covered)
        start, end = max(parts, key=lambda part: part[1] - part[0], default=(0.0, 0.0))
        if end - start >= max(_SHORTEST_FILLER_S, (event.end - event.start) / 2):
            kept.append(replace(event, start=start, end=end))
    return sorted(kept, key=lambda event: event.start)


def with_wordless_as_fillers(events: Sequence[Event], words: Sequence[Span], heard: Sequence[Span]) -> list[Event]:
    """Relabel each ELO that no word accounts for. A long "uhh" before an answer is easily taken for one.

    Args:
        events: In order. An ELO without a ``word_span`` is a user's own label, and stays.
        words: The spans of the text's words, in order and apart.
        heard: The spans of a free decoding's words, without its fillers. The text may omit an elongated one.
    """
    unwritten = [span for span in heard if not _touching(words, span)]
    relabelled = []
    for event in events:
        if event.label == ELO and event.word_span and event.sound in FILLED_SOUNDS:
            has_letters = _touching(words, event.span) or _touching(heard, event.span)
            # A word's letters are often over before its held sound begins.
            if not has_letters and not _touching(unwritten, event.word_span):
                event = replace(event, label=FP, word_span=None)
        relabelled.append(event)
    return relabelled


def _touching(spans: Sequence[Span], span: Span) -> Sequence[Span]:
    """Those of ``spans``, which are in order and apart, that overlap ``span``."""
    first = bisect_right(spans, span[0], key=lambda other: other[1])
    return spans[first : bisect_left(spans, span[1], key=lambda other: other[0])]


def widened(
    words: Sequence[Span], obstacles: Sequence[Span], held: Sequence[Span], loudness: np.ndarray, duration_s: float
) -> list[Span]:
    """Each word's span, grown over the sound before its first letter and after its last.

    Args:
        words: The spans of the words' letters, in order and apart.
        obstacles: Other sounds, in order and apart: filled pauses, and speech that the text omits.
        held: The held sounds of elongated words, in order and apart. A word takes in any that it touches.
        loudness: ``(frames,)`` for the whole recording.
        duration_s: The recording's length.
    """
    spans: list[Span] = []
    for index, (start, end) in enumerate(words):
        held_from = min([start, *(other[0] for other in _touching(held, (start, end)))])
        earliest = max(spans[-1][1] if spans else 0.0, held_from - _LONGEST_ONSET_S)
        earliest = max([earliest, *(other[1] for other in _touching(obstacles, (earliest, start)))])
        latest = words[index + 1][0] - _LEAD_S if index + 1 < len(words) else duration_s
        held_until = max([end, *(other[1] for other in _touching(held, (start, end + _LONGEST_ONSET_S)))])
        latest = min(latest, held_until + _LONGEST_TAIL_S)
        latest = min([latest, *(other[0] for other in _touching(obstacles, (end, latest)))])
        onset = min(start - _LEAD_S, _sound_reaches(max(held_from, earliest), earliest, loudness))
        tail = _sound_reaches(min(held_until, latest), latest, loudness)
        spans.append((min(start, max(earliest, onset)), max(end, tail)))
    return spans


def _sound_reaches(from_s: float, limit_s: float, loudness: np.ndarray) -> float:
    """How far the sound at ``from_s`` goes on toward ``limit_s``, which may be earlier or later."""
    first, end = sorted(to_samples(time_s, FRAME_RATE) for time_s in (from_s, limit_s))
    direction = 1 if limit_s > from_s else -1
    quiet = np.flatnonzero(loudness[first:end][::direction] < _SOUNDING)
    return from_s + direction * int(quiet[0]) / FRAME_RATE if len(quiet) else limit_s


def held_word(words: Sequence[Span], event: Event) -> int | None:
    """The index of the word that holds most of an ELO's sound, if any holds some of it."""
    first = bisect_right(words, event.start, key=lambda word: word[1])
    candidates = range(first, first + len(_touching(words, event.span)))
    return max(candidates, key=lambda index: overlap(words[index], event.span), default=None)


def without_fillers_inside(words: Sequence[Span], fillers: Sequence[Span], duration_s: float) -> list[Span]:
    """Mend a recogniser's own times, where no aligner can spell its words.

    Each word gets a length, and the longest part of its span that is no filler.
    """
    shortest_s = min(1 / FRAME_RATE, duration_s / len(words))
    spans: list[Span] = []
    for index, word in enumerate(words):
        start, end = max(subtract_spans([word], fillers), key=lambda part: part[1] - part[0], default=word)
        latest = duration_s - (len(words) - 1 - index) * shortest_s  # which leaves room for the words to come
        start = max(min(start, latest - shortest_s), spans[-1][1] if spans else 0.0)
        spans.append((start, min(max(end, start + shortest_s), latest)))
    return spans
