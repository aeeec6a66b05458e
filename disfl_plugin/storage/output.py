"""Writing files so that nothing is lost: whole or not at all, and never over an input."""

import secrets
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.suffixes import AUDIO_SUFFIXES


def check_not_inputs(outputs: Iterable[str | Path], inputs: Iterable[str | Path]) -> None:
    if existing := {_identity(path): path for path in outputs if Path(path).is_file()}:
        for identity in filter(None, map(_identity, inputs)):
            if identity in existing:
                raise DisflError(f"{existing[identity]}: this is an input of the run; choose another output")


def _identity(path: str | Path) -> tuple[int, int] | None:
    """The same for every name and link of a file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


@contextmanager
def atomic_path(path: str | Path, inputs: Iterable[str | Path] = (), is_audio: bool = False) -> Iterator[Path]:
    """Give a temporary path that replaces ``path`` if the block ends without an error."""
    target = Path(path)
    if target.is_dir():
        raise DisflError(f"{path}: this is a folder; give a file name")
    check_not_inputs([path], inputs)
    if target.is_file() and target.suffix.lower() in AUDIO_SUFFIXES and not is_audio:
        raise DisflError(f"{path}: this is a recording, and would be lost; choose another output")
    if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
        yield target
        return
    target = target.resolve()
    temporary = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()
    except OSError as error:
        raise DisflError(f"{path}: cannot write there ({error.strerror})") from error
    try:
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


@contextmanager
def open_output(path: str | Path | None, inputs: Iterable[str | Path] = ()) -> Iterator[TextIO]:
    """A text file written atomically, or standard output."""
    if path is None or path == "-":
        yield sys.stdout
        return
    with (
        atomic_path(path, inputs) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace") as file,
    ):
        yield file


def check_outside(inputs: Iterable[str | Path | None], outputs: Iterable[Path]) -> None:
    """Refuse a run that would write over an input, or into the folder of files that holds one."""
    targets = [output.resolve() for output in outputs]
    if files := [target.parent for target in targets if target.parent.is_file()]:
        raise DisflError(f"{files[0]}: this is a file, and the output is a folder")
    for source in filter(None, inputs):
        if any(Path(source).resolve().is_relative_to(target) for target in targets):
            raise DisflError(f"{source}: this input lies where the output goes; choose another output folder")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give a temporary folder whose files move into ``path`` if the block ends without an error."""
    path.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path, prefix=".") as temporary:
        yield Path(temporary)
        for file in Path(temporary).iterdir():
            file.replace(path / file.name)
