"""JSON lines: one span on each line, or one recording's result."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.json_object import from_record
from disfl_plugin.annotations.formats.rows import cells_of, entry_in, gathered
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines, parse_json


def read(path: Path) -> list[Annotation]:
    entries = []
    results = []
    for line, place in numbered_lines(path, MANIFEST_BYTES):
        record = parse_json(line, place)
        if isinstance(record, dict) and "start" in record:
            entries.append(entry_in(Row.of_json(record, place)))
        else:
            result = from_record(record, place)
            results.append(replace(result, id=result.name))
    return [*results, *gathered(entries)]


def write(annotations: Sequence[Annotation], tier: str) -> str:
    lines = []
    for annotation in annotations:
        channel = {} if annotation.channel is None else {"channel": channel_name(annotation.channel)}
        lines += [json.dumps({"id": annotation.name} | cells | channel) + "\n" for cells in cells_of(annotation, tier)]
    return "".join(lines)
