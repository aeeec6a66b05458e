"""What search compares, as one row of numbers for each 20 ms."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from disfl_plugin import transforms as T
from disfl_plugin.functional.grid import FRAME_SAMPLES, frames_in, on_grid

_CEPSTRA, _SCALES = 13, 7


class Features(NamedTuple):
    """``speech`` has `SpeechFrames` by pitch and by centroid. ``encoder`` is empty for the paper's method."""

    frame: Tensor
    power: Tensor
    speech: Tensor
    mfcc: Tensor
    wavelet: Tensor
    encoder: Tensor

    @classmethod
    def of(cls, rows: Tensor) -> "Features":
        """``rows`` as `numbered` gives them."""
        index, power, *rest = rows.split([1, 1, 2, _CEPSTRA, _SCALES, rows.shape[1] - 4 - _CEPSTRA - _SCALES], 1)
        return cls(index[:, 0].long(), power[:, 0], *rest)


class Describer:
    """A window of audio to its rows. ``embed`` adds the encoder's."""

    def __init__(self, embed: Callable[[Tensor], Tensor] | None = None) -> None:
        self.embed, self.denoise = embed, T.SpectralSubtraction()
        self.speech = T.SpeechFrames(cue="pitch"), T.SpeechFrames(cue="centroid")
        self.mfcc, self.wavelet = T.MFCC(win_ms=30, hop_ms=20, order=_CEPSTRA), T.WaveletEnergies(levels=_SCALES - 1)

    def __call__(self, waveform: Tensor) -> Tensor:
        frames = frames_in(len(waveform))
        # 5 ms more on each side centres the paper's 30 ms frames on the encoder's 20 ms ones.
        clean = pad(self.denoise(T.ZScore()(waveform)), (80, frames * FRAME_SAMPLES - len(waveform) + 80))
        cepstra, speech = self.mfcc(T.PreEmphasis()(clean)).T, torch.stack([detect(clean) for detect in self.speech], 1)
        # Higher cepstra are smaller, and without this weight the first would decide every distance.
        parts = [speech, cepstra * torch.arange(1, _CEPSTRA + 1).sqrt(), normalize(self.wavelet(clean).T.sqrt(), dim=1)]
        return torch.cat([*parts, self.embed(waveform).cpu()] if self.embed else parts, 1)

    def rows(self, blocks: Iterable[Tensor]) -> Iterator[Tensor]:
        """In half precision, as they are cached, so that a cache changes no result. The power is a logarithm."""
        for samples, values in on_grid(blocks, self):
            power = (samples.var(1, keepdim=True) + 1e-20).log()
            yield torch.cat([power, values], 1).half()


def numbered(blocks: Iterable[Tensor]) -> Iterator[Tensor]:
    """Each row with its frame's number in front, which is the time map once silent rows are dropped."""
    offset = 0
    for rows in blocks:
        yield torch.cat([torch.arange(offset, offset + len(rows))[:, None], rows.float()], 1)
        offset += len(rows)


def without_silence(rows: Tensor, cue: str | None) -> Tensor:
    return rows if cue is None else rows[Features.of(rows).speech[:, ("pitch", "centroid").index(cue)] > 0]
