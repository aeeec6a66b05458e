"""Other voices, rooms and lines: changes that keep an utterance's labels."""

import io
from dataclasses import replace

import av
import numpy as np
import soxr
import torch
from scipy.signal import fftconvolve, lfilter
from torchaudio.functional import mu_law_decoding, mu_law_encoding

from disfl_plugin.audio.writing import Encoding, encode
from disfl_plugin.events import SAMPLE_RATE, to_samples
from disfl_plugin.tagging.training.sounds import rms, sped_up
from disfl_plugin.tagging.training.utterance import Piece, Utterance


def other_voice(utterance: Utterance, factor: float) -> Utterance:
    """The utterance played ``factor`` times as fast."""
    samples = sped_up(utterance.samples, factor)
    ends = iter(to_samples(end / factor) for *_, end in utterance.timed_pieces())
    tokens, start = [], 0
    for token in utterance.tokens:
        pieces = []
        for piece in token.pieces:
            end = next(ends)
            pieces.append(Piece(piece.phone, samples[start:end]))
            start = end
        tokens.append(replace(token, pieces=tuple(pieces)))
    return replace(utterance, tokens=tuple(tokens))


def reverberant(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    decay_s = rng.uniform(0.15, 0.7)
    times_s = np.arange(to_samples(decay_s)) / SAMPLE_RATE
    response = rng.normal(size=len(times_s)) * 10 ** (-3 * times_s / decay_s)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fftconvolve(samples, response)[: len(samples)])


def noisy(samples: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """With noise of a random colour, from white to brown, and now and then a hum."""
    noise = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=len(samples)))
    if rng.random() < 0.2:
        phase = 2 * np.pi * rng.uniform(50, 220) * np.arange(len(samples)) / SAMPLE_RATE
        noise += rms(noise) * sum(rng.random() * np.sin(harmonic * phase) for harmonic in range(1, 6))
    return np.asarray(samples + noise * rms(samples) / rms(noise) * 10 ** (-snr_db / 20))


def through_mp3(samples: np.ndarray, bit_rate: int) -> np.ndarray:
    file = io.BytesIO()
    encode(
        [torch.from_numpy(samples[None])], file, Encoding("libmp3lame", SAMPLE_RATE, "mono", bit_rate=bit_rate), "mp3"
    )
    file.seek(0)
    with av.open(file, "r") as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def through_telephone(samples: np.ndarray) -> np.ndarray:
    narrow = torch.from_numpy(soxr.resample(samples.astype(np.float32), SAMPLE_RATE, 8000)).clamp(-1, 1)
    return np.asarray(soxr.resample(mu_law_decoding(mu_law_encoding(narrow, 256), 256).numpy(), 8000, SAMPLE_RATE))


def other_channel(utterance: Utterance, rng: np.random.Generator) -> np.ndarray:
    """The utterance's samples, as many as before, after a random room, noise, codec and bandwidth."""
    clean = utterance.samples
    samples = lfilter([1, rng.uniform(-0.7, 0.7)], [1, -rng.uniform(0, 0.6)], clean)  # the microphone's tilt
    if rng.random() < 0.3:
        samples = reverberant(samples, rng)
    if rng.random() < 0.5:
        samples = noisy(samples, rng.uniform(8, 35), rng)
    samples = samples * rng.uniform(0.2, 0.9) / max(np.abs(samples).max(), 1e-6)
    if rng.random() < 0.15:
        samples = through_mp3(samples, int(rng.choice([16_000, 24_000, 32_000])))
    # Wideband material spliced into a telephone call would give itself away above 4 kHz.
    if utterance.narrowband or rng.random() < 0.2:
        samples = through_telephone(samples)
    return np.pad(samples, (0, max(0, len(clean) - len(samples))))[: len(clean)].astype(np.float32)
