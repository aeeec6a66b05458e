"""What a command is to work on: files, folders and manifests."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from disfl_plugin.audio.channels import SIDES
from disfl_plugin.audio.container import read_header
from disfl_plugin.audio.reading import Clip, check_readable, native_rate
from disfl_plugin.corpus.folders import audio_files, distinct_names, folder_rows
from disfl_plugin.corpus.kaldi import is_kaldi_folder, kaldi_rows
from disfl_plugin.corpus.lhotse import cut_rows
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import to_samples
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.suffixes import MANIFEST_SUFFIXES
from disfl_plugin.storage.tables import Row, read_table
from disfl_plugin.storage.text import numbered_lines, parse_json, read_text

_SPEAKER_COLUMNS = ("spk_id", "spk id", "speaker", "speaker_id", "speaker id")
_DATA_ROOT = re.compile(r"^(\$\{?data_(root|folder)\}?|\{data_(root|folder)\})[/\\]?")


@dataclass(frozen=True)
class Item:
    """One recording. ``audio`` is its path as given; ``row`` is its manifest entry, if it has one."""

    id: str
    audio: str
    clip: Clip
    row: Row

    @property
    def has_speaker(self) -> bool:
        return any(map(self.row.get, _SPEAKER_COLUMNS))

    @property
    def speaker(self) -> str:
        return next(filter(None, map(self.row.get, _SPEAKER_COLUMNS)), self.id)

    @property
    def transcript(self) -> str | None:
        return next((self.row[key] for key in ("wrd", "words", "text", "transcript") if key in self.row), None)

    def to_json(self) -> dict[str, str]:
        """How a line of results names it."""
        return {"audio": self.audio} | ({"id": self.id} if self.row or self.id != Path(self.audio).stem else {})


def is_manifest(path: str | Path) -> bool:
    return Path(path).suffix.lower() in MANIFEST_SUFFIXES or is_kaldi_folder(Path(path))


def find_inputs(
    paths: Iterable[str | Path], channel: int | None = None, data_root: str | Path | None = None
) -> list[Item]:
    """Expand folders (with their subfolders) and manifests. Anything else is taken as audio."""
    items: list[Item] = []
    for given in map(str, paths):
        if is_manifest(given):
            items += read_manifest(given, channel, data_root)
        elif Path(given).is_dir():
            files = audio_files(given)
            items += [
                _file_item(name, str(file), channel)
                for file, name in zip(files, distinct_names(files, given), strict=True)
            ]
        else:
            items.append(_file_item(Path(given).stem, given, channel))
    return items


def _file_item(name: str, path: str, channel: int | None) -> Item:
    return Item(name, path, Clip(path, channel=channel), Row({}, path))


def read_manifest(path: str | Path, channel: int | None = None, data_root: str | Path | None = None) -> list[Item]:
    """``channel`` is for rows that name none. Relative paths start at ``data_root`` or its folder."""
    path = Path(path)
    root, folder = Path(data_root or (path if path.is_dir() else path.parent)), Path()
    if path.is_dir():
        rows = kaldi_rows(path, root) if is_kaldi_folder(path) else folder_rows(path)
    elif (suffix := Path(path.name.lower().removesuffix(".gz")).suffix) == ".jsonl":
        rows = cut_rows(((parse_json(*line), line[1]) for line in numbered_lines(path, MANIFEST_BYTES)), root)
    elif suffix != ".json":
        rows, folder = read_table(path, ["wav"], MANIFEST_BYTES), root
    elif isinstance(entries := _read_json(path), list):
        rows = cut_rows(((cut, f"{path}, entry {number}") for number, cut in enumerate(entries, 1)), root)
    else:
        rows, folder = _json_rows(entries, path), root
    if not rows:
        raise DisflError(f"{path}: the manifest has no rows")
    return [manifest_item(row, folder, channel) for row in rows]


def _repeated_ids(items: Sequence[Item]) -> list[str]:
    first: dict[str, Item] = {}
    repeats = [item for item in items if first.setdefault(item.id, item) is not item]
    return [f"{item.row.place}: the ID {item.id} is used twice" for item in repeats]


def check_distinct(items: Sequence[Item]) -> None:
    if repeats := _repeated_ids(items):
        raise DisflError(repeats[0])


def read_transcribed(path: str | Path, channel: int | None = None, data_root: str | Path | None = None) -> list[Item]:
    """A manifest for a long run: everything that is wrong with it is reported at once, before any work."""
    items = read_manifest(path, channel, data_root)
    problems = _repeated_ids(items)
    if untranscribed := all(item.transcript is None for item in items):
        where = "in a column (wrd, words, text or transcript), or in a .lab or .txt file beside each recording"
        problems.append(f"{path}: no transcripts {where}")
    for item in items:
        if item.transcript is None and not untranscribed:
            problems.append(f"{item.row.place}: {item.id} has no transcript")
        try:
            check_readable(item.clip)
        except AudioError as error:
            problems.append(f"{item.row.place}: {error}")
    if problems:
        raise DisflError("\n".join(problems[:20] + [f"and {len(problems) - 20} more"] * (len(problems) > 20)))
    return items


def json_entry(item: Item) -> dict[str, Any]:
    """The item for a SpeechBrain JSON manifest that may be saved anywhere."""
    entry: dict[str, Any] = {
        key: value
        for key, value in item.row.items()
        if key not in ("", "id", "start", "stop", "end", "file", "offset", "start_time", "end_time")
    }
    entry["wav"] = path = str(Path(item.clip.path).resolve())
    if item.clip.channel is not None:
        entry["channel_index"] = item.clip.channel
    if item.clip.start_s or item.clip.end_s is not None:
        start, stop = (
            to_samples(time_s, native_rate(path) or 0)
            for time_s in (item.clip.start_s, item.clip.end_s or item.clip.start_s)
        )
        entry["wav"] = {"file": path, "start": start, "stop": stop}
    return entry | ({"duration": item.row.number("duration")} if item.row.get("duration") else {})


def _without_repeats(pairs: list[tuple[str, Any]], path: Path) -> dict[str, Any]:
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise DisflError(f"{path}: the ID or key {twice[0]} is used twice")
    return dict(pairs)


def _read_json(path: Path) -> Any:
    return parse_json(
        read_text(path, MANIFEST_BYTES), path, object_pairs_hook=lambda pairs: _without_repeats(pairs, path)
    )


def _json_rows(entries: Any, path: Path) -> list[Row]:
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise DisflError(f'{path}: not a manifest, which looks like {{"ID": {{"wav": "a.wav"}}}}')
    rows = []
    for name, entry in entries.items():
        if isinstance(entry.get("wav"), dict):  # SpeechBrain's {"file": ..., "start": ..., "stop": ...}
            entry = entry | entry["wav"] | {"wav": entry["wav"].get("file")}
        rows.append(Row.of_json(entry | {"id": name}, f"{path}, entry {name}"))
    return rows


def _channel(row: Row, path: str, default: int | None) -> int | None:
    if row.get("channel_index"):
        return int(row.number("channel_index"))
    side = row.get("channel", "").lower()
    with suppress(AudioError):
        if (side in SIDES or side.isdecimal()) and read_header(path).channels > 1:  # else each side has its own file
            if side not in SIDES and default is None:
                raise row.error(f"channel {side} may count from 0 or 1: write A or B, or name the column channel_index")
            return SIDES.get(side, default)
    return default


def manifest_item(row: Row, folder: Path, channel: int | None = None) -> Item:
    audio = row.text("wav")
    path = str(folder / _DATA_ROOT.sub("", audio).replace("\\", "/"))
    clip = Clip(path)
    if row.get("end"):
        clip = Clip(path, *row.span())
    elif row.get("stop"):
        start, stop = row.span("start", "stop", "samples")
        if not (start.is_integer() and stop.is_integer()) or 0 < stop - start < 80:
            raise row.error("start and stop count samples; for seconds, name the columns start and end")
        clip = Clip.in_samples(path, int(start), int(stop))
    elif row.get("start_time") and row.get("end_time"):
        clip = Clip(path, *row.span("start_time", "end_time"))
    elif first := next(filter(row.get, ("start", "offset")), None):
        start = row.span(first, first)[0]
        clip = Clip(path, start, start + row.span("duration", "duration")[0] if row.get("duration") else None)
    if (own := _channel(row, path, channel)) is not None:
        clip = replace(clip, channel=own)
    return Item(row.get("id") or Path(path).stem, audio, clip, row)
