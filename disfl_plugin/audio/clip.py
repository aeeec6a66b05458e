"""The name of a stretch of audio. This module imports no torch, so that manifests and labels open quickly."""

from dataclasses import dataclass

from disfl_plugin.audio.container import header_if_readable
from disfl_plugin.events import SAMPLE_RATE


@dataclass(frozen=True)
class Clip:
    """Part of a file, as a manifest names it.

    Args:
        path: The audio file.
        start_s: Seconds from the file's start.
        end_s: Seconds from the file's start. None is the file's end.
        channel: Counted from 0. Without one, the channels are mixed.

    Example:
        >>> Clip("call.sph", start_s=1.0, end_s=3.0, channel=1).end_s
        3.0
    """

    path: str
    start_s: float = 0.0
    end_s: float | None = None
    channel: int | None = None

    @classmethod
    def in_samples(cls, path: str, start: int, stop: int) -> "Clip":
        """SpeechBrain's way: samples at the file's own rate, to the end if ``stop`` equals ``start``."""
        rate = sample_rate_of(path)
        return cls(path, start / rate, stop / rate if stop > start else None)

    @property
    def is_whole(self) -> bool:
        """Whether it runs from the file's start to its end."""
        return not self.start_s and self.end_s is None


def sample_rate_of(path: str) -> int:
    """The rate at which a manifest counts this file's samples. An unreadable file is reported when it is read."""
    header = header_if_readable(path)
    return header.sample_rate if header else SAMPLE_RATE
