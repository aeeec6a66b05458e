"""The one rule on overwriting: a command replaces only what it wrote itself and nobody has changed since."""

import hashlib
import io
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Self, TextIO

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.output import NewFile, is_stream, nearest_folder, replace_together
from disfl_plugin.storage.stamps import WHOLE_FILE, Stamps

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """The part of a file that a command replaces, if it keeps the rest. ``content`` is empty if the file lacks it."""

    name: str
    content: Callable[[Path], bytes]


class Outputs:
    """The files that one run writes.

    `claim` each before the work starts. What is then written stays in files without a name, which the system removes if
    the run is killed. They take their places together, when the block ends without an error.

    Args:
        command: Its name. What one command wrote is not another's to replace.
        inputs: Files that are never replaced, whatever ``overwrite`` says.
        overwrite: Replace any other file.
        stamps: Where it is recorded who wrote what.

    Example:
        >>> path = getfixture("tmp_path") / "notes.txt"
        >>> with Outputs("example") as outputs:
        ...     outputs.claim(path)
        ...     outputs.write_text(path, "done")
        >>> path.read_text()
        'done'
    """

    def __init__(
        self,
        command: str,
        inputs: Iterable[str | Path | None] = (),
        overwrite: bool = False,
        stamps: Stamps | None = None,
    ) -> None:
        self.command = command
        self.inputs = [path for path in inputs if path]
        self.overwrite = overwrite
        self.stamps = stamps or Stamps()
        self._claimed: dict[Path, Part | None] = {}
        self._resolved: set[Path] = set()
        self._pending: dict[Path, NewFile] = {}
        self._outdated: list[Path] = []
        self._writable: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self.commit(*self._pending, outdated=self._outdated)
        finally:
            self.discard()

    def claim(self, path: str | Path, part: Part | None = None) -> None:
        """Raise a `DisflError` unless the file, or this part of it, may be written."""
        if Path(path).is_dir() or str(path).endswith(("/", os.sep)):
            raise DisflError(f"{path}: this is a folder; give a file name")
        path = Path(path)
        if not is_stream(path):
            target = Path(os.path.realpath(path))
            if target.is_symlink():
                raise DisflError(f"{path}: this link leads back to itself; remove it, or choose another name")
            if target in self._resolved:
                raise DisflError(f"{path}: two outputs name the same file")
            self._resolved.add(target)
            self._check_replaceable(path, part)
            self._check_writable(path)
        self._claimed[path] = part

    def open(self, path: str | Path) -> IO[bytes]:
        """A seekable file for the new content of a claimed path. Leave it open."""
        path = Path(path)
        assert path in self._claimed, f"{path} was not claimed"
        self._pending[path] = NewFile(path)
        return self._pending[path].file

    @contextmanager
    def open_text(self, path: str | Path | None) -> Iterator[TextIO]:
        """As `open`, for UTF-8 with LF line ends on every platform. None and ``-`` are standard output."""
        if path is None or path == "-":
            yield sys.stdout
            return
        if is_stream(Path(path)):
            with Path(path).open("w", encoding="utf-8", errors="replace", newline="\n") as stream:
                yield stream
            return
        text = io.TextIOWrapper(self.open(path), encoding="utf-8", errors="replace", newline="\n")
        try:
            yield text
        finally:
            text.detach()

    def write_text(self, path: str | Path, text: str) -> None:
        self.open(path).write(text.encode(errors="replace"))

    def remove_outdated(self, paths: Iterable[Path]) -> None:
        """Name files that an earlier run may have written. Those that this run does not write go when it is complete.

        Only the command's own, unchanged files are removed, whatever ``overwrite`` says.
        """
        self._outdated += paths

    def commit(self, *paths: str | Path, outdated: Iterable[Path] = ()) -> None:
        """Put these files in their places now. None is replaced until all are on the disk."""
        with ExitStack() as stack:
            new_files = [stack.enter_context(closing(self._pending.pop(Path(path)))) for path in paths]
            for new_file in new_files:  # again, since a run can take hours
                self._check_replaceable(new_file.path, self._claimed[new_file.path])
            for new_file in new_files:
                content = new_file.finish()
                part = self._claimed[new_file.path]
                if not is_stream(new_file.path):
                    self.stamps.add(
                        new_file.path, content, part.name if part else WHOLE_FILE, self._stamp(content, part)
                    )
            replace_together(new_files, [path for path in outdated if self._is_removable(path)])

    def discard(self) -> None:
        """Drop what was written and not yet committed."""
        while self._pending:
            self._pending.popitem()[1].close()

    def keep_earlier(self) -> None:
        """For a run that failed in part: its results may go where there were none, but replace no earlier ones."""
        for path in list(self._pending):
            if not self.overwrite and path.is_file() and path.stat().st_size:
                self._pending.pop(path).close()
                logger.error("%s: left as it was, since this run failed in part; to replace it, pass --overwrite", path)

    def adopt(self, path: Path) -> None:
        """Stamp a file that the command has other proof of having written, as it is."""
        self.stamps.add(path, path, WHOLE_FILE, self._stamp(path, None))

    def _check_replaceable(self, path: Path, part: Part | None) -> None:
        if not path.is_file():
            return
        if _identity(path) in self._input_identities:
            raise DisflError(f"{path}: this is an input of the run; choose another output")
        if self.overwrite or not path.stat().st_size or (part is not None and not part.content(path)):
            return
        if not self._is_own(path, part):
            what = f"its {part.name}" if part else "it"
            raise DisflError(
                f"{path}: {what} is not known to be this command's own, unchanged output, and would be lost; "
                "choose another name, or pass --overwrite"
            )

    def _is_own(self, path: Path, part: Part | None) -> bool:
        stamps = self.stamps.of(path).get(part.name if part else WHOLE_FILE, [])
        return bool(stamps) and self._stamp(path, part) in stamps

    def _is_removable(self, path: Path) -> bool:
        if path in self._claimed or not path.is_file() or _identity(path) in self._input_identities:
            return False
        if self._is_own(path, None):
            return True
        logger.warning("%s: left as it was, though it may be out of date; this run did not write it", path)
        return False

    def _check_writable(self, path: Path) -> None:
        folder = nearest_folder(path)
        if folder in self._writable:
            return
        if not folder.is_dir():
            raise DisflError(f"{folder}: this is a file, and the output needs a folder there")
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise DisflError(f"{path}: cannot write there ({error.strerror})") from error
        self._writable.add(folder)

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, set(self.inputs)))

    def _stamp(self, path: Path, part: Part | None) -> str:
        digest = hashlib.sha256(f"{self.command}\n".encode())
        if part:
            digest.update(part.content(path))
        else:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()[:32]


def _identity(path: str | Path) -> tuple[int, int] | None:
    """The same for every name and link of a file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
