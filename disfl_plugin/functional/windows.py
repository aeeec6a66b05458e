"""Overlapping windows on a fixed grid, so that results depend on neither batch nor read size."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import torch


class Steps(Protocol):
    """A tensor, or anything else that can be sliced along time."""

    def __len__(self) -> int: ...
    def __getitem__(self, steps: slice, /) -> Self: ...


S = TypeVar("S", bound=Steps)


@dataclass(frozen=True)
class Window(Generic[S]):
    """``data`` begins at step ``offset`` of the stream. Exactly one window ``owns`` each step."""

    data: S
    offset: int
    owns: range  # positions in data


def windows(
    blocks: Iterable[S], size: int, context: int, join: Callable[[list[Any]], Any] = torch.cat
) -> Iterator[Window[S]]:
    """Regroup blocks along their first dimension, holding no more than a window and a block.

    An owned step has at least ``context`` steps on each side, unless the stream ends there.
    """
    pending: list[S] = []
    held = offset = 0
    hop = size - 2 * context
    for block in blocks:
        pending.append(block)
        held += len(block)
        if held > size:
            data = join(pending) if len(pending) > 1 else block
            while len(data) > size:
                yield Window(data[:size], offset, range(context if offset else 0, size - context))
                data, offset = data[hop:], offset + hop
            pending, held = [data], len(data)
    if held:
        yield Window(join(pending), offset, range(context if offset else 0, held))
