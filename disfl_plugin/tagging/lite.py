"""The evidence of the `lite` model: one small network on mel spectra, with a bounded look-ahead."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool1d, pad, relu
from torchaudio.functional import create_dct

from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.batching import in_batches
from disfl_plugin.functional.grid import FRAME_SAMPLES
from disfl_plugin.tagging.network import EvidenceNetwork
from disfl_plugin.tagging.source import Source
from disfl_plugin.transforms import LogMel

MELS = 64
_OVERHANG = FRAME_SAMPLES // 2  # of a frame's two spectra, to each side
_LEVEL_FRAMES = 50  # the recent level is the peak of these
_MEAN_FRAMES = 100  # the recent voice is the mean of these
_PARTIAL_FRAMES = 10
_LAGS = (1, 3)  # frames over which stillness is measured
_RANGE = 14  # natural log of power: 60 dB
# Each layer's three taps, in frames. Half of the layers look only backwards.
_TAPS = [(-1, 0, 1), (-2, -1, 0), (-2, 0, 2), (-4, -2, 0), (-4, 0, 4), (-8, -4, 0), (-7, 0, 7), (-16, -8, 0)]
_AHEAD = sum(taps[-1] for taps in _TAPS)
_PLANES = 3  # of mel bands in the features: a frame's two spectra, and how they differ from the recent mean
_KERNEL = 3  # frames and bands that a convolution hears. It looks only backwards in time


class LiteEvidence(Source):
    """It hears the telephone band only, so that a wideband voice sounds like those it learnt from."""

    ahead = _AHEAD * FRAME_SAMPLES + _OVERHANG
    window = 120 * SAMPLE_RATE
    envelope: Tensor

    def __init__(self, channels: int, convolutions: Sequence[int], dropout: float = 0.05) -> None:
        super().__init__()
        self.mel = LogMel(win_ms=30, n_mels=MELS, low_hz=60, high_hz=3900)
        self.register_buffer("envelope", create_dct(14, MELS, "ortho"), persistent=False)
        self.sizes = list(convolutions)
        planes = [_PLANES, *convolutions]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(before, after, _KERNEL, stride=(1, 2), padding=(_KERNEL - 1, 1))
            for before, after in pairwise(planes)
        )
        bands = MELS // 2 ** len(convolutions)
        self.network = EvidenceNetwork(planes[-1] * bands + 3 * len(_LAGS), channels, dropout, _TAPS)
        self._behind = (_KERNEL - 1) * len(convolutions) - sum(taps[0] for taps in _TAPS)
        self.context = (_LEVEL_FRAMES + _MEAN_FRAMES + self._behind + 1) * FRAME_SAMPLES

    def spectra(self, waveform: Tensor) -> Tensor:
        """``(..., time)`` to ``(..., frames, 2 * MELS)``. Differencing the samples takes out any DC offset."""
        changes = waveform.to(self.envelope).diff()
        rest = -waveform.shape[-1] % FRAME_SAMPLES
        spectra: Tensor = self.mel(pad(changes, (_OVERHANG + 1, rest + _OVERHANG)))
        return spectra.mT.reshape(*waveform.shape[:-1], -1, 2 * MELS)

    def features(self, spectra: Tensor) -> Tensor:
        """A batch of `spectra`, set against the recent level and voice, and how still they hold. Never the future."""
        peaks = pad(spectra.amax(-1), (_LEVEL_FRAMES - 1, 0), value=-torch.inf)
        level = max_pool1d(peaks[:, None], _LEVEL_FRAMES, 1).mT
        levelled = ((spectra - level).clamp(min=-_RANGE) + _RANGE / 2) / 4
        bands = (levelled[..., :MELS] + levelled[..., MELS:]) / 2
        loudness = (2 * bands.amax(-1, keepdim=True)).exp()
        sums = _trailing_sums(torch.cat([bands * loudness, loudness], -1))
        shape = bands @ self.envelope
        harmonics = bands - shape @ self.envelope.T
        stillness = []
        for lag in _LAGS:
            shape_then, harmonics_then = (pad(part, (0, 0, lag, 0))[:, :-lag] for part in (shape, harmonics))
            stillness += [
                (shape - shape_then)[..., 1:].norm(dim=-1).log1p(),
                (harmonics - harmonics_then).norm(dim=-1).log1p(),
                (harmonics * harmonics_then).sum(-1).asinh(),
            ]
        return torch.cat([levelled, bands - sums[..., :-1] / sums[..., -1:], 3 * torch.stack(stillness, -1) - 2], -1)

    def convolved(self, features: Tensor) -> Tensor:
        """Convolutions across the mel bands find the same formants and harmonics in a higher or a lower voice."""
        spectral, stillness = features.tensor_split([_PLANES * MELS], -1)
        planes = spectral.unflatten(-1, (_PLANES, MELS)).transpose(1, 2).contiguous(memory_format=torch.channels_last)
        for convolution in self.convolutions:
            planes = relu(convolution(planes), inplace=True)[:, :, : features.shape[1]]
        return torch.cat([planes.transpose(1, 2).flatten(2), stillness], -1)

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        def run(spectra: Tensor, mask: Tensor) -> Tensor:
            logits: Tensor = self.network(self.convolved(self.features(spectra)), mask)
            return logits

        return in_batches(run, list(map(self.spectra, waveforms)))

    def from_frame(self, waveform: Tensor, first: int) -> Tensor:
        """The logits from that frame on, for less work than all of them."""
        skipped = max(0, first - self._behind)
        logits: Tensor = self.network(self.convolved(self.features(self.spectra(waveform)[None])[:, skipped:]))
        return logits[0, first - skipped :]

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        weights = {name: tensor.half() for name, tensor in self.state_dict().items()}
        return {"type": "lite", "channels": self.network.channels, "convolutions": self.sizes}, weights

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> "LiteEvidence":
        source = cls(settings["channels"], settings["convolutions"])
        source.load_state_dict(tensors)
        return source


def _trailing_sums(values: Tensor) -> Tensor:
    """Over `_MEAN_FRAMES`, as sums of partial sums. A running total would depend on where the window began."""
    padded = pad(values, (0, 0, _MEAN_FRAMES - 1, 0))
    partial = padded.unfold(1, _PARTIAL_FRAMES, 1).sum(-1)
    return partial.unfold(1, _MEAN_FRAMES - _PARTIAL_FRAMES + 1, 1)[..., ::_PARTIAL_FRAMES].sum(-1)
