"""NIST's CTM: a timed word on each line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats import nist
from disfl_plugin.annotations.formats.rows import Entry, gathered, spoken
from disfl_plugin.annotations.tiers import spans_of, text_of
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.events import FP, Event

_REQUIRED = ("id", "channel", "start", "length", "word")
_OPTIONAL = ("confidence", "type", "speaker")  # the last two are from the Rich Transcription evaluations
_NO_WORD = "@"


def read(path: Path) -> list[Annotation]:
    """Of the alternatives between ``<ALT_BEGIN>`` and ``<ALT_END>``, the first is taken."""
    entries = []
    in_later_alternative = False
    for row in nist.read_rows(path, _REQUIRED, _OPTIONAL):
        mark = row["word"].upper()
        if mark in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            in_later_alternative = mark == "<ALT>"
            continue
        kind = row.get("type", "").lower()
        if in_later_alternative or row["word"] == _NO_WORD or row["start"] == "*" or kind == "non-lex":
            continue
        span = spoken(row["word"], *nist.span_in(row), row.place, row.get("speaker", ""))
        if kind == "fp":
            span = replace(span, label=FP)
        if isinstance(span, Event) and row.get("confidence", "").upper() not in ("", "NA"):
            span = replace(span, score=row.number("confidence"))
        entries.append(Entry(span, row["id"], row["channel"]))
    return gathered(entries)


def write(annotations: Sequence[Annotation], tier: str) -> str:
    lines = []
    for annotation in annotations:
        source = f"{nist.field(annotation.name)} {channel_name(annotation.channel or 0)}"
        for span in spans_of(annotation, tier):
            times = f"{span.start:.3f} {span.end - span.start:.3f}"
            confidence = f" {span.score:.3f}" if isinstance(span, Event) else ""
            lines.append(f"{source} {times} {nist.field(text_of(span))}{confidence}\n")
    return "".join(lines)
