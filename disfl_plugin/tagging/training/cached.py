"""An encoder that encodes each window once, however many networks are trained and tested on it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.encoders.base import Encoder
from disfl_plugin.storage.cache import FrameCache, load_cached


class CachedEncoder(Encoder):
    """Stands in for ``encoder``, with its output kept in ``folder``. A tagger saved with it names the real one."""

    def __init__(self, encoder: Encoder, folder: str | Path) -> None:
        super().__init__(encoder.source, encoder.layers)
        self.encoder = encoder
        self.kind = encoder.kind
        self.fingerprint = encoder.fingerprint
        self.width = encoder.width
        self.stride = encoder.stride
        self.cache = FrameCache(encoder, folder, f"{encoder.model_id} {encoder.dtype}")

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        like = next(self.parameters())
        return [load_cached(self.cache.store(waveform)).to(like) for waveform in waveforms]


def mapped(file: Path) -> Tensor:
    """A cached output in half precision, read from the disk only where it is used."""
    return torch.from_numpy(np.load(file, mmap_mode="c"))
