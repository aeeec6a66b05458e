"""A stretch of audio in 20 ms frames, with the evidence about each."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from disfl_plugin.functional.grid import FRAME_SAMPLES
from disfl_plugin.tagging.network import LOGITS, OTHER, WORD, Evidence


@dataclass(frozen=True)
class Frames:
    """What a `Source` makes of audio, and what the rest of the tagger reads. It can be sliced like a list.

    Attributes:
        samples: ``(frames, 320)``, at 16 kHz.
        logits: ``(frames, LOGITS)``, laid out as `Evidence` says.
    """

    samples: Tensor
    logits: Tensor

    @classmethod
    def silent(cls, count: int = 0) -> "Frames":
        """Digital silence, with no evidence either way."""
        return cls(torch.zeros(count, FRAME_SAMPLES), torch.zeros(count, LOGITS))

    @classmethod
    def join(cls, parts: Sequence["Frames"]) -> "Frames":
        """One stretch after the other."""
        parts = parts or [cls.silent()]
        return cls(torch.cat([part.samples for part in parts]), torch.cat([part.logits for part in parts]))

    def __len__(self) -> int:
        return len(self.logits)

    def __getitem__(self, frames: slice) -> "Frames":
        return Frames(self.samples[frames], self.logits[frames])

    @property
    def evidence(self) -> Evidence:
        return Evidence.of(self.logits)

    @property
    def word_probability(self) -> Tensor:
        """For each frame, the chance that it is part of a word."""
        return self.evidence.kind.softmax(-1)[:, WORD]

    @property
    def other_sound_probability(self) -> Tensor:
        """For each frame, the chance that it is music, singing, laughter or another sound that is not speech."""
        return self.evidence.kind.softmax(-1)[:, OTHER]
