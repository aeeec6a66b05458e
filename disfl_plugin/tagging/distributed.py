"""The processes of one `torchrun`, or a single process, behind the same few calls."""

import heapq
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch.distributed as dist

from disfl_plugin.errors import DisflError

T = TypeVar("T")
_LONGEST_WAIT = timedelta(days=30)  # for a slower machine. One that dies is noticed at once


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    group: Any = None

    def gather(self, value: T) -> list[T]:
        """Every process's value, once all have given theirs."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            try:
                dist.all_gather_object(values, value, self.group)
            except RuntimeError as error:
                raise DisflError("another process of this run has stopped; run the same command to resume") from error
        return values

    def share(self, durations: Sequence[float]) -> list[int]:
        """This process's indices, in order. The longest work is dealt first, each to whoever has the least."""
        loads, own = [(0.0, rank) for rank in range(self.size)], []
        for index in sorted(range(len(durations)), key=lambda index: -durations[index]):
            load, rank = loads[0]
            heapq.heapreplace(loads, (load + durations[index], rank))
            if rank == self.rank:
                own.append(index)
        return sorted(own)


@contextmanager
def joined_team() -> Iterator[Team]:
    """Only small objects travel, so the group is gloo's whatever the device, and whatever group the caller has."""
    if dist.is_initialized():
        group = dist.new_group(backend="gloo", timeout=_LONGEST_WAIT)
    elif "WORLD_SIZE" in os.environ and "RANK" in os.environ:
        dist.init_process_group("gloo", timeout=_LONGEST_WAIT)
        group = None
    else:
        yield Team()
        return
    try:
        yield Team(dist.get_rank(), dist.get_world_size(), group)
    finally:
        dist.destroy_process_group(group)
