"""The metadata of a Hugging Face audio folder."""

import re
from collections import defaultdict
from pathlib import Path

from disfl_plugin.corpus.rows import OPTIONAL_COLUMNS, json_row
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.tables import Row, read_table
from disfl_plugin.storage.text import numbered_lines, parse_json, read_text

_NAMES_FILES = re.compile(r"\s*.*\bfile_name\b")  # in the first line


def metadata_rows(folder: Path) -> dict[Path, list[Row]]:
    """For each audio file, its rows in the ``metadata.csv`` or ``metadata.jsonl`` of the folder or of a split."""
    rows_of = defaultdict(list)
    for path in sorted(folder.rglob("metadata.*")):
        for row in _rows(path):
            if row.get("file_name"):
                rows_of[path.parent / row["file_name"].replace("\\", "/")].append(row)
    return rows_of


def _rows(path: Path) -> list[Row]:
    # Other corpora, such as LJ Speech, give this name to other things.
    if path.suffix not in (".csv", ".jsonl") or not _NAMES_FILES.match(read_text(path, MANIFEST_BYTES)):
        return []
    if path.suffix == ".csv":
        return read_table(path, ["file_name"], MANIFEST_BYTES, OPTIONAL_COLUMNS)
    entries = ((parse_json(line, place), place) for line, place in numbered_lines(path, MANIFEST_BYTES))
    return [json_row(entry, place) for entry, place in entries if isinstance(entry, dict)]
