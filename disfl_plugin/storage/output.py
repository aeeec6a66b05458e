"""Writing a file whole or not at all. Whether a user's file may be replaced is for `overwriting` to say."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from disfl_plugin.errors import DisflError


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Give a temporary path that replaces ``path`` if the block ends without an error. Permissions are kept."""
    target = Path(path)
    if target.is_dir():
        raise DisflError(f"{path}: this is a folder; give a file name")
    if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
        yield target
        return
    target = target.resolve()
    temporary = target.with_name(f".{secrets.token_hex(8)}{target.suffix}")  # some writers go by the ending
    replaces = target.exists()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(0o600 if replaces else 0o666)  # what replaces a private file is private from the start
    except OSError as error:
        raise DisflError(f"{path}: cannot write there ({error.strerror})") from error
    try:
        yield temporary
        if replaces:
            _copy_permissions(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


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
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="\n")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give a temporary folder whose files move into ``path`` if the block ends without an error."""
    path.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path, prefix=".") as temporary:
        yield Path(temporary)
        for file in Path(temporary).iterdir():
            _copy_permissions(path / file.name, file)
            file.replace(path / file.name)
