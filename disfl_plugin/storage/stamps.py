"""How a command knows a file as its own: by a stamp, which is a hash of the command's name and of what it wrote.

Stamps change no file's content and add no file to a user's folder. They lie in an extended attribute, which follows
the file when it is moved and needs no home folder. Where there are no such attributes, they lie in the user's state
folder, in one small file for each output, so that processes need no lock.
"""

import hashlib
import json
import logging
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.output import write_text

logger = logging.getLogger(__name__)

WHOLE_FILE = ""
STATE_VARIABLE = "DISFL_STATE_DIR"
_ATTRIBUTE = "user.disfl.stamps"

Record = dict[str, list[str]]  # the stamps of each part of a file, newest first


class Stamps:
    """The stamps of all outputs.

    Args:
        folder: For an output folder that has a place for its own records, which then follow it wherever it is copied.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def of(self, path: Path) -> Record:
        """All that is on record for the file. A damaged record counts as none."""
        record: Record = {}
        for read in (lambda: os.getxattr(path, _ATTRIBUTE), self._record_file(path).read_bytes):
            with suppress(OSError, AttributeError, ValueError, TypeError):
                for part, stamps in json.loads(read()).items():
                    record[part] = [*record.get(part, []), *stamps]
        return record

    def add(self, path: Path, new_file: Path, part: str, stamp: str) -> None:
        """Stamp ``new_file``, which is about to replace ``path``. The last stamp stays, in case it never does."""
        record = {name: list(dict.fromkeys(stamps))[:2] for name, stamps in self.of(path).items()}
        record[part] = [stamp, *record.get(part, [])[:1]]
        text = json.dumps(record)
        attached = False
        if self.folder is None:
            with suppress(OSError, AttributeError):
                os.setxattr(new_file, _ATTRIBUTE, text.encode())
                attached = True
        # An editor may drop the attribute when it saves a change to another part.
        if not attached or part != WHOLE_FILE:
            try:
                write_text(self._record_file(path), text)
            except (OSError, DisflError):
                if not attached:
                    _warn_once(self._record_file(path).parent)

    def _record_file(self, path: Path) -> Path:
        if self.folder is not None:
            return self.folder / f"{path.name}.stamps"
        state = Path(os.environ.get(STATE_VARIABLE) or user_state_path("disfl-plugin", appauthor=False))
        if state.parts[:1] == ("~",):  # a user without a home, who must not get a folder of that name
            state = Path(os.devnull)
        return state / "stamps" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]


@cache
def _warn_once(folder: Path) -> None:
    logger.warning(
        "%s: cannot note there what was written, so replacing it will need --overwrite. Set %s to a writable folder",
        folder,
        STATE_VARIABLE,
    )
