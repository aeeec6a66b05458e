"""Kaldi data folders: ``wav.scp``, and ``text``, ``utt2spk`` and ``segments`` where present."""

import os
import re
from pathlib import Path

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines

# The usual commands only convert a file, which can be read as it is. None is ever run.
_CONVERSIONS = (
    re.compile(r"\S*sph2pipe(?: -f \w+| -p| -c (?P<channel>[12]))* (?P<file>[^\s|-][^\s|]*) ?\|"),
    re.compile(r"\S*flac(?: -[cds]+)+ (?P<file>[^\s|-][^\s|]*) ?\|"),
)


def is_kaldi_folder(path: Path) -> bool:
    return (path / "wav.scp").is_file()


def _table(path: Path) -> dict[str, Row]:
    """Each line's first word, and the rest of it as ``value``."""
    rows: dict[str, Row] = {}
    for line, place in numbered_lines(path, MANIFEST_BYTES) if path.exists() else []:
        key, *rest = line.split(maxsplit=1)
        row = Row({"value": "".join(rest)}, place)
        if rows.setdefault(key, row) is not row:
            raise row.error(f"the ID {key} is used twice")
    return rows


def located(path: str, folder: Path) -> str:
    """Kaldi's and Lhotse's paths start where their scripts are run, but a copied folder often has the audio in it."""
    return path if os.path.exists(path) or not os.path.exists(folder / path) else str(folder / path)  # noqa: PTH110


def _audio(row: Row, folder: Path) -> dict[str, str]:
    if not (path := row.text("value")).endswith("|"):
        return {"wav": located(path, folder)}
    for conversion in _CONVERSIONS:
        if parts := conversion.fullmatch(" ".join(path.split())):
            channel = parts.groupdict().get("channel")
            return {"wav": located(parts["file"], folder)} | ({"channel": "AB"[int(channel) - 1]} if channel else {})
    raise row.error("commands in wav.scp are not run; give the audio file itself, which may be in any format")


def kaldi_rows(folder: Path, root: Path) -> list[Row]:
    recordings, segments, texts, speakers = (
        _table(folder / name) for name in ("wav.scp", "segments", "text", "utt2spk")
    )
    rows = []
    for name, line in (segments or recordings).items():
        cells = {"id": name, "recording": name}
        if segments:
            fields = line["value"].split()
            if len(fields) < 3 or fields[0] not in recordings:
                raise line.error("expected an ID, a recording in wav.scp, a start and an end")
            cells |= {"recording": fields[0], "start": fields[1], "end": "" if fields[2] == "-1" else fields[2]}
        cells |= _audio(recordings[cells.pop("recording")], root)
        cells |= {
            column: table[name]["value"] for column, table in (("wrd", texts), ("spk_id", speakers)) if name in table
        }
        rows.append(Row(cells, line.place))
    if not rows:
        raise DisflError(f"{folder / 'wav.scp'}: the file is empty")
    return rows
