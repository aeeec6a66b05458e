"""Reading labelled spans, whatever their format, as rows with ``start``, ``end`` and ``label``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.annotations.formats.nist import ctm_rows, rttm_rows
from disfl_plugin.annotations.formats.subtitles import subtitle_rows
from disfl_plugin.annotations.formats.textgrid import tier_rows
from disfl_plugin.audio.channels import SIDES
from disfl_plugin.audio.reading import Clip
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, Interval
from disfl_plugin.storage.tables import Row, read_table
from disfl_plugin.storage.text import numbered_lines, parse_json, read_text

RECOGNISED = "recognised"  # the tier of a recogniser's words, named so that it never replaces a user's own
_END_SLACK_S = 0.05  # editors and decoders differ a little on where a file ends
_LISTS = ("cuts", "corrections", "events", "hits", RECOGNISED)


def _audacity_rows(path: str | Path) -> list[Row]:
    return [
        Row(dict(zip(["start", "end", "label"], line.split(maxsplit=2), strict=False)), place)
        for line, place in numbered_lines(path)
        if not line.startswith("\\")  # those hold a spectral selection's frequencies
    ]


def _entry_rows(data: Any, place: str) -> list[Row]:
    """A list of spans, or an object that has one."""
    try:
        entries = data if isinstance(data, list) else next(data[key] for key in _LISTS if key in data)
        about = {"file duration": data["duration"]} if "duration" in data else {}
        return [Row.of_json(entry | about, f"{place}, entry {n}") for n, entry in enumerate(entries, 1)]
    except (TypeError, StopIteration) as error:
        raise DisflError(
            f'{place}: not a list of spans, which looks like {{"cuts": [{{"start": 1.0, "end": 1.5}}]}}'
        ) from error


def _json_lines_rows(path: str | Path) -> list[Row]:
    """A line is one span, or a recording's result."""
    rows = []
    for line, place in numbered_lines(path):
        record = parse_json(line, place)
        if isinstance(record, dict) and "start" in record:
            rows.append(Row.of_json(record, place))
            continue
        for row in _entry_rows(record, place):
            if isinstance(record, dict):
                row["id"] = str(record.get("id") or Path(str(record.get("audio", ""))).stem)
            rows.append(row)
    return rows


_READERS = {
    ".csv": lambda path: read_table(path, ["start", "end"]),
    ".tsv": lambda path: read_table(path, ["start", "end"]),
    ".txt": _audacity_rows,
    ".json": lambda path: _entry_rows(parse_json(read_text(path), path), str(path)),
    ".jsonl": _json_lines_rows,
    ".ctm": ctm_rows,
    ".rttm": rttm_rows,
    ".srt": subtitle_rows,
    ".vtt": subtitle_rows,
}
SUFFIXES = (".textgrid", *_READERS)


def check_format(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise DisflError(f"{path}: the name of a label file ends in one of .TextGrid {' '.join(_READERS)}")
    return suffix


def read_rows(path: str | Path, tiers: Sequence[str] = ("events",)) -> list[Row]:
    """A row of a transcript has a ``word``, and its ``label`` is empty. ``tiers`` are a TextGrid's, best first."""
    suffix = check_format(path)
    rows = tier_rows(path, tiers) if suffix == ".textgrid" else _READERS[suffix](path)
    for row in rows:
        row["label"] = row.get("label") or row.get("reason", "")
        if not row["label"] and row.get("word") in (FP, ELO):  # tags, in a format that has only words
            row["label"] = row.pop("word")
    return rows


def is_spoken(row: Row) -> bool:
    """Whether it gives what was said, and not a name for it."""
    return bool(row.get("word")) and not row["label"]


def names_of(name: str, audio: str) -> list[str]:
    """The IDs that stand for a recording. CTM and RTTM allow no space in one."""
    return list(dict.fromkeys([name, "_".join(name.split()), audio, Path(audio).name]))


def on_channel(rows: Sequence[Row], channel: int | None) -> list[Row]:
    """Those of this channel, or of none. Their numbers count from 1, unless one is 0."""
    names = {row.get("channel", "").lower() for row in rows}
    if channel is None:
        return list(rows)
    own = {"", str(channel + ("0" not in names)), *(side for side, index in SIDES.items() if index == channel)}
    return [row for row in rows if row.get("channel", "").lower() in own]


def rows_of(rows: Sequence[Row], clip: Clip) -> list[Row]:
    """Those without an ID, and those whose ID is this recording's name or file."""
    names = ["", *names_of(Path(clip.path).stem, clip.path)]
    return on_channel([row for row in rows if row.get("id", "") in names], clip.channel)


def within(rows: Sequence[Row], duration_s: float) -> list[Interval]:
    """The rows as intervals. All those beyond the end of the audio are reported together."""
    if rows and rows[0].get("file duration") and abs(rows[0].number("file duration") - duration_s) > 0.1:
        raise rows[0].error(
            f"made for a recording of {rows[0]['file duration']} s, and this one has {duration_s:.2f} s"
        )
    intervals = [Interval(*row.span(), row["label"]) for row in rows]
    late = [
        f"{row.place}: ends at {interval.end:g} s, after the audio ({duration_s:.2f} s)"
        for row, interval in zip(rows, intervals, strict=True)
        if interval.end > duration_s + _END_SLACK_S
    ]
    if late:
        raise DisflError("\n".join(late[:20]))
    return [
        interval._replace(end=min(interval.end, duration_s))
        for interval in intervals
        if interval.start < min(interval.end, duration_s)
    ]
