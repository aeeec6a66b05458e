"""Dividing a long recording at its pauses, so that no word lies across a seam."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from disfl_plugin.events import SAMPLE_RATE, to_samples

LONGEST_S = 30.0  # the most that Whisper hears at once
_STEP = 320
_PAUSE_STEPS = 15  # 0.3 s: longer than the closure of a stop inside a word


def chunks_at_pauses(blocks: Iterable[Tensor], longest_s: float = LONGEST_S) -> Iterator[tuple[float, Tensor]]:
    """(start in seconds, samples). Each seam is the quietest moment in the last two thirds of a full chunk."""
    longest = to_samples(longest_s)
    pending, offset = torch.zeros(0), 0
    for block in blocks:
        pending = torch.cat([pending, block])
        while len(pending) > longest:
            earliest = longest // 3
            power = pending[earliest:longest].unfold(0, _STEP, _STEP).var(-1).unfold(0, _PAUSE_STEPS, 1)
            # Weighted to the middle, so that the seam falls in the centre of a pause shorter than 0.3 s too.
            quietest = int((power @ torch.hann_window(_PAUSE_STEPS + 2, periodic=False)[1:-1]).argmin())
            seam = earliest + quietest * _STEP + _PAUSE_STEPS * _STEP // 2
            yield offset / SAMPLE_RATE, pending[:seam]
            pending, offset = pending[seam:], offset + seam
    if len(pending):
        yield offset / SAMPLE_RATE, pending
