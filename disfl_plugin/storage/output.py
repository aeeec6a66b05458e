"""Writing a file whole or not at all. Whether a user's file may be replaced is for `overwriting` to say."""

import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from disfl_plugin.errors import DisflError

_OPEN_FILES = Path("/proc/self/fd")  # where Linux gives a path even to a file without a name


class NewFile:
    """The coming content of ``path``. It has no name until it is whole, so the system removes it if the run is killed.

    Write to ``file``, then call `finish`, `put_in_place` and, whatever happens, `close`.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._target = Path(os.path.realpath(path))
        self._hidden = _hidden_beside(self._target)
        self._content: Path | None = None
        _check_not_a_folder(self.path)
        with _writing(path):
            self.file = self._open()

    def _open(self) -> IO[bytes]:
        if is_stream(self.path):
            return tempfile.TemporaryFile()
        folder = nearest_folder(self._target)
        if _OPEN_FILES.is_dir():
            # Unlike tempfile's, this one can be given a name, which spares a copy that a kill could cut short.
            with suppress(OSError, AttributeError):
                descriptor = os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
                self._content = _OPEN_FILES / str(descriptor)
                return os.fdopen(descriptor, "w+b")
        return tempfile.TemporaryFile(dir=folder)

    def finish(self) -> Path:
        """Do all that takes time or room. Returns a path at which the new content can be read and marked."""
        with _writing(self.path):
            self.file.flush()
        self.file.seek(0)
        if is_stream(self.path):
            with self.path.open("wb") as stream:
                shutil.copyfileobj(self.file, stream)
            return self.path
        with _writing(self.path):
            self._target.parent.mkdir(parents=True, exist_ok=True)
            if self._content is None:
                _touch(self._hidden, self._target)
                with self._hidden.open("wb") as copy:
                    shutil.copyfileobj(self.file, copy)
                self._content = self._hidden
        return self._content

    def put_in_place(self) -> None:
        if self._content is None:  # a stream, which has it already
            return
        _copy_permissions(self._target, self._content)
        with _writing(self.path):
            if self._content != self._hidden:
                self._name(self._content)
            self._hidden.replace(self._target)

    def _name(self, content: Path) -> None:
        try:
            # Python follows the link in /proc only if it is also given a descriptor.
            os.link(content, self._hidden, src_dir_fd=self.file.fileno())
        except OSError:  # a file system without hard links
            _touch(self._hidden, self._target)
            shutil.copy2(content, self._hidden)

    def close(self) -> None:
        with suppress(OSError):
            self._hidden.unlink()
        with suppress(OSError):  # a full disk, which was reported when it was first met
            self.file.close()


def replace_together(new_files: Iterable[NewFile], outdated: Iterable[Path] = ()) -> None:
    """Put finished files in their places, and remove the ``outdated``. Ctrl-C waits, so that no set is half new."""
    with _uninterrupted():
        for new_file in new_files:
            new_file.put_in_place()
        for path in outdated:
            path.unlink(missing_ok=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only that one may set handlers
        yield
        return
    received: list[int] = []
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None]
    handlers = {number: signal.signal(number, lambda caught, _: received.append(caught)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def atomic_files(*paths: str | Path) -> Iterator[list[IO[bytes]]]:
    """Give files that replace these paths if the block ends without an error. Permissions are kept."""
    with ExitStack() as stack:
        new_files = [stack.enter_context(closing(NewFile(path))) for path in paths]
        yield [new_file.file for new_file in new_files]
        for new_file in new_files:
            new_file.finish()
        replace_together(new_files)


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """As `atomic_files`, for a library that needs a name to write to. A kill can leave that hidden file behind."""
    target = Path(path)
    _check_not_a_folder(target)
    if is_stream(target):
        yield target
        return
    target = target.resolve()
    temporary = _hidden_beside(target).with_suffix(target.suffix)  # some writers go by the ending
    with _writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        _touch(temporary, target)
    try:
        yield temporary
        _copy_permissions(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """A device or a pipe, which holds nothing to lose and must not be replaced."""
    return path.exists() and not path.is_file()


def nearest_folder(path: Path) -> Path:
    """Folders are made only when their files are ready, so that a failed run leaves none."""
    return next(folder for folder in Path(os.path.realpath(path)).parents if folder.exists())


def _check_not_a_folder(path: Path) -> None:
    if path.is_dir():
        raise DisflError(f"{path}: this is a folder; give a file name")


def _hidden_beside(target: Path) -> Path:
    return target.parent / f".{secrets.token_hex(8)}"


def _touch(temporary: Path, target: Path) -> None:
    temporary.touch(0o600 if target.exists() else 0o666)  # what replaces a private file is private from the start


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DisflError(f"{path}: cannot write there ({error.strerror})") from error


def _copy_permissions(source: Path, target: Path) -> None:
    """Its group, owner, access list and mode, as far as the system and our rights allow."""
    with suppress(OSError, AttributeError):
        os.chown(target, -1, source.stat().st_gid)
        os.chown(target, source.stat().st_uid, -1)
    with suppress(OSError, AttributeError):
        access_list = "system.posix_acl_access"
        os.setxattr(target, access_list, os.getxattr(source, access_list))
    with suppress(OSError):
        shutil.copymode(source, target)


def write_text(path: str | Path, text: str) -> None:
    """As UTF-8 with LF line ends, on every platform: Kaldi's and NIST's tools take a CR for part of a word."""
    with atomic_files(path) as (file,):
        file.write(text.encode(errors="replace"))


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give a temporary folder whose files move into ``path`` if the block ends without an error."""
    path.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path, prefix=".") as temporary:
        yield Path(temporary)
        for file in Path(temporary).iterdir():
            _copy_permissions(path / file.name, file)
            file.replace(path / file.name)
