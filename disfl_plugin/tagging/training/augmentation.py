"""Other voices, rooms and lines: random changes to a batch of waveforms that keep their labels.

Waveforms are ``(batch, time)`` at 16 kHz, on any device. The randomness is torch's own.
"""

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import interpolate
from torchaudio.functional import add_noise

from disfl_plugin.events import SAMPLE_RATE, to_samples
from disfl_plugin.functional.grid import FRAME_SAMPLES
from disfl_plugin.functional.spectrum import fft_size

SPEEDS = (0.85, 0.9, 0.95, 1.0, 1.0, 1.05, 1.11, 1.18)
_DECAY_S = 0.15, 0.7  # of a room, to -60 dB
_DIRECT_DB = 0, 15  # how far the voice is above its echoes
_SNR_DB = 10, 40
_MICROPHONE_DB = 4  # the standard deviation of its gain at each of a few frequencies
_TELEPHONE_HZ = 250, 3700
# The share of waveforms that get each change.
_ROOMS = 0.25
_NOISES = 0.5
_TELEPHONES = 0.35


def augmented(waveforms: Tensor, frames: int) -> Tensor:
    """The batch played faster or slower, so that it lasts ``frames``, and each waveform through its own channel.

    Another speed also moves pitch and formants, which makes another voice. `at_speed` gives its targets.
    """
    waveforms = irfft(rfft(waveforms), frames * FRAME_SAMPLES)
    waveforms = _sometimes(_ROOMS, reverberant(waveforms), waveforms)
    waveforms = _sometimes(_NOISES, noisy(waveforms, _uniform(*_SNR_DB, waveforms)[:, 0]), waveforms)
    return _through_microphone(waveforms)


def reverberant(waveforms: Tensor) -> Tensor:
    """Each in a room of its own, whose response is decaying noise."""
    times_s = torch.arange(to_samples(_DECAY_S[1]), device=waveforms.device) / SAMPLE_RATE
    decay = 10 ** (-3 * times_s / _uniform(*_DECAY_S, waveforms))
    response = torch.nn.functional.normalize(torch.randn_like(decay) * decay)
    response *= 10 ** (-_uniform(*_DIRECT_DB, waveforms) / 20)
    response[:, 0] = 1
    # torchaudio's fftconvolve does not round the size up, and takes several times as long.
    size = fft_size(waveforms.shape[1] + len(times_s))
    echoing: Tensor = irfft(rfft(waveforms, size) * rfft(response, size), size)
    return echoing[:, : waveforms.shape[1]]


def noisy(waveforms: Tensor, snr_db: Tensor) -> Tensor:
    """With noise of a random colour, from white to brown. ``snr_db`` is ``(batch,)``."""
    white = rfft(torch.randn_like(waveforms))
    slope = (_frequencies(waveforms) + 100) ** -_uniform(0, 1, waveforms)
    mixed: Tensor = add_noise(waveforms + 1e-9, irfft(white * slope, waveforms.shape[1]), snr_db)
    return mixed


def _through_microphone(waveforms: Tensor) -> Tensor:
    """A random smooth response, and now and then only the telephone band."""
    hertz = _frequencies(waveforms)
    knots_db = _MICROPHONE_DB * torch.randn(len(waveforms), 1, 10, device=waveforms.device)
    response = 10 ** (interpolate(knots_db, len(hertz), mode="linear")[:, 0] / 20)
    low, high = _TELEPHONE_HZ
    band = torch.sigmoid((hertz - low) / 40) * torch.sigmoid((high - hertz) / 50)
    filtered: Tensor = irfft(rfft(waveforms) * _sometimes(_TELEPHONES, response * band, response), waveforms.shape[1])
    return filtered


def _frequencies(waveforms: Tensor) -> Tensor:
    hertz: Tensor = torch.fft.rfftfreq(waveforms.shape[1], 1 / SAMPLE_RATE, device=waveforms.device)
    return hertz


def _uniform(low: float, high: float, batch: Tensor) -> Tensor:
    """``(batch, 1)``."""
    return low + (high - low) * torch.rand(len(batch), 1, device=batch.device)


def _sometimes(share: float, changed: Tensor, unchanged: Tensor) -> Tensor:
    return torch.where(_uniform(0, 1, changed) < share, changed, unchanged)
