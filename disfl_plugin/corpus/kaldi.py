"""Kaldi data folders: ``wav.scp``, and ``text``, ``utt2spk`` and ``segments`` where present."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from disfl_plugin.audio.channels import SIDES
from disfl_plugin.corpus.commands import Source, command_source
from disfl_plugin.corpus.rows import first_existing
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines

RECORDINGS = "wav.scp"
_SEGMENT_FIELDS = ("recording", "start", "end", "channel")
_TO_THE_END = -1
_IN_AN_ARCHIVE = re.compile(r".*\.ark:\d+")


def is_kaldi_folder(path: Path) -> bool:
    return (path / RECORDINGS).is_file()


def kaldi_rows(folder: Path, folders: Sequence[Path]) -> list[Row]:
    """A row for each segment or, without any, for each recording. ``folders`` are where relative paths may start."""
    recordings = _table(folder / RECORDINGS)
    if not recordings:
        raise DisflError(f"{folder / RECORDINGS}: the file is empty")
    segments = _table(folder / "segments")
    if not segments and (folder / "segments").exists():
        raise DisflError(f"{folder / 'segments'}: the file is empty; if whole recordings are meant, remove it")
    columns = {"wrd": _table(folder / "text"), "spk_id": _table(folder / "utt2spk")}
    sources: dict[str, Source] = {}
    rows = []
    for name, line in (segments or recordings).items():
        segment = _segment(line, recordings) if segments else None
        recording = segment["recording"] if segment else name
        if recording not in sources:
            sources[recording] = _source(recordings[recording], folders)
        cells = _segment_cells(segment, sources[recording]) if segment else sources[recording].cells()
        cells |= {column: table[name]["value"] for column, table in columns.items() if name in table}
        rows.append(Row({"id": name} | cells, line.place))
    return rows


def _table(path: Path) -> dict[str, Row]:
    """Each line's first word, and the rest of it as ``value``."""
    rows: dict[str, Row] = {}
    for line, place in numbered_lines(path, MANIFEST_BYTES) if path.exists() else []:
        key, *rest = line.split(maxsplit=1)
        row = Row({"value": "".join(rest)}, place)
        if rows.setdefault(key, row) is not row:
            raise row.error(f"the ID {key} is used twice")
    return rows


def _source(line: Row, folders: Sequence[Path]) -> Source:
    value = line["value"]
    if not value:
        raise line.error("expected an ID and then an audio file")
    if value.endswith("|"):
        return command_source(value, line, folders)
    if _IN_AN_ARCHIVE.fullmatch(value):
        raise line.error("audio in a Kaldi archive is not read; write it to files with wav-copy")
    return Source(first_existing(value, folders))


def _segment(line: Row, recordings: dict[str, Row]) -> Row:
    fields = line["value"].split()
    if len(fields) not in (3, 4):
        raise line.error("expected an ID, a recording, a start, an end and perhaps a channel")
    if fields[0] not in recordings:
        raise line.error(f"{RECORDINGS} has no recording {fields[0]}")
    return Row(dict(zip(_SEGMENT_FIELDS, fields, strict=False)), line.place)


def _segment_cells(segment: Row, recording: Source) -> dict[str, str]:
    source = replace(recording)
    if segment.number("end", "s") == _TO_THE_END:
        source.trim(segment.span("start", "start")[0], None)
    else:
        source.trim(*segment.span())
    if "channel" not in segment:
        return source.cells()
    # Kaldi's extract-segments counts channels from 0, among those that the command in wav.scp leaves.
    name = segment["channel"].lower()
    if name not in SIDES and not name.isdecimal():
        raise segment.error(f"the channel ({name}) must be a number from 0")
    channel = SIDES[name] if name in SIDES else int(name)
    if not source.is_mono:
        return source.cells() | {"channel_index": str(channel)}
    if channel not in (0, source.channel):
        raise segment.error(f"it asks for channel {name}, but the command in {RECORDINGS} leaves another")
    return source.cells()
