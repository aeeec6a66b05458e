"""The small network that turns encoder frames into evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from disfl_plugin.lexicon.inventory import FILLED_SOUNDS

KINDS = ("quiet", "word", "filler", "other")  # other: music, singing, laughter and any sound that is not speech
QUIET, WORD, FILLER, OTHER = range(len(KINDS))
HELD_S = (0.12, 0.2, 0.25, 0.3)  # the shorter steps teach the network to time a sound; the last is an ELO
SOUNDS = (*FILLED_SOUNDS, "i", "l", "n", "o")
LOGITS = len(KINDS) + len(HELD_S) + len(SOUNDS)
_CENTRED = tuple((-reach, 0, reach) for reach in (1, 2, 4, 8, 16))  # 0.6 s to each side


class Evidence(NamedTuple):
    """Logits for each frame: what it is, whether its sound lasts each of `HELD_S`, and which sound it is."""

    kind: Tensor
    held: Tensor
    sound: Tensor

    @classmethod
    def of(cls, logits: Tensor) -> "Evidence":
        return cls(*logits.split([len(KINDS), len(HELD_S), len(SOUNDS)], -1))

    @property
    def filler(self) -> Tensor:
        """The log-odds of a filler."""
        return self.kind[..., FILLER] - self.kind[..., [QUIET, WORD, OTHER]].logsumexp(-1)

    def probabilities(self) -> Tensor:
        """In the layout of the logits."""
        return torch.cat([self.kind.softmax(-1), self.held.sigmoid(), self.sound.softmax(-1)], -1)


class EvidenceNetwork(nn.Module):
    """``(batch, frames, width)`` to the logits of `Evidence`. ``offsets`` are the frames that each layer hears."""

    def __init__(
        self, width: int, channels: int = 96, dropout: float = 0.15, offsets: Sequence[Sequence[int]] = _CENTRED
    ) -> None:
        super().__init__()
        self.channels = channels
        self.offsets = offsets
        self.project = nn.Linear(width, channels)
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in offsets)
        self.taps = nn.ModuleList(nn.Linear(len(own) * channels, channels) for own in offsets)
        self.dropout = dropout
        self.output = nn.Linear(channels, LOGITS)

    def forward(self, frames: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.output(self.hidden(frames, mask))

    def hidden(self, frames: Tensor, mask: Tensor | None = None) -> Tensor:
        hidden = self._drop(self.project(self._drop(frames)))
        for offsets, norm, taps in zip(self.offsets, self.norms, self.taps, strict=True):
            active, edges = nn.functional.gelu(norm(hidden)), (0, 0, -offsets[0], offsets[-1])
            padded = nn.functional.pad(active if mask is None else active * mask[..., None], edges)
            # A dilated convolution as one matrix product, which on a CPU needs no set-up for each new length.
            around = [padded.narrow(1, offset - offsets[0], hidden.shape[1]) for offset in offsets]
            hidden = hidden + self._drop(taps(torch.cat(around, -1)))
        return nn.functional.gelu(hidden)

    def _drop(self, values: Tensor) -> Tensor:
        """Whole channels: neighbouring frames would fill in for single values."""
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), self.dropout) if self.training else values
