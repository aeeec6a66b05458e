"""Small operations on 16 kHz samples, from which the augmentation builds new sounds."""

import io

import av
import numpy as np
import soxr
import torch
from scipy.signal import get_window

from disfl_plugin.audio.writing import Encoding, encode
from disfl_plugin.events import SAMPLE_RATE, to_samples


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.square(samples).sum() / max(len(samples), 1))) + 1e-7


def faded(samples: np.ndarray, in_s: float, out_s: float) -> np.ndarray:
    steps = np.arange(1, len(samples) + 1, dtype=np.float32) / SAMPLE_RATE
    return samples * np.minimum(1, np.minimum(steps / max(in_s, 1e-6), steps[::-1] / max(out_s, 1e-6)))


def sped_up(samples: np.ndarray, factor: float) -> np.ndarray:
    """Played faster, so higher too: another voice."""
    return np.asarray(soxr.resample(samples, SAMPLE_RATE * factor, SAMPLE_RATE, "MQ"))


def stretched(samples: np.ndarray, duration_s: float, rng: np.random.Generator) -> np.ndarray:
    """The same pitch at another length, by waveform-similarity overlap-add."""
    hop, reach, size = 200, 140, to_samples(duration_s)
    source = np.pad(samples, (0, max(0, 3 * hop + 2 * reach - len(samples))), "wrap")
    window = get_window("hann", 2 * hop).astype(np.float32)
    last_start = len(source) - 3 * hop
    output = np.zeros(size + 2 * hop, np.float32)
    output[:hop] = source[:hop] * window[hop:]
    start = 0
    for position in range(0, size, hop):
        output[position : position + 2 * hop] += source[start : start + 2 * hop] * window
        # Wandering a little keeps a long hold from buzzing at the hop rate.
        aim = (position + hop) / size * last_start + rng.normal(0, 60)
        low = int(np.clip(aim - reach, 0, last_start - 2 * reach))
        follows = source[start + hop : start + 3 * hop]
        start = low + int(np.correlate(source[low : low + 2 * reach + 2 * hop], follows).argmax())
    return output[:size]


def whispered(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise with the same spectrum."""
    spectrum = np.fft.rfft(samples)
    return np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(len(spectrum))), len(samples)).astype(np.float32)


def through_mp3(samples: np.ndarray, bit_rate: int) -> np.ndarray:
    file = io.BytesIO()
    encoding = Encoding("libmp3lame", SAMPLE_RATE, "mono", bit_rate=bit_rate)
    encode([torch.from_numpy(samples[None])], file, encoding, "mp3")
    file.seek(0)
    with av.open(file, "r") as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
