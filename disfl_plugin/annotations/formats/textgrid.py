"""Praat's TextGrids, in the long and the short text format.

praatio writes them. Its reader would change the user's other tiers: it drops minus signs, doubles the quotes in
points, and takes a truncated file for whole.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from praatio.utilities.textgrid_io import getTextgridAsStr

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.rows import Entry, channel_of, columns_of, gathered, spoken
from disfl_plugin.annotations.tiers import CUTS, HITS, LABEL_TIERS, WORD_TIERS, spans_of, text_of
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Event, Interval
from disfl_plugin.storage.text import read_text

_TRANSCRIPT_TIERS = (*WORD_TIERS, "phones")
_ROLES = "|".join([*LABEL_TIERS, *_TRANSCRIPT_TIERS, CUTS, HITS])
# "events B" is a channel's tier. "Ann - words" is a speaker's, as the Montreal Forced Aligner names it.
_TIER_NAME = re.compile(rf"(?:(.+) - )?({_ROLES})(?: ([ab]|left|right|[0-9]+))?", re.IGNORECASE)
_SPEAKERS = " speaker"  # the tier "events speaker" says whose each label of "events" is
_HEADER_BYTES = 400
_INTERVALS, _POINTS = "IntervalTier", "TextTier"
# To Praat, a file is its texts and its free-standing numbers. All else, such as "xmin =", is comment.
_TOKEN = re.compile(r'"((?:[^"]++|"")*+)"|![^\n]*|([-+]?\.?\d[^\s"]*)|[^\s="]+')


class Role(NamedTuple):
    """What a tier's name says: what it holds, in lower case, and whose it is."""

    holds: str
    channel: str
    speaker: str


class Tier(NamedTuple):
    """``entries`` are (start, end, text), or (time, text) on a tier of points."""

    kind: str
    name: str
    start: float
    end: float
    entries: list[tuple[Any, ...]]

    @property
    def role(self) -> Role:
        parts = _TIER_NAME.fullmatch(self.name.strip())
        if not parts:
            return Role(self.name.lower(), "", "")
        return Role(parts[2].lower(), parts[3] or "", parts[1] or "")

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


