"""What every source of frame evidence does, and the rows that the rest of the tagger reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.grid import FRAME_SAMPLES, frames_in
from disfl_plugin.functional.windows import windows
from disfl_plugin.tagging.network import WORD, Evidence

WINDOW = 16 * SAMPLE_RATE
CONTEXT = SAMPLE_RATE  # more than the network sees to each side

FrameFunction = Callable[[Tensor], Tensor]


def as_rows(waveform: Tensor, values: Tensor) -> Tensor:
    """One row a frame: its samples, then its values. The last frame is padded."""
    samples = at_least(waveform, len(values) * FRAME_SAMPLES).reshape(len(values), FRAME_SAMPLES)
    return torch.cat([samples, values.float().cpu()], 1)


def frame_rows(
    blocks: Iterable[Tensor], function: FrameFunction, size: int = WINDOW, context: int = CONTEXT
) -> Iterator[Tensor]:
    """`as_rows` for a stream of any length."""
    for window in windows(blocks, size, context):
        rows = as_rows(window.data, function(window.data))
        yield rows[window.owns.start // FRAME_SAMPLES : frames_in(window.owns.stop)]


def word_probability(rows: Tensor) -> Tensor:
    """For each row, the chance that it is part of a word."""
    return Evidence.of(rows[:, FRAME_SAMPLES:]).kind.softmax(-1)[:, WORD]


class Source(nn.Module):
    """Takes up to ``window`` samples of 16 kHz audio to the logits of `Evidence`."""

    window, context = WINDOW, CONTEXT

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        raise NotImplementedError

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        raise NotImplementedError

    def forward(self, waveform: Tensor) -> Tensor:
        return self.batch([waveform])[0]

    def rows(self, blocks: Iterable[Tensor]) -> Iterator[Tensor]:
        return frame_rows(blocks, self, self.window, self.context)

    @contextmanager
    def inference(self) -> Iterator[None]:
        # A recipe's autocast must not change what is tagged.
        with torch.inference_mode(), torch.autocast(next(self.parameters()).device.type, enabled=False):
            yield
