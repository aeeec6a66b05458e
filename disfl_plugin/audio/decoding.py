"""A file's samples at their own rate, each at the time at which a player would play it."""

import logging
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import cast

import av
import numpy as np

from disfl_plugin.audio import mp3
from disfl_plugin.audio.container import open_audio, truncated
from disfl_plugin.errors import AudioError
from disfl_plugin.storage.limits import LONGEST_HOURS

logger = logging.getLogger(__name__)

BLOCK = 1 << 16
_GAPS_S = 0.1, 600.0  # time stamps that jump by less only jitter; by more, a clock was reset
_SHORT_BY_S = 0.25  # codecs' padding counts in some headers
_STATES_ITS_LENGTH = ("flac", "mov", "aiff", "nistsphere", "caf", "matroska")
# For each of FFmpeg's sample formats: its type, its silence and its full scale.
_SAMPLES = {"u8": ("u1", 128, 128), "flt": ("f4", 0, 1), "dbl": ("f8", 0, 1)} | {
    f"s{bits}": (f"i{bits // 8}", 0, 2 ** (bits - 1)) for bits in (16, 32, 64)
}

Container = av.container.InputContainer


def file_blocks(
    path: str, dtype: type[np.floating] = np.float32, channel: int | None = None, from_s: int = 0
) -> Iterator[tuple[np.ndarray, int]]:
    """``(channels, time)`` and their rate, from ``from_s`` on. ``channel`` counts from 0."""
    with open_audio(path) as container:
        stream = container.streams.audio[0]
        if channel is not None and not 0 <= channel < (count := stream.layout.nb_channels):
            raise AudioError(f"{path}: no channel {channel}; it has {count}, and they count from 0")
        # FFmpeg's clock slips at each change of an MP3 file's rate, so such a file is read from its start.
        seek_s = 0 if container.format.name == "mp3" and mp3.layout_of(path).changes_rate else from_s
        position = rate = 0
        try:
            for block, position, rate in _placed_blocks(container, dtype, seek_s):
                if position > LONGEST_HOURS * 3600 * rate:
                    raise AudioError(f"{path}: it is longer than the limit of {LONGEST_HOURS} hours")
                if (wanted := position - from_s * rate) > 0:
                    yield block[slice(None) if channel is None else slice(channel, channel + 1), -wanted:], rate
        except (av.FFmpegError, ValueError) as error:
            raise AudioError(f"{path}: the audio is damaged ({error})") from error
        if not rate and not from_s:
            raise AudioError(f"{path}: the file holds no audio samples")
        if rate and position / rate < (stated_s := _sure_duration(container, path)) - _SHORT_BY_S:
            raise truncated(path, f"{stated_s:.2f} s", f"{position / rate:.2f} s")


def _has_picture(container: Container) -> bool:
    return any(not video.disposition & av.stream.Disposition.attached_pic for video in container.streams.video)


def _sure_duration(container: Container, path: str) -> float:
    """0 where FFmpeg only estimates it, as for an MP3 file without its encoder's header."""
    stream = container.streams.audio[0]
    if container.format.name == "mp3":
        return mp3.layout_of(path).stated_s
    if not container.format.name.startswith(_STATES_ITS_LENGTH):
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if stamp := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):  # Matroska's
        end_s = 3600 * int(stamp[1]) + 60 * int(stamp[2]) + float(stamp[3])
        return end_s - float((stream.start_time or 0) * (stream.time_base or 0))
    alone = len(container.streams) == 1 and container.duration
    return ((container.duration or 0) - (container.start_time or 0)) / av.time_base if alone else 0.0


