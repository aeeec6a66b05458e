"""What every source of frame evidence does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from disfl_plugin.functional.grid import CONTEXT, WINDOW, framed, on_grid
from disfl_plugin.tagging.frames import Frames


class Source(nn.Module):
    """Takes up to ``window`` samples of 16 kHz audio to the logits of `Evidence`."""

    window = WINDOW
    context = CONTEXT

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        """Each ``(time,)`` waveform to ``(frames, LOGITS)``."""
        raise NotImplementedError

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The settings and the weights that go into a model folder."""
        raise NotImplementedError

    def forward(self, waveform: Tensor) -> Tensor:
        return self.batch([waveform])[0]

    def frames(self, blocks: Iterable[Tensor]) -> Iterator[Frames]:
        """The frames of a stream of samples of any length, a window at a time."""
        return (Frames(samples, logits) for samples, logits in on_grid(blocks, self, self.window, self.context))

    def clip_frames(self, waveforms: Sequence[Tensor]) -> list[Frames]:
        """The frames of each of many clips, none longer than a window."""
        pairs = zip(waveforms, self.batch(waveforms), strict=True)
        return [Frames(framed(waveform), logits.float().cpu()) for waveform, logits in pairs]

    @contextmanager
    def inference(self) -> Iterator[None]:
        # A recipe's autocast must not change what is tagged.
        with torch.inference_mode(), torch.autocast(next(self.parameters()).device.type, enabled=False):
            yield
