"""Finished work, written down line by line so that a killed run loses none of it."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


class Journal:
    """Each process of each run appends to a file of its own, which is safe on a network drive too."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def writing(self) -> Iterator[Callable[[str, Any], None]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{secrets.token_hex(8)}.journal"
        with path.open("x", encoding="utf-8") as file:
            yield lambda key, value: print(json.dumps([key, value]), file=file, flush=True)
        if not path.stat().st_size:
            path.unlink()

    def entries(self) -> Iterator[tuple[str, Any]]:
        for path in sorted(self.folder.glob("*.journal")):
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # the line that a kill cut short
                        key, value = json.loads(line)
                        yield key, value