def _placed_blocks(
    container: Container, dtype: type[np.floating], from_s: int
) -> Iterator[tuple[np.ndarray, int, int]]:
    """Blocks, each with the position of its end and its rate. Silence stands in for what is lost or not yet begun."""
    stream = container.streams.audio[0]
    rate = stream.sample_rate
    layout = stream.layout
    frames = _frames(container)
    if (first := next(frames, None)) is None:
        return
    # A codec may know better than its container. But a joined MP3 file must keep to what `read_header` gave.
    if container.format.name != "mp3":
        rate = first[0].sample_rate
        layout = first[0].layout
    channels = layout.nb_channels
    converter = _Converter(dtype, first[0].format, layout, rate)
    origin_s = first[0].time or 0.0
    if _has_picture(container) and container.start_time is not None:
        origin_s = min(origin_s, container.start_time / av.time_base)
    if from_s > 1 and first[0].pts is not None and stream.time_base:
        # A second early, for a codec whose frames lean on earlier ones.
        container.seek(round((origin_s + from_s - 1) / stream.time_base), stream=stream)
        frames = _frames(container)
        if (first := next(frames, None)) is None:
            return
    first_sample = round(((first[0].time or 0.0) - origin_s) * rate)
    position = min(first_sample, from_s * rate)
    gap = first_sample - position
    expected = float(first_sample)  # where the next frame should begin
    clock_holds = True
    for frame, lost_s in chain([(first[0], 0.0)], frames):
        clock_holds = clock_holds and frame.sample_rate == rate
        late_s = frame.time - origin_s - expected / rate if frame.time is not None and clock_holds else 0.0
        missing_s = late_s if late_s > 0 else lost_s
        if lost_s or _GAPS_S[0] < missing_s < _GAPS_S[1]:
            gap = round(min(missing_s, _GAPS_S[1]) * rate)
            if missing_s > _GAPS_S[0]:
                name = container.name.removeprefix("file:")
                logger.warning("%s: %.2f s are damaged or missing at %.2f s", name, gap / rate, expected / rate)
            expected += gap
        silence = (np.zeros((channels, min(BLOCK, gap - done)), dtype) for done in range(0, gap, BLOCK))
        for block in chain(converter.flush(), silence, converter.add(frame)) if gap else converter.add(frame):
            position += block.shape[1]
            yield block, position, rate
        expected += frame.samples * rate / frame.sample_rate
        gap = 0
    for block in converter.flush():
        position += block.shape[1]
        yield block, position, rate


def _frames(container: Container) -> Iterator[tuple[av.AudioFrame, float]]:
    """Decoded frames, each with the seconds of damaged packets before it. Players skip those too."""
    lost_s = 0.0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            lost_s += float((packet.duration or 0) * (packet.time_base or 0))
            continue
        for frame in frames:
            yield frame, lost_s
            lost_s = 0.0


class _Converter:
    """Frames in any sample format to blocks of floats. Setting up FFmpeg's resampler takes longer than a short clip."""

    def __init__(
        self, dtype: type[np.floating], sample_format: av.AudioFormat, layout: av.AudioLayout, rate: int
    ) -> None:
        self.dtype = dtype
        self.sample_format = sample_format
        self.layout = layout
        self.rate = rate
        self.queue = av.AudioFifo()
        # In files that were joined end to end, each part may have its own rate and channels.
        self.part = (rate, layout)
        self.resampler: av.AudioResampler | None = None

    def add(self, frame: av.AudioFrame) -> Iterator[np.ndarray]:
        part = (frame.sample_rate, frame.layout)
        if part != self.part:
            self._end_part()
            self.part = part
        if part != (self.rate, self.layout):
            self.resampler = self.resampler or av.AudioResampler(self.sample_format, self.layout, self.rate)
        self._enqueue(self.resampler.resample(frame) if self.resampler else [frame])
        return map(self._array, self.queue.read_many(BLOCK))

    def flush(self) -> Iterator[np.ndarray]:
        self._end_part()
        return map(self._array, self.queue.read_many(BLOCK, partial=True))

    def _end_part(self) -> None:
        if self.resampler:
            self._enqueue(self.resampler.resample(None))
            self.resampler = None

    def _enqueue(self, frames: list[av.AudioFrame]) -> None:
        for frame in frames:
            # The queue refuses gaps and mixed clocks.
            frame.pts = None
            frame.time_base = Fraction(1, self.rate)
            self.queue.write(frame)

    def _array(self, block: av.AudioFrame) -> np.ndarray:
        kind, silence, full_scale = _SAMPLES[block.format.packed.name]
        channels = block.layout.nb_channels
        # Not to_ndarray(), which miscounts the planes of eight or more channels.
        if block.format.is_planar:
            planes = [cast(bytes, block.planes[index]) for index in range(channels)]
            samples = np.stack([np.frombuffer(plane, kind, block.samples) for plane in planes])
        else:
            samples = np.frombuffer(cast(bytes, block.planes[0]), (kind, (channels,)), block.samples).T
        return (samples.astype(self.dtype, "C") - silence) / full_scale
