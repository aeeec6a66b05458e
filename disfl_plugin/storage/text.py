"""Reading text files as people save them."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from bs4 import UnicodeDammit

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.limits import LABEL_BYTES, MANIFEST_ROWS

_PIECE = 1 << 20


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _check_size(path: Path, limit: int) -> None:
    """Counted in pieces, so that a refusal takes no memory, whatever a compressed file would grow to."""
    size, lines = 0, 0
    with _open(path) as file:
        while max(size, path.stat().st_size) <= limit and lines <= MANIFEST_ROWS:
            if not (piece := file.read(_PIECE)):
                return
            size, lines = size + len(piece), lines + piece.count(b"\n")
    past = f"{MANIFEST_ROWS:,} lines" if lines > MANIFEST_ROWS else f"{limit >> 20:,} MB"
    raise DisflError(f"{path}: it is past the limit of {past} for such a file; split it")


def read_text(path: str | Path, limit: int = LABEL_BYTES) -> str:
    """With ``\\n`` for every kind of line end. ``limit`` is in bytes."""
    try:
        if Path(path).is_file():  # a pipe can be read only once
            _check_size(Path(path), limit)
        with _open(Path(path)) as file:
            data = file.read() if Path(path).is_file() else file.read(LABEL_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DisflError(f"{path}: the compressed file is damaged or cut off") from error
    except OSError as error:
        raise DisflError(f"{path}: {str(error.strerror).lower()}") from error
    if len(data) > LABEL_BYTES and not Path(path).is_file():
        raise DisflError(f"{path}: more than {LABEL_BYTES >> 20} MB through a pipe; give a file")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise DisflError(f"{path}: not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(path: str | Path, limit: int = LABEL_BYTES) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its place for error messages."""
    for number, line in enumerate(read_text(path, limit).split("\n"), 1):
        if line.strip():
            yield line, f"{path}, line {number}"


def parse_json(text: str, place: str | Path, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        line = f", line {error.lineno}" if "\n" in text else ""
        raise DisflError(f"{place}{line}: not valid JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise DisflError(f"{place}: its JSON is nested too deeply, or has a number that is too long") from error
