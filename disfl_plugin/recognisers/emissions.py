"""A CTC model's frames on one grid of 20 ms, whatever its own frame rate, with the loudness of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from torch import Tensor

from disfl_plugin.events import SAMPLE_RATE, TimeMap, to_samples

FRAME_RATE = 50
_HOP = SAMPLE_RATE // FRAME_RATE
_QUIET_PERCENTILE = 5
_LOUD_PERCENTILE = 95
_SPEECH_RANGE_DB = 45.0  # from a vowel down to the weakest consonant. A noise gate makes the pauses far quieter still.
_IN_MEMORY_BYTES = 8 << 20


@dataclass(frozen=True)
class Emissions:
    """What the aligner knows of a stretch of audio.

    Attributes:
        log_probs: ``(frames, units)``.
        loudness: ``(frames,)``, from 0 in a pause to about 1 in a vowel.
        first: The number of the first frame in the recording.
    """

    log_probs: np.ndarray
    loudness: np.ndarray
    first: int = 0

    @classmethod
    def of(cls, log_probs: Tensor, frame_s: float, waveform: Tensor, cuts: TimeMap | None = None) -> "Emissions":
        """Put a model's output on the grid.

        Args:
            log_probs: ``(frames, units)`` at the model's own frame rate.
            frame_s: The seconds from one of those frames to the next.
            waveform: The 16 kHz audio.
            cuts: What was cut out of ``waveform`` before the model heard it.
        """
        loudness = _loudness(waveform.numpy())
        times_s = (np.arange(len(loudness)) + 0.5) / FRAME_RATE
        if cuts:
            times_s = np.array([cuts.to_edited(time_s) for time_s in times_s])
        nearest = np.minimum((times_s / frame_s).astype(int), len(log_probs) - 1)
        return cls(log_probs.float().cpu().numpy()[nearest], loudness)

    def __len__(self) -> int:
        return len(self.loudness)


def _loudness(samples: np.ndarray) -> np.ndarray:
    count = max(1, round(len(samples) / _HOP))
    frames = np.pad(samples, (0, _HOP))[: count * _HOP].reshape(count, _HOP)
    level_db = 10 * np.log10(frames.var(-1) + 1e-12)
    quiet_db, loud_db = np.percentile(level_db, [_QUIET_PERCENTILE, _LOUD_PERCENTILE])
    quiet_db = max(quiet_db, loud_db - _SPEECH_RANGE_DB)
    loudness: np.ndarray = (level_db - quiet_db) / max(loud_db - quiet_db, 1.0)
    return loudness.astype(np.float32)


class EmissionStore:
    """A whole recording's emissions, kept in a file so that memory does not grow with its length."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._columns = 0
        self._frames = 0

    def __len__(self) -> int:
        return self._frames

    def append(self, emissions: Emissions, end_s: float) -> None:
        """Add the next chunk. Its last frame is dropped or repeated to end at ``end_s``, so that nothing drifts."""
        count = max(1, to_samples(end_s, FRAME_RATE)) - self._frames
        rows = np.column_stack([emissions.loudness, emissions.log_probs]).astype(np.float32)
        self._file.write(rows[np.minimum(np.arange(count), len(rows) - 1)].tobytes())
        self._columns = rows.shape[1]
        self._frames += count

    def read(self, first: int, end: int) -> Emissions:
        """The frames from ``first`` up to ``end``."""
        row_bytes = self._columns * np.dtype(np.float32).itemsize
        self._file.seek(first * row_bytes)
        rows = np.frombuffer(self._file.read((end - first) * row_bytes), np.float32).reshape(-1, self._columns)
        return Emissions(rows[:, 1:], rows[:, 0], first)


@contextmanager
def emission_store() -> Iterator[EmissionStore]:
    """An empty store, which moves to a temporary file once it is large."""
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        yield EmissionStore(file)