def is_textgrid(path: str | Path) -> bool:
    """Whether the file is one in any of Praat's formats, even if it cannot be read."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return b"TextGrid" in file.read(_HEADER_BYTES).replace(b"\0", b"")  # UTF-16 has a zero beside each letter


def read_tiers(path: str | Path) -> list[Tier]:
    tokens = _Tokens(path)
    if not re.match(r'\s*File type\s*=\s*"ooTextFile( short)?"[^"]*"TextGrid"', tokens.content[:200]):
        raise DisflError(f"{path}: not a TextGrid in Praat's text format")
    tokens.text(), tokens.text(), tokens.number(), tokens.number()
    tiers = [] if "<absent>" in tokens.content[:200] else [tokens.tier() for _ in range(int(tokens.number()))]
    if next(tokens.matches, None):
        raise DisflError(f"{path}: the TextGrid holds more than its sizes say; correct them")
    return tiers


def read(path: Path, wanted: Sequence[str] = LABEL_TIERS) -> list[Annotation]:
    """The first of the ``wanted`` tiers that it has, for each channel, or else its only tier of intervals."""
    all_tiers = read_tiers(path)
    speaker_names = {tier.name + _SPEAKERS for tier in all_tiers}
    turns = {tier.name: tier.intervals for tier in all_tiers if tier.name in speaker_names}
    tiers = _chosen(path, [tier for tier in all_tiers if tier.name not in speaker_names], wanted)
    entries = []
    for tier in tiers:
        if tier.kind == _POINTS:
            raise DisflError(f"{path}: the tier {tier.name} has points, and a label needs a start and an end")
        role = tier.role
        for number, (start, end, text) in enumerate(tier.intervals, 1):
            place = f"{path}, tier {tier.name}, label {number}"
            if not 0 <= start <= end:
                raise DisflError(f"{place}: it runs from {start:g} to {end:g} s, which is no span of a recording")
            speaker = role.speaker or _text_at(turns.get(tier.name + _SPEAKERS, []), (start + end) / 2)
            if role.holds in _TRANSCRIPT_TIERS:
                span = spoken(text, start, end, place, speaker)
            else:
                span = Event(start, end, text, speaker=speaker, place=place)
            entries.append(Entry(span, channel=role.channel))
    # An empty tier says that its channel was labelled, and has nothing.
    return gathered(entries) + [Annotation(channel=channel_of(t.role.channel)) for t in tiers if not t.intervals]


def _text_at(intervals: Sequence[Interval], time_s: float) -> str:
    index = bisect_right(intervals, time_s, key=lambda interval: interval.start) - 1
    return intervals[index].label if index >= 0 and time_s < intervals[index].end else ""


def _chosen(path: Path, tiers: list[Tier], wanted: Sequence[str]) -> list[Tier]:
    for name in wanted:
        if named := [tier for tier in tiers if tier.role.holds == name]:
            return named
    of_intervals = [tier for tier in tiers if tier.kind == _INTERVALS]
    is_transcript = any(tier.role.holds in _TRANSCRIPT_TIERS for tier in of_intervals)
    if len(of_intervals) > 1 or is_transcript:  # a transcript must not be taken for labels
        names = ", ".join(tier.name for tier in of_intervals)
        raise DisflError(f"{path}: which of its tiers ({names}) has the labels? Name one that has them '{wanted[0]}'")
    return of_intervals or tiers[:1]


def tier_name(tier: str, channel: int | None) -> str:
    return tier if channel is None else f"{tier} {channel_name(channel)}"


def tier_content(path: Path, name: str) -> bytes:
    """What replacing the tier and its speakers would lose. Saving the file again in Praat does not change it."""
    if not is_textgrid(path):
        return path.read_bytes()
    entries = [entry for tier in read_tiers(path) if tier.name in (name, name + _SPEAKERS) for entry in tier.entries]
    if not any(text.strip() for *_, text in entries) and len(entries) <= 1:
        return b""
    return repr([([round(time_s, 6) for time_s in times], text) for *times, text in entries]).encode()


def write(annotations: Sequence[Annotation], tier: str, others: Sequence[Tier] = ()) -> str:
    """A TextGrid with the ``others``, this tier and its speakers, if any. Each replaces a tier of the same name."""
    (annotation,) = annotations
    name = tier_name(tier, annotation.channel)
    spans = spans_of(annotation, tier)
    # An interval without text would pass for unlabelled.
    written = {name: [Interval(*span.span, text_of(span) or "cut") for span in spans]}
    speakers = [Interval(*span.span, span.speaker or annotation.speaker) for span in spans]
    if "speaker" in columns_of(tier) and any(interval.label for interval in speakers):
        written[name + _SPEAKERS] = speakers
    tiers = [other for other in others if other.name not in (name, name + _SPEAKERS)]
    duration_s = annotation.duration
    if not math.isfinite(duration_s):
        duration_s = max((span.end for span in spans), default=0.0)
    start = min([0.0, *(other.start for other in tiers)])
    end = max([duration_s, *(other.end for other in tiers)])
    for new_name, intervals in written.items():
        position = next((index for index, other in enumerate(others) if other.name == new_name), len(tiers))
        tiers.insert(position, Tier(_INTERVALS, new_name, start, end, _end_to_end(intervals, start, end)))
    keys = "class", "name", "xmin", "xmax", "entries"
    grid = {"xmin": start, "xmax": end, "tiers": [dict(zip(keys, each, strict=True)) for each in tiers]}
    return str(getTextgridAsStr(grid, "long_textgrid", False, minimumIntervalLength=None))


def _end_to_end(intervals: Sequence[Interval], first: float, last: float) -> list[tuple[Any, ...]]:
    """A tier allows no overlap and no gap."""
    entries: list[tuple[Any, ...]] = []
    for start, end, label in sorted(intervals):
        start, end = max(round(start, 6), first), min(round(end, 6), last)
        if end > start:
            entries += [(first, start, "")] * (start > first) + [(start, end, label)]
            first = end
    return entries + [(first, last, "")] * (last > first)
