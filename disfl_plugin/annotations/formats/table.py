"""CSV and TSV: a row for each span."""

from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.rows import OPTIONAL_COLUMNS, cells_of, columns_of, entry_in, gathered
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.storage.tables import csv_text, read_table


def read(path: Path) -> list[Annotation]:
    return gathered(map(entry_in, read_table(path, ["start", "end"], optional=OPTIONAL_COLUMNS)))


def write(annotations: Sequence[Annotation], tier: str, separator: str = ",") -> str:
    """There is a column for the ID, and one for the channel, if any annotation has one."""
    columns = columns_of(tier)
    if any(annotation.id for annotation in annotations):
        columns.insert(0, "id")
    if any(annotation.channel is not None for annotation in annotations):
        columns.append("channel")
    rows = []
    for annotation in annotations:
        channel = "" if annotation.channel is None else channel_name(annotation.channel)
        rows += [cells | {"id": annotation.name, "channel": channel} for cells in cells_of(annotation, tier)]
    return csv_text(rows, columns, separator)
