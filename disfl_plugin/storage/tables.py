"""CSV tables as people save them, and as we write them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.limits import LABEL_BYTES
from disfl_plugin.storage.numbers import decimal_mark, needs_decimal_mark, parse_number, parse_seconds
from disfl_plugin.storage.output import write_text
from disfl_plugin.storage.suffixes import AUDIO_SUFFIXES
from disfl_plugin.storage.text import read_text

_HEADER_WITHIN = 20  # rows
_LONGEST_HEADER = 10_000  # characters
_LONGEST_CELL = 2**31 - 1  # the most that the csv module takes on every system
_WORD_BREAK = re.compile(r"[\s_-]")
_MARKUP = re.compile(r"[|*`\[]|<(?=[A-Za-z/!])")
_FORMULA = re.compile(r"\s*[=@+-]")


class Row(dict[str, str]):
    """One record, with lower-case keys, that knows its place for error messages."""

    decimal_mark: str | None = None  # its table's, where that is known

    def __init__(self, cells: dict[str, str], place: str) -> None:
        super().__init__({key.strip().lower(): value.strip() for key, value in cells.items()})
        self.place = place

    @classmethod
    def of_json(cls, entry: Mapping[str, object], place: str) -> "Row":
        return cls({key: str(value) for key, value in entry.items() if value is not None}, place)

    def error(self, cause: str) -> DisflError:
        return DisflError(f"{self.place}: {cause}")

    def first(self, columns: Sequence[str]) -> str:
        """The first of these cells that is filled, or an empty text."""
        for column in columns:
            if cell := self.get(column):
                return cell
        return ""

    def text(self, column: str) -> str:
        if not self.get(column):
            raise self.error(f"{column} is empty")
        return self[column]

    def number(self, column: str, unit: str | None = None) -> float:
        """``unit`` is ``s``, which may be written as a clock, or ``ms`` or ``samples``, which are counts."""
        text = self.text(column)
        try:
            if unit == "s":
                return parse_seconds(text, self.decimal_mark)
            return parse_number(text, self.decimal_mark, is_count=unit is not None)
        except ValueError as error:
            raise self.error(f"{column} ({text!r}) {error}") from error

    def span(self, start: str = "start", end: str = "end", unit: str = "s") -> tuple[float, float]:
        first = self.number(start, unit)
        last = first if end == start else self.number(end, unit)
        if first < 0:
            raise self.error(f"{start} ({first:g} {unit}) is negative")
        if last < first:
            raise self.error(f"{end} ({last:g} {unit}) is before {start} ({first:g} {unit})")
        return first, last


def read_table(
    path: str | Path, required: Sequence[str | tuple[str, ...]], limit: int = LABEL_BYTES, optional: Sequence[str] = ()
) -> list[Row]:
    """The rows under the first line that names every required column, whatever the separator.

    Args:
        path: A CSV or TSV file.
        required: Names in lower case. A tuple holds other names for one column, the usual one first.
        limit: The most bytes that the file may have.
        optional: More names. Like the required ones, ``spk_id`` is also found as ``Spk ID`` or ``spkId``.
    """
    lines = [f"{line}\n" for line in read_text(path, limit).split("\n")]
    # A cell may hold the transcript of a whole recording, so the file's limit is the only one.
    csv.field_size_limit(_LONGEST_CELL)
    choices = [(names,) if isinstance(names, str) else names for names in required]
    header, separator, skip = _find_header(path, lines, choices, optional)
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise DisflError(f"{path}: two columns are named {twice[0]}")
    try:
        rows = list(_quoted_rows(path, header, lines, skip, separator))
    except DisflError:
        # Common Voice, among others, quotes nothing, so a quote there is part of the sentence.
        if separator != "\t" or any(line.count("\t") != len(header) - 1 for line in lines[skip:] if line.strip()):
            raise
        numbered = enumerate(lines[skip:], skip + 1)
        rows = [_row(header, line.split("\t"), f"{path}, row {number}") for number, line in numbered if line.strip()]
    _settle_decimal_mark(rows, separator)
    return rows


def _find_header(
    path: str | Path, lines: list[str], choices: list[tuple[str, ...]], optional: Sequence[str]
) -> tuple[list[str], str, int]:
    """The header's names, its separator, and how many lines lie above the first row."""
    spellings = {_WORD_BREAK.sub("", name): name for name in chain(optional, *choices)}
    candidates = []
    for separator in ",;\t|":
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
            written = [cell.strip().lower() for cell in cells]
            respelt = (spellings.get(_WORD_BREAK.sub("", name), name) for name in written)
            header = [old if new in written else new for old, new in zip(written, respelt, strict=True)]
            if all(set(names) & set(header) for names in choices):
                candidates.append((header, separator, number))
    if candidates:
        # A title such as "Audio" names a column too, but has one cell. Among equals, the first line wins.
        return max(candidates, key=lambda candidate: sum(map(bool, candidate[0])) > 1)
    wanted = [names[0] + (f" (or {', '.join(names[1:])})" if names[1:] else "") for names in choices]
    raise DisflError(f"{path}: no header row with the columns {', '.join(wanted)}")


def _quoted_rows(path: str | Path, header: list[str], lines: list[str], skip: int, separator: str) -> Iterator[Row]:
    # Strictly, or one unclosed quote would swallow the rows below it.
    records = csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{path}, row {skip + 1}"
    try:
        for cells in records:
            content = "".join(cells)
            if "\n" in content and any(_holds_a_row(cell, separator) for cell in cells):
                raise DisflError(f"{place}: a quote that opens here takes in the next row; remove or double it")
            if content.strip():
                yield _row(header, cells, place)
            place = f"{path}, row {skip + records.line_num + 1}"
    except csv.Error as error:
        raise DisflError(f"{place}: a quote is not closed, or text follows it ({error})") from error


def _holds_a_row(cell: str, separator: str) -> bool:
    """Whether a cell of several lines is two stray quotes. A transcript has commas, but no tabs or file names."""
    later_lines = cell.partition("\n")[2]
    if separator == "\t":
        return separator in later_lines
    return any(f"{suffix}{separator}" in later_lines for suffix in AUDIO_SUFFIXES)


def _row(header: list[str], cells: list[str], place: str) -> Row:
    if len(cells) > len(header) and any(cell.strip() for cell in cells[len(header) :]):
        raise DisflError(f"{place}: {len(cells)} cells under {len(header)} columns; quote cells with a separator")
    # `csv_text` guards a cell that looks like a formula, and here that is undone.
    cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in cells]
    row = Row(dict(zip(header, cells + [""] * len(header), strict=False)), place)
    if "" in row:  # of several columns without a name, an empty one must not hide the others
        row[""] = " ".join(cell for name, cell in zip(header, cells, strict=False) if not name).strip()
    return row


def _settle_decimal_mark(rows: list[Row], separator: str) -> None:
    if not any(needs_decimal_mark(cell) for row in rows for cell in row.values() if "," in cell):
        return
    mark = decimal_mark(cell for row in rows for cell in row.values())
    if mark is None and separator == ";":  # spreadsheets choose it where the comma is taken
        mark = ","
    for row in rows:
        row.decimal_mark = mark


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
