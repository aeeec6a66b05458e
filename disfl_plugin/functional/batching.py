"""Running a network on many sequences, in batches by length."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

# A processor compiles its kernels anew for each shape, so lengths are rounded up to a few.
_STEP = 20
_BATCH_FRAMES = {"cpu": 600}  # more would leave its cache
_ACCELERATOR_FRAMES = 12_000


def in_batches(run: Callable[[Tensor, Tensor], Tensor], items: Sequence[Tensor]) -> list[Tensor]:
    """``run(padded, mask)`` takes and gives ``(batch, frames, ...)``. Each result has its item's length.

    An item's padding follows from its own length, so its result does not depend on the others.
    """
    groups = defaultdict(list)
    for index, item in enumerate(items):
        groups[-(-len(item) // _STEP) * _STEP].append(index)
    results = {}
    for frames, indices in groups.items():
        first = items[indices[0]]
        size = max(1, _BATCH_FRAMES.get(first.device.type, _ACCELERATOR_FRAMES) // frames)
        while indices:
            size = size if len(indices) >= size or not first.is_cpu else 1
            batch, indices = indices[:size], indices[size:]
            padded = first.new_zeros(len(batch), frames, *first.shape[1:])
            for row, index in zip(padded, batch, strict=True):
                row[: len(items[index])] = items[index]
            mask = torch.arange(frames) < torch.tensor([[len(items[index])] for index in batch])
            for index, result in zip(batch, run(padded, mask.to(first.device)), strict=True):
                results[index] = result[: len(items[index])]
    return [results[index] for index in range(len(items))]
