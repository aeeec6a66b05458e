"""Which columns of a manifest hold a segment's times, and in what unit."""

import re
from dataclasses import dataclass
from functools import lru_cache

from disfl_plugin.audio.clip import Clip, sample_rate_of
from disfl_plugin.audio.container import header_if_readable
from disfl_plugin.storage.tables import Row

# These match a name's letters alone, so that "Start Time (s)" and "start_time_s" are one.
_TIME_COLUMN = re.compile(
    r"(?:segment|seg|utterance|utt|audio|clip|time|t)?"
    r"(?P<edge>start|begin|onset|offset|end|stop|duration|dur|length)"
    r"(?P<time>time|timestamp)?(?:in)?"
    r"(?P<unit>s|secs?|seconds|ms|msecs?|millis|milliseconds|samples?)?"
)
_OTHER_NAMES = {
    **dict.fromkeys(["tmin", "xmin", "tbeg"], "start"),
    **dict.fromkeys(["tmax", "xmax"], "end"),
    **dict.fromkeys(["stime", "btime"], "starttime"),
    "etime": "endtime",
    "firstsample": "startsample",
}
# Names that may place a segment, in a way that is not understood.
_TIME_LIKE = re.compile(
    r"(?<!re)start|begin(?!ner)|offset|onset|d[eé]but|inicio|anfang"
    r"|(?<![a-z])(?:beg|end|ende|stop|fin|finish|from|to|until|t[012])(?:time|pos|frame|sample|ms|sec|(?![a-z]))"
    r"|^(?:last[^a-z]?sample|(?:first|last)[^a-z]?frame|(?:in|out)[^a-z]?(?:point|time)|(?:time|tc)[^a-z]?(?:in|out))$"
    r"|^(?:time[^a-z]?(?:range|span)|time|timestamp|timecode|span|range|interval|position|seek|in|out)s?(?:[^a-z]+(?:s|sec|ms))?[^a-z]*$"
)
# Each of these may mean anything, but side by side they are a start and an end.
_TIME_LIKE_PAIRS = (("st", "et"), ("st", "ed"), ("st", "en"), ("s", "e"), ("b", "e"), ("ts", "te"))
# Beside a start, these say how much to read. Alone, they state the file's own length.
_LENGTH_LIKE = re.compile(r"len|n(?:um)?[^a-z]?(?:samples|frames)")
_RANGE_VALUE = re.compile(r"[\[(]?\d*\.\d+ *(?:-|,|;|-->|to) *\d*\.\d+[\])]?")
_TIME_VALUE = re.compile(
    r"PT[\d.HMS]+|[\[(]?\.?\d[\d.,:; ]*(?:(?:-|-->|to) *\d[\d.,:]*)?(?:e[+-]?\d+)? ?(?:m?s|sec)?[\])]?"
)
_FEWEST_SAMPLES = 80  # a shorter segment was surely given in seconds
_MOST_SECONDS = 1000  # a longer duration may itself count samples
_SAME_LENGTH_S = 0.1  # a duration may be rounded, and may count a codec's padding
_RENAME = "name the columns start and end for seconds, start_ms and end_ms, or start and stop for samples"


@dataclass(frozen=True)
class _Column:
    """``unit`` is ``s``, ``ms`` or ``samples``, or None if the name does not say."""

    name: str
    unit: str | None


@dataclass(frozen=True)
class _Layout:
    """A table's time columns. Of several for one edge, the first that a row fills is used."""

    starts: tuple[_Column, ...]
    ends: tuple[_Column, ...]
    durations: tuple[_Column, ...]
    unknown: tuple[str, ...]
    lengths: tuple[str, ...]


@lru_cache(256)
def _layout(names: tuple[str, ...]) -> _Layout:
    by_edge: dict[str, list[_Column]] = {}
    unknown = []
    for name in sorted(names, key=len):  # the plainest name first
        letters = re.sub(r"[\W_]", "", name)
        if parts := _TIME_COLUMN.fullmatch(_OTHER_NAMES.get(letters, letters)):
            by_edge.setdefault(parts["edge"], []).append(_Column(name, _unit(parts)))
        elif _TIME_LIKE.search(name) and not is_within_recording(name):
            unknown.append(name)
    unknown += [first for first, last in _TIME_LIKE_PAIRS if first in names and last in names]
    lengths = tuple(filter(_LENGTH_LIKE.fullmatch, names))

    def columns(*edges: str) -> tuple[_Column, ...]:
        return tuple(column for edge in edges for column in by_edge.get(edge, []))

    # An offset is where a sound ends if it has an onset, and otherwise where to start reading.
    if "onset" in by_edge:
        starts = columns("start", "begin", "onset")
        ends = columns("end", "stop", "offset")
    else:
        starts = columns("start", "begin", "offset")
        ends = columns("end", "stop")
    return _Layout(starts, ends, columns("duration", "dur", "length"), tuple(unknown), lengths)


