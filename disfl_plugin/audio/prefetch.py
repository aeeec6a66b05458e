"""Decoding the next audio while the last is being worked on."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.audio.reading import Audio, read_blocks
from disfl_plugin.errors import AudioError
from disfl_plugin.events import SAMPLE_RATE

T = TypeVar("T")
_GROUP_SAMPLES, _GROUP_CLIPS = 240 * SAMPLE_RATE, 256


def read_ahead(items: Iterable[T], depth: int) -> Iterator[T]:
    """The same items, which another thread makes up to ``depth`` ahead. None must not be among them.

    Make them with NumPy. torch would start a second set of threads, which slows the first by half.
    """
    remaining, pool = iter(items), ThreadPoolExecutor(1)
    try:
        pending = deque(pool.submit(next, remaining, None) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, remaining, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def short_clips(audios: Iterable[Audio], longest: int) -> Iterator[list[tuple[Audio, Tensor | None]]]:
    """Groups of some minutes. Each audio comes with its samples, or None if it is long, empty or unreadable."""
    group: list[tuple[Audio, Tensor | None]] = []
    held = 0
    for audio in audios:
        clip = _if_short(audio, longest)
        group.append((audio, clip))
        held += longest if clip is None else len(clip)
        if held >= _GROUP_SAMPLES or len(group) >= _GROUP_CLIPS:
            yield group
            group, held = [], 0
    if group:
        yield group


def _if_short(audio: Audio, longest: int) -> Tensor | None:
    blocks, size = [], 0
    try:
        for block in read_blocks(audio):
            blocks.append(block.numpy())
            if (size := size + len(block)) > longest:
                return None
    except AudioError:
        return None
    return torch.from_numpy(np.concatenate(blocks)) if size else None
