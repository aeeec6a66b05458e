"""Reading audio, from a file or from memory, as a stream of 16 kHz mono blocks."""

import os
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import soxr
import torch
from torch import Tensor

from disfl_plugin.audio import decoding
from disfl_plugin.audio.clip import Clip
from disfl_plugin.audio.container import header_if_readable, read_header
from disfl_plugin.errors import AudioError
from disfl_plugin.events import SAMPLE_RATE, to_samples
from disfl_plugin.storage.limits import SAMPLE_RATES

Audio = str | os.PathLike[str] | Clip | Tensor | np.ndarray
Progress = Callable[[float], object]  # called with the seconds of audio just done


def read_blocks(audio: Audio, sample_rate: int = SAMPLE_RATE, progress: Progress | None = None) -> Iterator[Tensor]:
    """Stream ``audio`` at 16 kHz. An array is ``(time,)`` or ``(channels, time)`` at ``sample_rate``."""
    if isinstance(audio, Tensor | np.ndarray):
        blocks = _convert(array_blocks(audio, sample_rate), audio_name(audio))
    else:
        blocks = _trimmed(as_clip(audio))
    for block in blocks:
        yield block
        if progress:
            progress(len(block) / SAMPLE_RATE)


def read_audio(audio: Audio, sample_rate: int = SAMPLE_RATE) -> Tensor:
    """All of ``audio`` as 16 kHz mono: ``(time,)``."""
    return torch.cat([torch.zeros(0), *read_blocks(audio, sample_rate)])


def duration_of(audio: Audio) -> float:
    """Seconds, by decoding it all."""
    return sum(map(len, read_blocks(audio))) / SAMPLE_RATE


def as_clip(file: str | os.PathLike[str] | Clip) -> Clip:
    return file if isinstance(file, Clip) else Clip(os.fspath(file))


def whole_file(file: str | os.PathLike[str] | Clip) -> Clip:
    """For work whose output has the file's own timeline. A `Clip` may pick a channel."""
    clip = as_clip(file)
    if clip.start_s or clip.end_s is not None:
        raise AudioError(f"{clip.path}: give the whole recording here, without a start or an end")
    check_readable(clip)
    return clip


def audio_name(audio: Audio) -> str:
    """What to call it in a message."""
    if isinstance(audio, Tensor | np.ndarray):
        return "the waveform"
    return as_clip(audio).path


def check_readable(clip: Clip) -> None:
    """Raise `AudioError` for a file that does not open as audio, without decoding it."""
    read_header(clip.path)


def stated_duration(clip: Clip) -> float | None:
    """Seconds according to the header: good for a progress bar, not for results."""
    if clip.end_s is not None:
        return clip.end_s - clip.start_s
    try:
        whole_s = read_header(clip.path).duration_s
        return None if whole_s is None else whole_s - clip.start_s
    except AudioError:
        return None


def native_rate(path: str) -> int | None:
    """The file's own sample rate, or None if it cannot be read."""
    header = header_if_readable(path)
    return header.sample_rate if header else None


def array_blocks(audio: Tensor | np.ndarray, sample_rate: int) -> Iterator[tuple[np.ndarray, int]]:
    samples = torch.atleast_2d(torch.as_tensor(audio).detach())
    samples = samples.T if samples.shape[1:] == (1,) and len(samples) > 8 else samples  # as sound cards give mono
    if samples.ndim > 2 or len(samples) > max(samples.shape[1], 8):
        raise AudioError(f"the waveform has shape {tuple(audio.shape)}: pass (time,) or (channels, time)")
    full_scale = 1 if samples.is_floating_point() else torch.iinfo(samples.dtype).max + 1
    for start in range(0, samples.shape[1], decoding.BLOCK):
        yield samples[:, start : start + decoding.BLOCK].cpu().float().numpy() / full_scale, sample_rate


class Converter:
    """Audio at ``sample_rate``, piece by piece, to 16 kHz mono."""

    def __init__(self, sample_rate: int, name: str = "the waveform") -> None:
        if sample_rate not in SAMPLE_RATES:
            raise AudioError(
                f"the sample rate is in Hz, from {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]}, not {sample_rate}"
            )
        self.sample_rate, self.name = sample_rate, name
        self._resampler = None if sample_rate == SAMPLE_RATE else soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1)
        self._covariance: np.ndarray | float = 0.0

    def add(self, channels: np.ndarray) -> Tensor:
        if not np.isfinite(channels).all():
            raise AudioError(f"{self.name}: the audio holds NaN or infinite samples")
        mono = channels[0]
        if len(channels) > 1:
            # A channel wired in reverse would cancel the others in a plain mean.
            centred = channels - channels.mean(1, keepdims=True)
            covariance = self._covariance = self._covariance + centred @ centred.T
            opposed = covariance[0] < -0.5 * np.sqrt(covariance[0, 0] * covariance.diagonal())
            mono = np.where(opposed[:, None], -channels, channels).mean(0)
        return torch.from_numpy(self._resampler.resample_chunk(np.ascontiguousarray(mono)) if self._resampler else mono)

    def finish(self) -> Tensor:
        rest = np.zeros(0, np.float32)
        return torch.from_numpy(self._resampler.resample_chunk(rest, last=True) if self._resampler else rest)


def _convert(blocks: Iterable[tuple[np.ndarray, int]], name: str) -> Iterator[Tensor]:
    converter = None
    for channels, rate in blocks:
        converter = converter or Converter(rate, name)
        yield converter.add(channels)
    if converter and len(rest := converter.finish()):
        yield rest


def _trimmed(clip: Clip) -> Iterator[Tensor]:
    # From a whole second, where the samples of every rate fall together, and early enough for the resampler.
    from_s = max(0, int(clip.start_s) - 1)
    position, start = to_samples(from_s), to_samples(clip.start_s)
    end = None if clip.end_s is None else to_samples(clip.end_s)
    for block in _convert(decoding.file_blocks(clip.path, channel=clip.channel, from_s=from_s), clip.path):
        if position + len(block) > start:
            yield block[max(0, start - position) : None if end is None else end - position]
        position += len(block)
        if end is not None and position >= end:
            return
    if (start and position <= start) or (end or 0) > position + SAMPLE_RATE:
        raise AudioError(
            f"{clip.path}: it ends at {duration_of(clip.path):.2f} s, before the span does; check its unit"
        )
