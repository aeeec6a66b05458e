"""SpeechBrain's CSV and JSON manifests, and other tables that name an audio file in each row."""

import re
from pathlib import Path
from typing import Any

from disfl_plugin.audio.clip import sample_rate_of
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.rows import AUDIO_COLUMNS, OPTIONAL_COLUMNS, json_row
from disfl_plugin.corpus.times import edge_columns
from disfl_plugin.errors import DisflError
from disfl_plugin.events import to_samples
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.tables import Row, read_table

_WAV_OPTION = re.compile(r"\b(start|stop):(\S+)")


def csv_rows(path: Path) -> list[Row]:
    rows = read_table(path, [AUDIO_COLUMNS], MANIFEST_BYTES, OPTIONAL_COLUMNS)
    for row in rows:
        # The extended CSV of SpeechBrain's first recipes has "start:10000 stop:26000" in one cell.
        if options := dict(_WAV_OPTION.findall(row.get("wav_opts", ""))):
            row.update({"start": "0", "stop": ""} | options)
    return rows


def json_rows(entries: dict[str, Any], path: Path) -> list[Row]:
    """``entries`` is the whole file: an object for each ID."""
    rows = []
    for name, entry in entries.items():
        if not isinstance(entry, dict):
            raise DisflError(f'{path}: not a manifest, which looks like {{"ID": {{"wav": "a.wav"}}}}')
        place = f"{path}, entry {name}"
        if isinstance(entry.get("wav"), dict):
            entry = entry | _segment(entry["wav"], place)
        rows.append(json_row(entry | {"id": name}, place))
    return rows


def _segment(wav: dict[str, Any], place: str) -> dict[str, Any]:
    """The cells for ``{"file": ..., "start": ..., "stop": ...}``, in samples. Either time may be left out."""
    file = wav.get("file", wav.get("files"))
    if isinstance(file, list):
        if len(file) != 1:
            raise DisflError(f"{place}: its audio is in {len(file)} files; name one of them as file")
        file = file[0]
    cells = wav | {"wav": file, "file": None, "files": None}
    if "start" in wav or "stop" in wav:
        start = wav.get("start", 0)
        cells |= {"start": start, "stop": wav.get("stop", None if "end" in wav else start)}
    return cells


def json_entry(item: Item) -> dict[str, Any]:
    """The item for a SpeechBrain JSON manifest that may be saved anywhere."""
    rewritten = {"", "id", "file", "wav_opts", *edge_columns(item.row)}
    entry: dict[str, Any] = {column: cell for column, cell in item.row.items() if column not in rewritten}
    clip = item.clip
    path = str(Path(clip.path).resolve())
    entry["wav"] = path
    if not clip.is_whole:
        rate = sample_rate_of(path)
        stop_s = clip.start_s if clip.end_s is None else clip.end_s
        entry["wav"] = {"file": path, "start": to_samples(clip.start_s, rate), "stop": to_samples(stop_s, rate)}
    if clip.channel is not None:
        entry["channel_index"] = clip.channel
    if item.row.get("duration"):
        entry["duration"] = item.row.number("duration", "s")
    return entry
