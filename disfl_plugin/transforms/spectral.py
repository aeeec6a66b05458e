"""Transforms of each frame's power spectrum. `SpectralFeatures` computes that spectrum once for several."""

import torch
from torch import Tensor, nn
from torchaudio.functional import create_dct, melscale_fbanks

from disfl_plugin.functional import prediction, spectrum
from disfl_plugin.functional.framing import frame, map_frames
from disfl_plugin.transforms.base import WindowedTransform
from disfl_plugin.transforms.time_domain import PreEmphasis


class SpectralTransform(WindowedTransform):
    """``(..., time)`` to ``(..., features, frames)``, from Hamming frames."""

    def __init__(self, sample_rate: int = 16000, win_ms: float = 20, hop_ms: float = 10) -> None:
        super().__init__(sample_rate, win_ms, hop_ms)
        self.n_fft = spectrum.fft_size(self.win_length + 32)  # room for the lags of a prediction
        self.bins = self.n_fft // 2 + 1

    def from_spectrum(self, power: Tensor) -> Tensor:
        """``(..., bins)`` to ``(..., features)``."""
        raise NotImplementedError

    def compute(self, waveform: Tensor) -> Tensor:
        return map_frames(
            lambda frames: self.from_spectrum(spectrum.power_spectrum(frames, self.window, self.n_fft)),
            frame(waveform, self.win_length, self.hop_length),
        )


class SpectralFeatures(SpectralTransform):
    """The features of several spectral transforms with the same frames, one after another."""

    def __init__(self, *transforms: SpectralTransform) -> None:
        grids = {transform.grid for transform in transforms}
        if len(grids) != 1:
            raise ValueError("the transforms must share one sample_rate, win_ms and hop_ms")
        if any(getattr(transform, "emphasis", None) for transform in transforms):
            raise ValueError("a shared spectrum has one pre-emphasis: apply it first, and use Formants(pre_emphasis=0)")
        super().__init__(*grids.pop())
        self.transforms = nn.ModuleList(transforms)

    def from_spectrum(self, power: Tensor) -> Tensor:
        return torch.cat([transform.from_spectrum(power) for transform in self.transforms], -1)  # type: ignore[operator]


class LogMel(SpectralTransform):
    """The natural log of the power in each mel band."""

    filters: Tensor

    def __init__(
        self,
        sample_rate: int = 16000,
        win_ms: float = 20,
        hop_ms: float = 10,
        n_mels: int = 40,
        low_hz: float = 0,
        high_hz: float | None = None,
    ) -> None:
        super().__init__(sample_rate, win_ms, hop_ms)
        self.constant("filters", melscale_fbanks(self.bins, low_hz, high_hz or sample_rate / 2, n_mels, sample_rate))

    def from_spectrum(self, power: Tensor) -> Tensor:
        return (power @ self.filters.to(power)).add_(1e-16).log_()


class MFCC(SpectralTransform):
    """c1 to c``order``, or from c0 with ``with_c0``. The filters and DCT are torchaudio's."""

    filters: Tensor
    dct: Tensor

    def __init__(
        self,
        sample_rate: int = 16000,
        win_ms: float = 20,
        hop_ms: float = 10,
        order: int = 13,
        n_mels: int = 26,
        with_c0: bool = False,
    ) -> None:
        super().__init__(sample_rate, win_ms, hop_ms)
        if not 0 < order < n_mels:
            raise ValueError(f"order must be from 1 to {n_mels - 1} with {n_mels} mel bands")
        self.constant("filters", melscale_fbanks(self.bins, 0, sample_rate / 2, n_mels, sample_rate))
        self.constant("dct", create_dct(order + 1, n_mels, "ortho")[:, 0 if with_c0 else 1 :])

    def from_spectrum(self, power: Tensor) -> Tensor:
        return spectrum.mel_cepstra(power, self.filters, self.dct)


class LPC(SpectralTransform):
    """Predictor coefficients a1 to a``order``, by the autocorrelation method."""

    basis: Tensor

    def __init__(self, sample_rate: int = 16000, win_ms: float = 20, hop_ms: float = 10, order: int = 10) -> None:
        super().__init__(sample_rate, win_ms, hop_ms)
        if not 0 < order <= 32:
            raise ValueError(f"order must be from 1 to 32, not {order}")
        self.order = order
        self.constant("basis", spectrum.autocorrelation_basis(self.bins, order + 1))

    def predictor(self, power: Tensor) -> Tensor:
        """In double precision: the equations are badly conditioned wherever a band is empty."""
        return prediction.lpc(power[..., : len(self.basis)].double() @ self.basis.to(power.device))

    def from_spectrum(self, power: Tensor) -> Tensor:
        return self.predictor(power).to(power.dtype)


class LPCC(LPC):
    """Cepstra c1 to c``order`` of the LPC model."""

    def from_spectrum(self, power: Tensor) -> Tensor:
        return prediction.lpc_cepstra(self.predictor(power)).to(power.dtype)


class WeightedLPCC(LPCC):
    """LPCC under a band-pass lifter (Fook et al. 2013, eq. 8)."""

    def from_spectrum(self, power: Tensor) -> Tensor:
        return prediction.lifter(super().from_spectrum(power))


class PLP(LPCC):
    """Cepstra c1 to c``order`` of perceptual linear prediction (Hermansky 1990)."""

    filters: Tensor

    def __init__(self, sample_rate: int = 16000, win_ms: float = 20, hop_ms: float = 10, order: int = 10) -> None:
        super().__init__(sample_rate, win_ms, hop_ms, order)
        self.constant("filters", spectrum.plp_filters(self.bins, sample_rate).float())
        if order >= self.filters.shape[1]:
            raise ValueError(f"order must be below the {self.filters.shape[1]} critical bands at {sample_rate} Hz")
        self.constant("basis", spectrum.autocorrelation_basis(self.filters.shape[1], order + 1))

    def from_spectrum(self, power: Tensor) -> Tensor:
        return super().from_spectrum((power @ self.filters.to(power)) ** 0.33)


class Formants(LPC):
    """F1 to F4 and then their bandwidths, in Hz; 0 where a frame has fewer.

    The model covers the spectrum up to ``ceiling_hz`` only, which saves resampling. As in Praat, use 5500
    for women, 5000 for men, and an ``order`` of twice the formants below the ceiling (8 under 4000 Hz).
    ``pre_emphasis`` is Praat's; pass 0 for audio that has had its own.
    """

    def __init__(
        self,
        sample_rate: int = 16000,
        win_ms: float = 20,
        hop_ms: float = 10,
        order: int = 10,
        ceiling_hz: float = 5500,
        pre_emphasis: float = 0.98,
    ) -> None:
        super().__init__(sample_rate, win_ms, hop_ms, order)
        if order < 8:
            raise ValueError("four formants need an order of 8 or more")
        self.emphasis = PreEmphasis(pre_emphasis) if pre_emphasis else None
        top_bin = round(min(ceiling_hz, sample_rate / 2) / sample_rate * self.n_fft)
        self.ceiling_hz = top_bin * sample_rate / self.n_fft
        self.constant("basis", spectrum.autocorrelation_basis(top_bin + 1, order + 1))

    def forward(self, waveform: Tensor, lengths: Tensor | None = None) -> Tensor:
        return super().forward(self.emphasis(waveform) if self.emphasis else waveform, lengths)

    def from_spectrum(self, power: Tensor) -> Tensor:
        return prediction.formants(self.predictor(power).to(power.dtype), self.ceiling_hz)
