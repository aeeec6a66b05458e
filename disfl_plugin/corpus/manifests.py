"""What a command is to work on: files, folders and manifests of every kind."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.audio.clip import Clip
from disfl_plugin.audio.container import read_header
from disfl_plugin.corpus import gigaspeech, kaldi, lhotse, nemo, speechbrain
from disfl_plugin.corpus.folders import audio_files, distinct_names, folder_rows
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.rows import AUDIO_COLUMNS, manifest_items
from disfl_plugin.errors import AudioError, DisflError, refuse_any
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.suffixes import MANIFEST_SUFFIXES
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import parse_json, read_text

_HERE = Path()
# NeMo's manifests end in .json, but have an object on each line.
_OBJECT_ON_EACH_LINE = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")


def is_manifest(path: str | Path) -> bool:
    path = Path(path)
    return path.suffix.lower() in MANIFEST_SUFFIXES or path.name == kaldi.RECORDINGS or kaldi.is_kaldi_folder(path)


def find_inputs(
    paths: Iterable[str | Path], channel: int | None = None, data_root: str | Path | None = None
) -> list[Item]:
    """Expand folders (with their subfolders) and manifests. Anything else is taken as audio.

    ``channel`` and ``data_root`` are as in `read_manifest`.
    """
    items: list[Item] = []
    for given in map(str, paths):
        if is_manifest(given):
            items += read_manifest(given, channel, data_root)
        elif Path(given).is_dir():
            files = audio_files(given)
            for file, name in zip(files, distinct_names(files, given), strict=True):
                items.append(_file_item(name, str(file), channel))
        else:
            items.append(_file_item(Path(given).stem, given, channel))
    return items


def _file_item(name: str, path: str, channel: int | None) -> Item:
    return Item(name, path, Clip(path, channel=channel), Row({}, path))


def read_manifest(path: str | Path, channel: int | None = None, data_root: str | Path | None = None) -> list[Item]:
    """The items of a manifest of any kind, in its order. docs/manifests.md describes the kinds.

    Args:
        path: A table, a JSON or JSON lines file, a Kaldi folder, or a folder of recordings.
        channel: For rows that name none, counted from 0.
        data_root: Where relative paths and ``$data_root`` start. By default, the manifest's folder.

    Returns:
        At least one item. No audio has been decoded.
    """
    path = Path(path)
    if path.name == kaldi.RECORDINGS and path.is_file():
        path = path.parent
    root = Path(data_root or (path if path.is_dir() else path.parent))
    # A preparation script that was given a relative folder writes paths that start where it was run.
    # Common Voice keeps its audio in clips/.
    folders = [root, root / "clips"] if data_root else [root, _HERE, root / "clips"]
    if kaldi.is_kaldi_folder(path):
        rows = kaldi.kaldi_rows(path, [_HERE, root])
        folders = [_HERE]
    elif path.is_dir():
        rows = folder_rows(path)
        folders = [_HERE]
    elif path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".manifest")):
        rows, folders = _json_rows(path, folders)
    else:
        rows = speechbrain.csv_rows(path)
    if not rows:
        raise DisflError(f"{path}: the manifest has no rows")
    return manifest_items(rows, folders, channel)


def _json_rows(path: Path, folders: list[Path]) -> tuple[list[Row], list[Path]]:
    """The rows, and the folders in which their files are still to be found."""
    text = read_text(path, MANIFEST_BYTES)
    entries: Iterable[tuple[Any, str]]
    if ".jsonl" in path.name.lower() or _OBJECT_ON_EACH_LINE.match(text):
        lines = ((line, f"{path}, line {number}") for number, line in enumerate(text.split("\n"), 1) if line.strip())
        entries = ((parse_json(line, place), place) for line, place in lines)
    else:
        content = parse_json(text, path, object_pairs_hook=lambda pairs: _without_repeats(pairs, path))
        content = gigaspeech.recordings_in(content)
        if isinstance(content, dict) and not _is_one_entry(content):
            return speechbrain.json_rows(content, path), folders
        listed = content if isinstance(content, list) else [content]
        entries = ((entry, f"{path}, entry {number}") for number, entry in enumerate(listed, 1))
    rows = []
    are_cuts = None
    for entry, place in entries:
        if not isinstance(entry, dict):
            raise DisflError(f'{place}: not a manifest\'s entry, which looks like {{"audio_filepath": "a.wav"}}')
        if are_cuts is None:
            are_cuts = lhotse.is_lhotse(entry)
        if are_cuts:
            rows.append(lhotse.cut_row(entry, place, [_HERE, folders[0]]))
        elif gigaspeech.has_segments(entry):
            for number, segment in enumerate(gigaspeech.segment_entries(entry), 1):
                rows.append(Row.of_json(segment, f"{place}, segment {number}"))
        else:
            rows.append(nemo.entry_row(entry, place, folders))
    return rows, [_HERE] if are_cuts else folders


def _is_one_entry(content: dict[str, Any]) -> bool:
    """Whether a file of one object is JSON lines with one line, and not an object for each ID."""
    return any(isinstance(content.get(column), str) for column in (*AUDIO_COLUMNS, "id"))


def _without_repeats(pairs: list[tuple[str, Any]], path: Path) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        twice, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise DisflError(f"{path}: the ID or key {twice} is used twice")
    return content


def _repeated_ids(items: Sequence[Item]) -> list[str]:
    first: dict[str, Item] = {}
    repeats = [item for item in items if first.setdefault(item.id, item) is not item]
    return [f"{item.row.place}: the ID {item.id} is used twice" for item in repeats]


def check_distinct(items: Sequence[Item]) -> None:
    if repeats := _repeated_ids(items):
        raise DisflError(repeats[0])


def read_transcribed(path: str | Path, channel: int | None = None, data_root: str | Path | None = None) -> list[Item]:
    """`read_manifest` for a long run that needs transcripts: all that is wrong is reported at once, before any work."""
    items = read_manifest(path, channel, data_root)
    problems = _repeated_ids(items)
    if untranscribed := all(item.transcript is None for item in items):
        where = "in a column (wrd, words, text or transcript), or in a .lab or .txt file beside each recording"
        problems.append(f"{path}: no transcripts {where}")
    for item in items:
        if item.transcript is None and not untranscribed:
            problems.append(f"{item.row.place}: {item.id} has no transcript")
        try:
            read_header(item.clip.path)
        except AudioError as error:
            problems.append(f"{item.row.place}: {error}")
    refuse_any(problems)
    return items
