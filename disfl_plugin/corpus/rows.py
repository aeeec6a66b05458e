"""From the rows of any manifest to items: each row's file, channel and ID."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from disfl_plugin.audio.channels import SIDES, channel_name
from disfl_plugin.audio.clip import Clip
from disfl_plugin.audio.container import header_if_readable
from disfl_plugin.corpus.item import SPEAKER_COLUMNS, TRANSCRIPT_COLUMNS, Item
from disfl_plugin.corpus.times import clip_of, is_within_recording
from disfl_plugin.storage.tables import Row

# The first of these that a row has is used.
AUDIO_COLUMNS = (
    *("wav", "audio_filepath", "audio_path", "audio_file", "audio_filename", "wav_path", "wav_filename"),
    *("file_name", "path", "audio", "file_path", "filepath", "filename", "file"),
)
OPTIONAL_COLUMNS = (*TRANSCRIPT_COLUMNS, *SPEAKER_COLUMNS, "channel_index", "begin_time", "wav_opts")
_NESTED_TIMES = ("start", "begin", "offset", "end", "stop", "start_time", "end_time")
_NOT_TIMES = ("", "id", "fold", *SPEAKER_COLUMNS)
_NUMBER = re.compile(r"\d[\d.,:]*")
_ROOT_NAME = r"\w*(?:root|folder|dir|path)"
_DATA_ROOT = re.compile(rf"(?:\$?\{{{_ROOT_NAME}\}}|\${_ROOT_NAME}\b|\$data_(?:root|folder))/*", re.IGNORECASE)
_CHANNEL_NUMBER = re.compile(r"(?:ch|channel)?[ _]?\d+(?:[.,]0+)?")


def json_row(entry: Mapping[str, Any], place: str) -> Row:
    """A row from a JSON object, which may have lists and objects where a table has text."""
    cells = dict(entry)
    if isinstance(words := cells.get("words"), list):  # of the words, or of objects with their times
        cells["words"] = " ".join(words) if all(isinstance(word, str) for word in words) else None
    for key, value in entry.items():
        # Times that are nested must be seen too, or the row would pass for a whole file.
        if isinstance(value, dict):
            cells |= {f"{key}_{edge}": value[edge] for edge in _NESTED_TIMES if edge in value}
        elif key == "segment" and isinstance(value, list) and len(value) == 2:
            cells |= {key: None, f"{key}_start": value[0], f"{key}_end": value[1]}
    return Row.of_json(cells, place)


def first_existing(path: str, folders: Sequence[Path]) -> str:
    """``path`` within the first folder that has it. If none does, within the first, for the error to name."""
    path = path.replace("\\", "/")
    if data_root := _DATA_ROOT.match(path):
        path = path[data_root.end() :]
    # os.path, because pathlib raises errors for a name that is too long or whose user is unknown.
    path = os.path.expanduser(path)  # noqa: PTH111
    first = folders[0] / path
    if len(folders) == 1 or path.startswith("/"):
        return str(first)
    candidates = chain([first], (folder / path for folder in folders[1:]))
    return str(next(filter(os.path.exists, candidates), first))


def manifest_item(row: Row, folder: Path | Sequence[Path], channel: int | None = None) -> Item:
    """The item that a row names.

    Args:
        row: With one of `AUDIO_COLUMNS`.
        folder: Where relative paths start, or several folders to try in order.
        channel: For a row that names none, counted from 0.
    """
    audio = row.text(next((column for column in AUDIO_COLUMNS if column in row), "wav"))
    path = first_existing(audio, [folder] if isinstance(folder, Path) else folder)
    clip = clip_of(row, path)
    if (own := _channel(row, path, channel)) is not None:
        clip = replace(clip, channel=own)
    return Item(row.get("id") or Path(path).stem, audio, clip, row)


def manifest_items(rows: Sequence[Row], folders: Sequence[Path], channel: int | None = None) -> list[Item]:
    """The items of a whole manifest. Rows without an ID get one that tells them apart."""
    items = [manifest_item(row, folders, channel) for row in rows]
    _check_whole_files(items)
    uses = Counter(item.id for item in items)
    files = Counter(name for name, _ in {(item.id, item.clip.path) for item in items if uses[item.id] > 1})
    return [
        item if item.row.get("id") or uses[item.id] == 1 else _renamed(item, by_path=files[item.id] > 1)
        for item in items
    ]


def _renamed(item: Item, by_path: bool) -> Item:
    parts = [item.audio if by_path else item.id]
    if item.clip.channel is not None and (item.row.get("channel") or item.row.get("channel_index")):
        parts.append(channel_name(item.clip.channel))
    if not item.clip.is_whole:
        times_s = [time_s for time_s in (item.clip.start_s, item.clip.end_s) if time_s is not None]
        parts += [f"{1000 * time_s:08.0f}" for time_s in times_s]
    return replace(item, id="-".join(parts))


def _check_whole_files(items: Sequence[Item]) -> None:
    """Rows that give one file other words or durations, and other numbers, are segments whatever their columns."""
    first_of: dict[Clip, Item] = {}
    for item in items:
        first = first_of.setdefault(item.clip, item) if item.clip.is_whole else item
        if first is item:
            continue
        numbers = (column for column, cell in item.row.items() if _NUMBER.fullmatch(cell))
        differing = [
            column
            for column in numbers
            if item.row[column] != first.row.get(column)
            and column not in _NOT_TIMES
            and not is_within_recording(column)
        ]
        if len(differing) >= 2 and ("duration" in differing or item.transcript != first.transcript):
            raise item.row.error(
                f"{item.audio} is in an earlier row too, and {' and '.join(differing[:2])} may be times that are not "
                "understood; name the columns start and end for seconds, or start and stop for samples"
            )


def _channel(row: Row, path: str, default: int | None) -> int | None:
    if row.get("channel_index"):
        index = row.number("channel_index")
        if index < 0 or not index.is_integer():
            raise row.error(f"channel_index ({row['channel_index']}) must be a whole number from 0")
        return int(index)
    side = row.get("channel", "").lower()
    if side not in SIDES and not _CHANNEL_NUMBER.fullmatch(side):
        return default
    header = header_if_readable(path)
    if not header or header.channels == 1:  # each side has its own file
        return default
    if side not in SIDES and default is None:
        raise row.error(f"channel {side} may count from 0 or 1: write A or B, or name the column channel_index")
    return SIDES.get(side, default)
