"""CSV tables as people save them, and as we write them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.limits import LABEL_BYTES
from disfl_plugin.storage.output import write_text
from disfl_plugin.storage.text import read_text

_HEADER_WITHIN = 20  # rows
_MARKUP = re.compile(r"[|*`\[]|<(?=[A-Za-z/!])")
_FORMULA = re.compile(r"\s*[=@+-]")


class Row(dict[str, str]):
    """One record, with lower-case keys, that knows its place for error messages."""

    def __init__(self, cells: dict[str, str], place: str) -> None:
        super().__init__({key.strip().lower(): value.strip() for key, value in cells.items()})
        self.place = place

    @classmethod
    def of_json(cls, entry: Mapping[str, object], place: str) -> "Row":
        return cls({key: str(value) for key, value in entry.items() if value is not None}, place)

    def error(self, cause: str) -> DisflError:
        return DisflError(f"{self.place}: {cause}")

    def text(self, column: str) -> str:
        if not self.get(column):
            raise self.error(f"{column} is empty")
        return self[column]

    def number(self, column: str) -> float:
        try:
            value = float(self.text(column).replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} ({self[column]!r}) is not a number; write it like 1234.5")
        return value

    def span(self, start: str = "start", end: str = "end", unit: str = "s") -> tuple[float, float]:
        first, last = self.number(start), self.number(end)
        if first < 0:
            raise self.error(f"{start} ({first:g} {unit}) is negative")
        if last < first:
            raise self.error(f"{end} ({last:g} {unit}) is before {start} ({first:g} {unit})")
        return first, last


def read_table(path: str | Path, required: Sequence[str], limit: int = LABEL_BYTES) -> list[Row]:
    """The rows under the first line that names every ``required`` column, whatever the separator."""
    lines = [f"{line}\n" for line in read_text(path, limit).split("\n")]
    for separator in ",;\t|":
        for number, line in enumerate(lines[:_HEADER_WITHIN]):
            header = [
                cell.strip().lower()
                for cell in next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            ]
            if set(required) <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise DisflError(f"{path}: two columns are named {twice[0]}")
                return list(_rows(path, header, lines, number + 1, separator))
    raise DisflError(f"{path}: no header row with the columns {', '.join(required)}")


def _rows(path: str | Path, header: list[str], lines: list[str], skip: int, separator: str) -> Iterator[Row]:
    # Strictly, or one unclosed quote would swallow the rows below it.
    records, place = (
        csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True, strict=True),
        f"{path}, row {skip + 1}",
    )
    try:
        for cells in records:
            if separator == "\t" and any("\t" in cell.partition("\n")[2] for cell in cells):
                raise DisflError(f"{place}: a quote that opens here takes in the next row; remove or double it")
            if any(cell.strip() for cell in cells):
                yield _row(header, cells, place)
            place = f"{path}, row {skip + records.line_num + 1}"
    except csv.Error as error:
        raise DisflError(f"{place}: a quote is not closed, or text follows it ({error})") from error


def _row(header: list[str], cells: list[str], place: str) -> Row:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise DisflError(f"{place}: {len(cells)} cells under {len(header)} columns; quote cells with a separator")
    # `csv_text` guards a cell that looks like a formula, and here that is undone.
    cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in cells]
    return Row(dict(zip(header, cells + [""] * len(header), strict=False)), place)


def markdown_table(rows: Sequence[Mapping[str, object]]) -> str:
    columns = _columns(rows)
    lines = [columns, ["---"] * len(columns), *([str(row.get(name, "")) for name in columns] for row in rows)]
    return "".join("| " + " | ".join(_MARKUP.sub(r"\\\g<0>", cell) for cell in line) + " |\n" for line in lines)


def csv_text(rows: Sequence[Mapping[str, object]], columns: Sequence[str], separator: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(name, "")) for name in columns] for row in rows)
    return text.getvalue()


def write_table(stem: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """The same rows as ``stem.csv`` and ``stem.md``."""
    write_text(f"{stem}.csv", csv_text(rows, _columns(rows)))
    write_text(f"{stem}.md", markdown_table(rows))


def _columns(rows: Sequence[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