def _unit(parts: re.Match[str]) -> str | None:
    unit = parts["unit"] or ""
    if unit.startswith("sample") or parts[0] == "stop":  # SpeechBrain's stop counts samples
        return "samples"
    if unit.startswith("m"):
        return "ms"
    return "s" if unit or parts["time"] else None


def is_within_recording(column: str) -> bool:
    """Whether its times say where something is heard, as ``keyword_start`` does for the search recipe."""
    return column.startswith(("keyword", "word", "filler", "event"))


def edge_columns(row: Row) -> set[str]:
    """The names of the columns that say where the row's segment starts and ends."""
    layout = _layout(tuple(row))
    return {column.name for column in (*layout.starts, *layout.ends)}


def clip_of(row: Row, path: str) -> Clip:
    """The part of ``path`` that the row names, or all of it if the row has no times."""
    layout = _layout(tuple(row))
    end = _filled(row, layout.ends)
    start = _filled(row, sorted(layout.starts, key=lambda column: bool(end) and not _pairs_with(column, end)))
    duration = _filled(row, layout.durations)
    if start and end:
        return _between(row, path, start, end)
    if end and layout.starts:
        raise row.error(f"{layout.starts[0].name} is empty")
    if end:
        raise row.error(f"{end.name} has no start beside it; {_RENAME}")
    if start and duration:
        start_s = _seconds(row, path, start, _unit_beside(start, layout))
        return Clip(path, start_s, start_s + _seconds(row, path, duration, duration.unit or "s"))
    _refuse_unknown_times(row, path, [*layout.unknown, *(layout.lengths if start else ())], duration)
    return Clip(path, _seconds(row, path, start, _unit_beside(start, layout)) if start else 0.0)


def is_file_length(path: str, duration_s: float) -> bool:
    """Whether the file lasts about that long. One that cannot be read does not."""
    header = header_if_readable(path)
    return bool(header and header.duration_s and abs(header.duration_s - duration_s) <= _SAME_LENGTH_S)


def _filled(row: Row, columns: tuple[_Column, ...] | list[_Column]) -> _Column | None:
    return next((column for column in columns if row[column.name]), None)


def _pairs_with(start: _Column, end: _Column | None) -> bool:
    return end is not None and start.unit in (None, end.unit or "s")


def _unit_beside(start: _Column, layout: _Layout) -> str:
    """A bare ``start`` has the unit of the end's column, even where that is left empty."""
    return start.unit or next((end.unit for end in layout.ends), None) or "s"


def _seconds(row: Row, path: str, column: _Column, unit: str) -> float:
    value, _ = row.span(column.name, column.name, unit)
    if unit == "samples":
        return value / sample_rate_of(path)
    return value / 1000 if unit == "ms" else value


def _between(row: Row, path: str, start: _Column, end: _Column) -> Clip:
    unit = end.unit or start.unit or "s"
    if start.unit not in (None, unit):
        raise row.error(f"{start.name} and {end.name} have different units; {_RENAME}")
    first, last = row.span(start.name, end.name, unit)
    if unit == "samples":
        if _are_seconds(row, first, last):
            raise row.error(f"{start.name} and {end.name} count samples; for seconds, name the columns start and end")
        return Clip.in_samples(path, int(first), int(last))
    if unit == "ms":
        return Clip(path, first / 1000, last / 1000)
    # Hugging Face's GigaSpeech has each segment in a file of its own, and keeps its times in the podcast.
    if start.name == "begin_time" and is_file_length(path, last - first):
        return Clip(path)
    return Clip(path, first, last)


def _are_seconds(row: Row, first: float, last: float) -> bool:
    """Whether times that should count samples do not."""
    length = last - first
    if not first.is_integer() or not last.is_integer() or 0 < length < _FEWEST_SAMPLES:
        return True
    # Long segments in whole seconds would pass for samples, unless the duration gives them away.
    return 0 < length < _MOST_SECONDS and bool(row.get("duration")) and row.number("duration", "s") == length


def _refuse_unknown_times(row: Row, path: str, suspects: list[str], duration: _Column | None) -> None:
    """Reading on to the file's end would give a wrong result, unless the row's duration says that it is meant."""
    if _RANGE_VALUE.fullmatch(row.get("segment", "")):  # mostly that column only numbers the rows
        suspects = [*suspects, "segment"]
    for name in suspects:
        if not _TIME_VALUE.fullmatch(row[name]):
            continue
        if duration and is_file_length(path, _seconds(row, path, duration, duration.unit or "s")):
            return
        raise row.error(
            f"{name} ({row[name]}) looks like a time, but that column is not understood; {_RENAME}. "
            "If the whole file is meant, remove the column"
        )
