"""Opening an audio file, and what its header says."""

import os
import re
import shlex
import stat
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av

from disfl_plugin.audio import mp3
from disfl_plugin.errors import AudioError
from disfl_plugin.storage.limits import LONGEST_HOURS, MOST_CHANNELS, SAMPLE_RATES

_WAV_SLACK = 1024  # bytes: some writers count the header in
_SPHERE_HEADER_BYTES = 4096
# FFmpeg unpacks shorten only where it holds PCM. Fisher and CallHome have µ-law in it.
_PACKED_SPHERE = re.compile(
    rb"NIST_1A\n.*?\nsample_coding -s\d+ (?!pcm,embedded-shorten)([\w-]+,embedded-[\w.-]+)", re.S
)


@dataclass(frozen=True)
class Header:
    """``duration_s`` may be an estimate: good for a progress bar, not for results."""

    sample_rate: int
    channels: int
    duration_s: float | None


def read_header(path: str) -> Header:
    """Raises `AudioError` for a file that does not open as audio, or is past a limit."""
    status = file_status(path)
    return _header(path, status.st_ino, status.st_size, status.st_mtime_ns)


def header_if_readable(path: str) -> Header | None:
    """For callers that leave it to the reading of the audio to report a bad file."""
    try:
        return read_header(path)
    except AudioError:
        return None


@lru_cache(4096)
def _header(path: str, *_version: int) -> Header:
    with open_audio(path) as container:
        return _header_of(container)


def _header_of(container: av.container.InputContainer) -> Header:
    stream = container.streams.audio[0]
    duration_s = None if container.duration is None else container.duration / av.time_base
    return Header(stream.sample_rate, stream.layout.nb_channels, duration_s)


def file_status(path: str) -> os.stat_result:
    try:
        status = Path(path).stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise AudioError(f"{path}: no such file") from error
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    if not stat.S_ISREG(status.st_mode):
        raise AudioError(f"{path}: not a regular file")
    return status


def open_audio(path: str) -> av.container.InputContainer:
    if not (size := file_status(path).st_size):
        raise AudioError(f"{path}: the file is empty")
    try:
        _check_sphere(path)
        # FFmpeg would take a name with a colon, or an entry of a playlist, for a network address.
        options = {"protocol_whitelist": "file"} | (_wav_options(size) if _check_wav(path) else {})
        container = av.open(f"file:{path}", container_options=options, metadata_errors="ignore")
        if container.format.name == "mp3" and (hidden := mp3.layout_of(path).hidden):
            container.close()
            container = av.open(mp3.WithoutTags(path, hidden), "r", "mp3", metadata_errors="ignore")
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise AudioError(f"{path}: not an audio file, or one whose header is damaged or cut off") from error
    if cause := _fault(container):
        container.close()
        raise AudioError(f"{path}: {cause}")
    return container


def _check_sphere(path: str) -> None:
    with Path(path).open("rb") as file:
        packed = _PACKED_SPHERE.match(file.read(_SPHERE_HEADER_BYTES))
    if not packed:
        return
    coding = packed[1].decode()
    if "shorten" in coding:
        command = shlex.join(["sph2pipe", "-f", "wav", "-p", path, str(Path(path).with_suffix(".pcm.wav"))])
    else:
        command = shlex.join(["w_decode", "-o", "pcm", path, str(Path(path).with_suffix(".pcm.sph"))])
    raise AudioError(f"{path}: FFmpeg cannot unpack SPHERE audio in {coding}. To convert it: {command}")


def _wav_options(size: int) -> dict[str, str]:
    """To open a WAV file, FFmpeg searches packets for other formats. One will do, and a short file a small one."""
    return {"max_probe_packets": "1", "max_size": str(min(max(size // 8, 4096), 32768))}


def _fault(container: av.container.InputContainer) -> str | None:
    if not container.streams.audio:
        return "not an audio file (it has no audio track)"
    if container.streams.audio[0].codec_context is None:
        return "its audio is in an encoding that FFmpeg cannot read"
    header = _header_of(container)
    if not header.sample_rate or not header.channels:
        return "not an audio file, or one whose header is damaged or cut off"
    if header.channels > MOST_CHANNELS:
        return f"it has {header.channels} channels, and the limit is {MOST_CHANNELS}"
    if header.sample_rate not in SAMPLE_RATES:
        return f"its sample rate is {header.sample_rate} Hz, outside {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]}"
    if (hours := (header.duration_s or 0) / 3600) > LONGEST_HOURS:
        return f"its header gives it {hours:.0f} hours, and the limit is {LONGEST_HOURS}"
    return None


def _check_wav(path: str) -> bool:
    """Whether it is a WAV file. FFmpeg passes over a wrong length in one, so that lost speech would go unnoticed."""
    with Path(path).open("rb") as file:
        if (start := file.read(12))[:4] != b"RIFF" or start[8:] != b"WAVE":
            return False
        for _ in range(64):
            chunk = file.read(8)
            stated = int.from_bytes(chunk[4:], "little")
            if chunk[:4] == b"data":
                break
            file.seek(stated + stated % 2, os.SEEK_CUR)
        else:
            return True
        held = os.fstat(file.fileno()).st_size - file.tell()
        file.seek(stated + stated % 2, os.SEEK_CUR)
        tags_follow = file.read(3).isalnum()
    # A program that writes to a pipe cannot go back to fill the length in.
    if stated in (0, 0xFFFFFFFF) or 0x7FFF0000 <= stated <= 0x80000000:
        return True
    if stated > held + _WAV_SLACK:
        raise truncated(path, f"{stated} bytes of audio", f"{held}")
    if held > 1.1 * stated + 4 * _WAV_SLACK and not tags_follow:
        raise AudioError(
            f"{path}: its header gives it {stated} bytes of audio, but it holds {held}. "
            "To mend it: ffmpeg -ignore_length 1 -i FILE new.wav"
        )
    return True


def truncated(path: str, stated: str, held: str) -> AudioError:
    return AudioError(
        f"{path}: the file is truncated or damaged: its header gives it {stated}, but it holds {held}. "
        "Copy it again, or keep what is there: ffmpeg -i FILE new.wav"
    )
