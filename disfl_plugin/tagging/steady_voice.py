"""The evidence of the `thesis` model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torchaudio.transforms import MFCC

from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional import zero_crossings, zscore
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.grid import FRAME_SAMPLES, frames_in
from disfl_plugin.tagging.network import HELD_S, SOUNDS
from disfl_plugin.tagging.source import Source


class SteadyVoice(Source):
    """Proposes every loud, voiced stretch whose spectrum holds still for 200 ms.

    The thesis classifies segments cut by hand. This stands in for the hand, and needs no download.
    """

    QUIET_DB, MOST_CROSSINGS, MOST_CHANGE, SHORTEST_FRAMES, SURE = 20, 70, 38, 11, 8.0

    def __init__(self) -> None:
        super().__init__()
        mel = {
            "n_fft": 2 * FRAME_SAMPLES,
            "hop_length": FRAME_SAMPLES,
            "n_mels": 24,
            "f_max": 4000,
            "pad_mode": "constant",
        }
        self.mfcc = MFCC(SAMPLE_RATE, 13, melkwargs=mel)
        self.sound = nn.Linear(12, len(SOUNDS))

    def cepstra(self, waveform: Tensor) -> Tensor:
        """``(frames, 12)``, without c0."""
        cepstra: Tensor = self.mfcc(zscore(waveform.to(self.sound.weight)))
        return cepstra[1:, : frames_in(len(waveform))].T

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        return list(map(self._logits, waveforms))

    def _logits(self, waveform: Tensor) -> Tensor:
        cepstra = self.cepstra(waveform)
        samples = at_least(zscore(waveform.to(cepstra)), len(cepstra) * FRAME_SAMPLES)
        level_db = 10 * samples.reshape(-1, FRAME_SAMPLES).square().mean(1).log10()
        loud = level_db > level_db.quantile(0.95).clamp(min=-10) - self.QUIET_DB
        around = nn.functional.pad(cepstra.T, (2, 2), "replicate")
        steady = (around[:, 4:] - around[:, :-4]).norm(dim=0) < self.MOST_CHANGE
        voiced = zero_crossings(samples, FRAME_SAMPLES, FRAME_SAMPLES) < self.MOST_CROSSINGS
        proposed = self._long_runs(loud & steady & voiced)
        kinds = torch.stack([~loud, loud & ~proposed, proposed], 1) * self.SURE
        kinds = nn.functional.pad(kinds, (0, 1), value=-torch.inf)  # it knows of no other sounds
        return torch.cat([kinds, kinds.new_full((len(kinds), len(HELD_S)), -self.SURE), self.sound(cepstra)], 1)

    def _long_runs(self, flags: Tensor) -> Tensor:
        reach = (self.SHORTEST_FRAMES // 2,) * 2
        centres = nn.functional.pad(flags, reach).unfold(0, self.SHORTEST_FRAMES, 1).all(1)
        return nn.functional.pad(centres, reach).unfold(0, self.SHORTEST_FRAMES, 1).any(1)

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {"type": "steady_voice"}, self.sound.state_dict()

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> "SteadyVoice":
        source = cls()
        source.sound.load_state_dict(tensors)
        return source
