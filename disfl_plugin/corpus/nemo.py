"""NeMo's manifests, and other files with a JSON object for each recording."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.audio.container import header_if_readable
from disfl_plugin.corpus.rows import AUDIO_COLUMNS, first_existing, json_row
from disfl_plugin.corpus.times import edge_columns, is_file_length
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import read_text


def entry_row(entry: dict[str, Any], place: str, folders: Sequence[Path]) -> Row:
    """``folders`` are where relative paths may start."""
    if "events" in entry and "audio" in entry:
        raise DisflError(f"{place}: these are results, which lack the segments' times; give the manifest")
    if isinstance(entry.get("audio"), dict):  # as Hugging Face's datasets export it
        entry = entry | {"audio": entry["audio"].get("path")}
    column = next((column for column in entry if column.lower() in AUDIO_COLUMNS), None)
    if column is None:
        raise DisflError(
            f"{place}: it names no audio file; give it audio_filepath or wav or, for Lhotse, give the cuts"
        )
    if isinstance(entry[column], list | dict):
        raise DisflError(f"{place}: {column} must be the path of one file")
    row = json_row(entry, place)
    if row.get("audio_filepath"):
        _follow_nemo(row, folders)
    return row


def _follow_nemo(row: Row, folders: Sequence[Path]) -> None:
    if row.get("text_filepath") and "text" not in row:
        row["text"] = " ".join(read_text(first_existing(row["text_filepath"], folders)).split())
    selector = row.get("channel_selector", "average")
    if selector != "average":
        if not selector.isdecimal():
            raise row.error(f"channel_selector ({selector}) must be one channel's number, or average")
        row["channel_index"] = selector
    if row.get("duration") and not row.number("duration", "s"):  # NeMo's way to say "to the end"
        del row["duration"]
    # NeMo stops after the duration even without an offset. Mostly that is the file's own length, rounded.
    if row.get("duration") and not edge_columns(row):
        path = first_existing(row["audio_filepath"], folders)
        header = header_if_readable(path)
        duration_s = row.number("duration", "s")
        if header and duration_s < (header.duration_s or 0) and not is_file_length(path, duration_s):
            row["offset"] = "0"
