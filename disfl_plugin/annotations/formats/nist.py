"""NIST's line formats: CTM for words, and RTTM for regions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from disfl_plugin.audio.channels import channel_name
from disfl_plugin.events import FP, Interval
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines

_CTM = ("id", "channel", "start", "length", "word")
_RTTM = ("type", "id", "channel", "start", "length", "word", "subtype", "name")


def _rows(path: str | Path, columns: Sequence[str]) -> Iterator[Row]:
    for line, place in numbered_lines(path):
        if not line.lstrip().startswith((";;", "#")):
            row = Row(dict(zip(columns, line.split(), strict=False)), place)
            if len(row) < len(columns):
                raise row.error(f"expected the fields {', '.join(columns)}")
            yield row


def _timed(row: Row, **cells: str) -> Row:
    start = row.number("start")
    times = {"start": str(start), "end": str(round(start + row.number("length"), 6))}
    return Row({"id": row["id"], "channel": row["channel"]} | times | cells, row.place)


def ctm_rows(path: str | Path) -> list[Row]:
    # A line without times only marks alternatives.
    return [_timed(row, word=row["word"]) for row in _rows(path, _CTM) if row["start"] != "*"]


def rttm_rows(path: str | Path) -> list[Row]:
    """Words, turns (which are speech too), and filled pauses, which NIST marks both as a word and as a filler."""
    rows = {}
    for row in _rows(path, _RTTM):
        match row["type"].upper(), row["subtype"].lower():
            case ("LEXEME", "fp") | ("FILLER", "filled_pause"):
                timed = _timed(row, label=FP)
            case "LEXEME", _:
                timed = _timed(row, word=row["word"])
            case "SPEAKER", _:
                timed = _timed(row, word=row["name"])
            case _:
                continue
        rows[tuple(timed.values())] = timed
    return list(rows.values())


def _field(text: str) -> str:
    return re.sub(r"\s+", "_", text.strip()) or "<NA>"


def ctm_text(name: str, channel: int, intervals: Sequence[Interval]) -> str:
    side = channel_name(channel)
    return "".join(f"{_field(name)} {side} {a:.3f} {b - a:.3f} {_field(label)}\n" for a, b, label in intervals)


def rttm_text(name: str, channel: int, intervals: Sequence[Interval], are_words: bool) -> str:
    """Labels are ``SPEAKER`` lines, the one type that every tool reads."""
    kind, fields = ("LEXEME", "{} lex <NA>") if are_words else ("SPEAKER", "<NA> <NA> {}")
    return "".join(
        f"{kind} {_field(name)} {channel + 1} {a:.3f} {b - a:.3f} {fields.format(_field(label))} <NA> <NA>\n"
        for a, b, label in intervals
    )
