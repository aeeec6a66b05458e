"""Copying a recording through an edit, at its own rate, channels and bit depth."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
import numpy as np
import torch
from torch import Tensor

from disfl_plugin.audio.container import open_audio
from disfl_plugin.audio.decoding import file_blocks
from disfl_plugin.audio.reading import Clip
from disfl_plugin.errors import DisflError

_LOSSY = {".mp3": "libmp3lame", ".m4a": "aac", ".aac": "aac", ".ogg": "libopus", ".opus": "libopus"}
_LOSSLESS = (".wav", ".aif", ".aiff", ".flac")
_CONTAINERS = {".aif": "aiff", ".m4a": "ipod", ".aac": "adts"}  # where FFmpeg's name is not the ending
_BIT_RATE = 96_000  # for each channel


@dataclass(frozen=True)
class Encoding:
    codec: str
    sample_rate: int
    layout: str
    sample_format: str | None = None
    bit_rate: int | None = None


def _pcm_depth(source: av.AudioCodecContext) -> str:
    """Such as ``s24`` or ``mulaw``. Lossy audio has no depth, and gets 16 bits."""
    if source.name.startswith("pcm_"):
        return source.name.split("_")[1].removesuffix("le").removesuffix("be")
    return "s24" if not source.codec.lossy and source.format.bits > 16 else "s16"


def encoding_like(clip: Clip, output: str | Path) -> Encoding:
    """What the name ``output`` asks for, as close to the source as that format allows."""
    suffix = Path(output).suffix.lower()
    if suffix not in (*_LOSSY, *_LOSSLESS):
        raise DisflError(f"{output}: the name must end in one of {' '.join([*_LOSSLESS, *_LOSSY])}")
    with open_audio(clip.path) as container:
        source = container.streams.audio[0].codec_context
        depth, channels = _pcm_depth(source), source.layout.nb_channels
        shape = source.sample_rate, f"{channels}c" if "channels" in source.layout.name else source.layout.name
    if clip.channel is not None:
        channels, shape = 1, (shape[0], "mono")
    if suffix == ".mp3" and channels > 2:
        raise DisflError(f"{output}: MP3 holds two channels, and there are {channels}; use .flac or .m4a, or --channel")
    if suffix in _LOSSY:
        return Encoding(_LOSSY[suffix], *shape, bit_rate=min(_BIT_RATE, 4 * shape[0]) * channels)
    if suffix == ".flac":
        return Encoding("flac", *shape, "s32" if depth in ("s24", "s32", "f32", "f64") else "s16")
    if depth in ("u8", "s8"):
        return Encoding("pcm_u8" if suffix == ".wav" else "pcm_s8", *shape)
    return Encoding(f"pcm_{depth}" + ("" if depth.endswith("law") else "le" if suffix == ".wav" else "be"), *shape)


def encode(
    blocks: Iterable[Tensor], file: str | IO[bytes], encoding: Encoding, container_format: str | None = None
) -> None:
    """``blocks`` are ``(channels, time)``. A codec that lacks their rate gets the next one up."""
    rates = sorted(av.Codec(encoding.codec, "w").audio_rates or [encoding.sample_rate])
    rate = next((rate for rate in rates if rate >= encoding.sample_rate), rates[-1])
    options = {"rf64": "auto"} if container_format == "wav" else {}  # past 4 GB
    with av.open(file, "w", container_format, container_options=options) as container:
        stream = container.add_stream(encoding.codec, rate, layout=encoding.layout)
        assert isinstance(stream, av.AudioStream)
        if encoding.sample_format:
            stream.format = av.AudioFormat(encoding.sample_format)
        if encoding.bit_rate:
            stream.bit_rate = encoding.bit_rate
        container.start_encoding()
        position = 0
        for block in blocks:
            if block.shape[-1]:
                interleaved = np.ascontiguousarray(block.T.double().numpy()).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(interleaved, "dbl", encoding.layout)
                frame.sample_rate = encoding.sample_rate
                # With times, the container records the codec's delay, and players skip it.
                frame.pts, frame.time_base = position, Fraction(1, encoding.sample_rate)
                position += frame.samples
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def write_edited(
    source: Clip, output: str | Path, file: IO[bytes], edit: Callable[[Iterator[Tensor], int], Iterable[Tensor]]
) -> None:
    """Write to ``file`` in the format that the name ``output`` asks for.

    ``edit`` takes the blocks and their rate. They are doubles, which hold any PCM sample exactly.
    """
    encoding = encoding_like(source, output)
    blocks = (torch.from_numpy(block) for block, _ in file_blocks(source.path, np.float64, source.channel))
    suffix = Path(output).suffix.lower()
    try:
        encode(edit(blocks, encoding.sample_rate), file, encoding, _CONTAINERS.get(suffix, suffix[1:]))
    except (av.FFmpegError, OSError) as error:
        raise DisflError(f"{output}: could not be written ({error.strerror})") from error
