"""Praat's TextGrids, in the long and the short text format.

praatio writes them. Its reader would change the user's other tiers: it drops minus signs, doubles the quotes in
points, and takes a truncated file for whole.
"""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from praatio.utilities.textgrid_io import getTextgridAsStr

from disfl_plugin.errors import DisflError
from disfl_plugin.events import Interval
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import read_text

_TRANSCRIPT_TIERS = ("words", "phones", "recognised")
_INTERVALS, _POINTS = "IntervalTier", "TextTier"
# To Praat, a file is its texts and its free-standing numbers. All else, such as "xmin =", is comment.
_TOKEN = re.compile(r'"((?:[^"]++|"")*+)"|![^\n]*|([-+]?\.?\d[^\s"]*)|[^\s="]+')


class Tier(NamedTuple):
    """``entries`` are (start, end, text), or (time, text) on a tier of points."""

    kind: str
    name: str
    start: float
    end: float
    entries: list[tuple[Any, ...]]

    @property
    def role(self) -> tuple[str, str]:
        """Its name in lower case, and the channel that ends it, as in "events B"."""
        parts = re.fullmatch(r"(events|recognised|hits|cuts) ([ab]|\d+)", self.name.lower())
        return (parts[1], parts[2]) if parts else (self.name.lower(), "")

    @property
    def intervals(self) -> list[Interval]:
        """Those that have text."""
        entries = self.entries if self.kind == _INTERVALS else []
        return [Interval(start, end, text.strip()) for start, end, text in entries if text.strip()]


class _Tokens:
    def __init__(self, path: str | Path) -> None:
        self.path, self.content = path, read_text(path)
        self.matches: Iterator[re.Match[str]] = (match for match in _TOKEN.finditer(self.content) if match.lastindex)

    def _next(self) -> re.Match[str]:
        if (match := next(self.matches, None)) is None:
            raise DisflError(f"{self.path}: the TextGrid ends too early; it is truncated")
        return match

    def _error(self, match: re.Match[str], expected: str) -> DisflError:
        line = self.content.count("\n", 0, match.start()) + 1
        return DisflError(f"{self.path}, line {line}: a TextGrid has {expected} here, not {match[0][:30]}")

    def text(self, *allowed: str) -> str:
        if (match := self._next())[1] is None or (allowed and match[1] not in allowed):
            raise self._error(match, " or ".join(allowed) or "a text in quotes")
        return match[1].replace('""', '"')

    def number(self) -> float:
        match = self._next()
        try:
            if math.isfinite(value := float((match[2] or "").replace(",", "."))):
                return value
        except ValueError:
            pass
        raise self._error(match, "a number")

    def tier(self) -> Tier:
        kind, name, start, end = self.text(_INTERVALS, _POINTS), self.text(), self.number(), self.number()
        times = range(2 if kind == _INTERVALS else 1)
        entries = [(*[self.number() for _ in times], self.text()) for _ in range(int(self.number()))]
        return Tier(kind, name, start, end, entries)


def read_tiers(path: str | Path) -> list[Tier]:
    tokens = _Tokens(path)
    if not re.match(r'\s*File type\s*=\s*"ooTextFile( short)?"[^"]*"TextGrid"', tokens.content[:200]):
        raise DisflError(f"{path}: not a TextGrid in Praat's text format")
    tokens.text(), tokens.text(), tokens.number(), tokens.number()
    tiers = [] if "<absent>" in tokens.content[:200] else [tokens.tier() for _ in range(int(tokens.number()))]
    if next(tokens.matches, None):
        raise DisflError(f"{path}: the TextGrid holds more than its sizes say; correct them")
    return tiers


def tier_rows(path: str | Path, wanted: Sequence[str]) -> list[Row]:
    """The first of the ``wanted`` tiers that it has, for each channel, or else its only tier of intervals."""
    every = read_tiers(path)
    tiers = [tier for tier in every if tier.kind == _INTERVALS]
    named = next(filter(None, ([tier for tier in every if tier.role[0] == name] for name in wanted)), [])
    if not named and tiers and (len(tiers) > 1 or tiers[0].role[0] in _TRANSCRIPT_TIERS):
        names = ", ".join(tier.name for tier in tiers)  # a transcript must not be taken for labels
        raise DisflError(f"{path}: which of its tiers ({names}) has the labels? Name one that has them '{wanted[0]}'")
    rows = []
    for tier in named or tiers or every[:1]:
        if tier.kind == _POINTS:
            raise DisflError(f"{path}: the tier {tier.name} has points, and a label needs a start and an end")
        name, channel = tier.role
        column = "word" if name in _TRANSCRIPT_TIERS else "label"
        for number, (start, end, label) in enumerate(tier.intervals, 1):
            cells = {"start": str(start), "end": str(end), "channel": channel, column: label}
            rows.append(Row(cells, f"{path}, tier {tier.name}, label {number}"))
    return rows


def with_tier(path: str | Path, name: str, intervals: Sequence[Interval], duration_s: float) -> str:
    """The text of the TextGrid at ``path``, or of a new one, with this tier in it."""
    tiers = [tier for tier in read_tiers(path) if tier.name != name] if Path(path).exists() else []
    start, end = min([0.0, *(tier.start for tier in tiers)]), max([duration_s, *(tier.end for tier in tiers)])
    tiers.append(Tier(_INTERVALS, name, start, end, _end_to_end(intervals, start, end)))
    keys = "class", "name", "xmin", "xmax", "entries"
    grid = {"xmin": start, "xmax": end, "tiers": [dict(zip(keys, tier, strict=True)) for tier in tiers]}
    return str(getTextgridAsStr(grid, "long_textgrid", False, minimumIntervalLength=None))


def _end_to_end(intervals: Sequence[Interval], first: float, last: float) -> list[tuple[Any, ...]]:
    """A tier allows no overlap and no gap, and takes an interval without text for unlabelled."""
    entries: list[tuple[Any, ...]] = []
    for start, end, label in sorted(intervals):
        start, end = max(round(start, 6), first), min(round(end, 6), last)
        if end > start:
            entries += [(first, start, "")] * (start > first) + [(start, end, label or "cut")]
            first = end
    return entries + [(first, last, "")] * (last > first)
