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
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.times import SAME_LENGTH_S, clip_of
from disfl_plugin.storage.tables import Row

# The first of these that a row has is used.
AUDIO_COLUMNS = (
    *("wav", "audio_filepath", "audio_path", "audio_file", "audio_filename", "wav_path", "wav_filename"),
    *("file_name", "path", "audio", "file_path", "filepath", "filename", "file"),
)
_ROOT_NAME = r"\w*(?:root|folder|dir|path)"
_DATA_ROOT = re.compile(rf"(?:\$?\{{{_ROOT_NAME}\}}|\${_ROOT_NAME}\b|\$data_(?:root|folder))/*", re.IGNORECASE)
_CHANNEL_NUMBER = re.compile(r"(?:ch|channel)?[ _]?\d+(?:[.,]0+)?")


def json_row(entry: Mapping[str, Any], place: str) -> Row:
    """A row from a JSON object, whose ``words`` may be a list: of the words, or of objects with their times."""
    words = entry.get("words")
    if isinstance(words, list):
        is_text = all(isinstance(word, str) for word in words)
        entry = {**entry, "words": " ".join(words) if is_text else None}
    return Row.of_json(entry, place)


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
    """One file with two durations is a file of segments, whatever their time columns are called."""
    first_of: dict[Clip, Item] = {}
    for item in items:
        if not item.clip.is_whole or not item.row.get("duration"):
            continue
        first = first_of.setdefault(item.clip, item)
        if first is item:
            continue
        if abs(first.row.number("duration", "s") - item.row.number("duration", "s")) > SAME_LENGTH_S:
            raise item.row.error(
                f"an earlier row gives {item.audio} another duration, but neither has a start that is understood; "
                "name the columns start and end for seconds, or start and stop for samples"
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
