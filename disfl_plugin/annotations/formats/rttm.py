"""NIST's RTTM: turns, words and fillers, each on a line of its type."""

import re
from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats import nist
from disfl_plugin.annotations.formats.rows import SPEECH, Entry, gathered
from disfl_plugin.annotations.tiers import spans_of
from disfl_plugin.events import ELO, FP, Event, Word
from disfl_plugin.storage.tables import Row

_REQUIRED = ("type", "id", "channel", "start", "length", "word", "subtype", "name")
_OPTIONAL = ("confidence",)
_TYPE = re.compile(r"[A-Za-z_/-]+")  # some, such as NON-LEX and A/P, say nothing of words or fillers


def read(path: Path) -> list[Annotation]:
    entries = []
    for row in nist.read_rows(path, _REQUIRED, _OPTIONAL):
        if not _TYPE.fullmatch(row["type"]):
            raise row.error(f"{row['type']!r} is no type of RTTM line, such as SPEAKER or LEXEME")
        for time in ("start", "length"):
            row[time] = row[time].removesuffix("*")  # which marks a time that was only estimated
        if span := _span_in(row):
            entries.append(Entry(span, row["id"], row["channel"]))
    annotations = gathered(entries)
    for annotation in annotations:
        # NIST marks a filled pause twice: as a word and as a filler.
        written = {word.span for word in annotation.words if word.label == FP}
        annotation.events[:] = [event for event in annotation.events if event.label != FP or event.span not in written]
    return annotations


def _span_in(row: Row) -> Event | Word | None:
    kind = row["type"].upper()
    subtype = row["subtype"].lower()
    name = row["name"]
    if kind == "LEXEME":
        return Word(row["word"], *nist.span_in(row), label=FP if subtype == "fp" else "", speaker=name, place=row.place)
    if kind == "FILLER" and subtype == "filled_pause":
        return Event(*nist.span_in(row), FP, speaker=name, place=row.place)
    if kind == "SPEAKER" and name in (FP, ELO):
        score = row.number("confidence") if row.get("confidence") else 1.0
        return Event(*nist.span_in(row), name, score=score, place=row.place)
    if kind == "SPEAKER":
        return Event(*nist.span_in(row), SPEECH, speaker=name, place=row.place)
    return None


def write(annotations: Sequence[Annotation], tier: str) -> str:
    """Events are ``SPEAKER`` lines with the label as the name, since that is the one type that every tool reads."""
    lines = []
    for annotation in annotations:
        channel = str((annotation.channel or 0) + 1)
        for span in spans_of(annotation, tier):
            where = [annotation.name, channel, f"{span.start:.3f}", f"{span.end - span.start:.3f}"]
            if isinstance(span, Word):
                subtype = "fp" if span.label == FP else "lex"
                fields = ["LEXEME", *where, span.word, subtype, span.speaker or annotation.speaker, "", ""]
            else:
                fields = ["SPEAKER", *where, "", "", span.label, f"{span.score:.3f}", ""]
            lines.append(" ".join(map(nist.field, fields)) + "\n")
    return "".join(lines)
