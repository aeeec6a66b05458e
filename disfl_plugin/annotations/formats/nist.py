"""What NIST's line formats, CTM and RTTM, have in common."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from disfl_plugin.events import Span
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines

EMPTY = "<NA>"


def read_rows(path: Path, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    """The lines that are no comments. A field that is ``<NA>`` comes back empty."""
    for line, place in numbered_lines(path):
        if line.lstrip().startswith((";;", "#")):
            continue
        fields = ["" if field == EMPTY else field for field in line.split()]
        row = Row(dict(zip([*required, *optional], fields, strict=False)), place)
        if len(fields) < len(required):
            raise row.error(f"expected the fields {', '.join(required)}")
        yield row


def span_in(row: Row) -> Span:
    start, _ = row.span("start", "start")
    length, _ = row.span("length", "length")
    return start, round(start + length, 6)


def field(text: str) -> str:
    """Spaces part the fields, so none can hold one."""
    return re.sub(r"\s+", "_", text.strip()) or EMPTY
