"""Numbers and times as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

_PLAIN = re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?")  # nearly every cell, so it is tried first
# "1,250" is 1250 in one country and 1.25 in the next.
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<group>[,.' \u00a0\u2019\u202f])\d{3}(?:(?P=group)\d{3})*)"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<fraction>\d+))?"
)
_DECIMAL = re.compile(r"[+-]?\d+(?P<mark>[.,])\d+")
_CLOCK = re.compile(r"(?:(?P<hours>\d{1,3}):)?(?P<minutes>\d{1,4}):(?P<seconds>[0-5]?\d(?:[.,]\d+)?)")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that a table's numbers show it to use. None if they show neither, or both.

    >>> decimal_mark(["1,250", "0,5"]), decimal_mark(["1,250", "1,300.5"]), decimal_mark(["1,250"])
    (',', '.', None)
    """
    marks = set()
    for cell in cells:
        number = _DECIMAL.fullmatch(cell) or _GROUPED.fullmatch(cell)
        if number and number["mark"] and not _EITHER_WAY.fullmatch(cell):
            marks.add(number["mark"])
    return marks.pop() if len(marks) == 1 else None


def needs_decimal_mark(cell: str) -> bool:
    """Whether only the rest of its table can say what the comma in this cell means."""
    return "," in cell and bool(_EITHER_WAY.fullmatch(cell))


def parse_number(text: str, mark: str | None = None, is_count: bool = False) -> float:
    """A finite number, with either decimal mark and with or without its thousands set apart.

    Args:
        text: One cell.
        mark: The decimal mark of the cell's table, if it is known.
        is_count: Whether a whole number is expected, such as a count of samples.

    Raises:
        ValueError: With the cause and the fix, as the rest of a sentence about the cell.

    Example:
        >>> parse_number("1 234,5"), parse_number("1,250", ","), parse_number("16,000", is_count=True)
        (1234.5, 1.25, 16000.0)
    """
    if not is_count and _PLAIN.fullmatch(text):
        return float(text)
    if number := _EITHER_WAY.fullmatch(text):
        return _either_way(text, number["mark"], mark, is_count)
    if number := _GROUPED.fullmatch(text):
        text = f"{number['whole'].replace(number['group'], '')}.{number['fraction'] or 0}"
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("is not a number; write it like 1234.5")
    return value


def _either_way(text: str, own_mark: str, table_mark: str | None, is_count: bool) -> float:
    thousands = text.replace(own_mark, "")
    fraction = text.replace(own_mark, ".")
    if own_mark == "," and (table_mark == "." or (is_count and table_mark is None)):
        return float(thousands)
    if not is_count and own_mark in (".", table_mark):
        return float(fraction)
    raise ValueError(f"may be {thousands} or {float(fraction):g}; write it as one of those")


def parse_seconds(text: str, mark: str | None = None) -> float:
    """A number of seconds, or a player's clock.

    >>> parse_seconds("1:02:03.5"), parse_seconds("02:03"), parse_seconds("2,5")
    (3723.5, 123.0, 2.5)
    """
    if _PLAIN.fullmatch(text):
        return float(text)
    if clock := _CLOCK.fullmatch(text):
        minutes = 60 * int(clock["hours"] or 0) + int(clock["minutes"])
        return 60 * minutes + float(clock["seconds"].replace(",", "."))
    return parse_number(text, mark)
