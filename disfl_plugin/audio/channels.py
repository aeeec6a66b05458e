"""The names of a recording's channels."""

SIDES = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}


def channel_name(index: int) -> str:
    """As label files have it: A, B, and then numbers that count from 1."""
    return "AB"[index] if index < 2 else str(index + 1)


def channel_index(name: str | int) -> int:
    """Numbers count from 0.

    >>> channel_index("B"), channel_index("2")
    (1, 2)
    """
    if (text := str(name).lower()) in SIDES:
        return SIDES[text]
    if not text.isdecimal():
        raise ValueError(f"a channel is left, right, A, B or a number from 0, not {name!r}")
    return int(text)
