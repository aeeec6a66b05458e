"""Audacity's label tracks: start, end and text, with tabs between."""

from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.tiers import spans_of, text_of
from disfl_plugin.events import Event
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines


def read(path: Path) -> list[Annotation]:
    events = []
    for line, place in numbered_lines(path):
        if line.startswith("\\"):  # the frequencies of the label above
            continue
        cells = line.split(maxsplit=2)
        if cells[0].startswith('"'):  # a spreadsheet saved it, with every cell in quotes
            cells = [cell.strip().removeprefix('"').removesuffix('"').replace('""', '"') for cell in cells]
        row = Row(dict(zip(["start", "end", "label"], cells, strict=False)), place)
        events.append(Event(*row.span(), row.get("label", ""), place=place))
    return [Annotation(events=events)]


def write(annotations: Sequence[Annotation], tier: str) -> str:
    (annotation,) = annotations
    lines = []
    for span in spans_of(annotation, tier):
        one_line = " ".join(text_of(span).split())
        lines.append(f"{span.start:.6f}\t{span.end:.6f}\t{one_line}\n")
    return "".join(lines)
