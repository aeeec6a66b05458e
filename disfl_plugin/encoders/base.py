"""What the tagger needs of a pretrained encoder."""

import hashlib
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from disfl_plugin.errors import DisflError
from disfl_plugin.functional.framing import zscore

SPEECH_RMS = 0.05  # the level that all audio is brought to, so that its gain changes nothing


def levelled(waveform: Tensor) -> Tensor:
    """The waveform without DC offset and at `SPEECH_RMS`, on the CPU."""
    # In doubles: an fp32 sum depends on the number of threads, and bf16 would magnify the difference.
    return zscore(waveform.cpu().double()).float() * SPEECH_RMS


def fingerprint_of(weight: Tensor) -> str:
    """Tells apart checkpoints that have the same shapes, by one of their tensors."""
    return hashlib.sha256(weight.half().numpy().tobytes()).hexdigest()[:16]


class Encoder(nn.Module):
    """A frozen model from 16 kHz audio to the normalised outputs of some of its layers, side by side.

    Attributes:
        kind: The ``model_type`` in the checkpoint's ``config.json``.
        source: The name or folder that it was loaded from.
        layers: The layers whose outputs it gives, counted from 1.
        fingerprint: Differs between checkpoints, since a tagger is fitted to one set of weights.
        width: The size of one output step.
        stride: How many 20 ms frames one output step lasts.
    """

    kind: str
    fingerprint: str
    width: int
    stride = 1

    def __init__(self, source: str, layers: Sequence[int]) -> None:
        super().__init__()
        self.source = source
        self.layers = tuple(layers)

    @classmethod
    def matching(cls, source: str, layers: Sequence[int], fingerprint: str, folder: str | None) -> Self:
        """The encoder that a model was fitted to, from ``folder`` if one is given."""
        encoder = cls(folder or source, layers)
        if fingerprint and encoder.fingerprint != fingerprint:
            raise DisflError(f"{encoder.source}: not the weights that this model was trained on ({source})")
        encoder.source = source
        return encoder

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        """Each ``(time,)`` waveform to ``(steps, width)``, in the encoder's precision."""
        raise NotImplementedError

    def compute_in(self, dtype: torch.dtype) -> Self:
        """Change the number format of the layers that allow it."""
        raise NotImplementedError

    def forward(self, waveform: Tensor) -> Tensor:
        return self.batch([waveform])[0].float()

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    @property
    def model_id(self) -> str:
        """What a cache of this encoder's output is keyed by."""
        return f"{self.kind} {self.fingerprint} {self.layers}"
