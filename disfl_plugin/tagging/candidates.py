"""Stretches that may be an FP or an ELO, and what is measured on each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from disfl_plugin.events import SAMPLE_RATE, Span
from disfl_plugin.functional.grid import FRAME_RATE, FRAME_SAMPLES
from disfl_plugin.functional.runs import runs
from disfl_plugin.functional.spectrum import band_pass
from disfl_plugin.functional.windows import windows
from disfl_plugin.tagging.network import FILLER, WORD, Evidence
from disfl_plugin.transforms import LME, ZCR

THESIS_FEATURES = {"lme": LME(), "zcr": ZCR()}
EVIDENCE_FEATURES = ("filler", "held", "length")
# On the full band, LM-E and ZCR say more about the microphone than about the sound.
DEFAULT_FEATURES = (*EVIDENCE_FEATURES, "band_lme", "band_zcr")
FEATURES = (*DEFAULT_FEATURES, *THESIS_FEATURES)
_TELEPHONE_BAND_HZ = 300, 3400

_PROPOSE = 0.25  # probability of a filler or a held sound, from which a frame is a candidate
_SHORTEST, LONGEST = 3, 5 * FRAME_RATE  # frames; anything longer is a tone or a note, not speech
_WORD_REACH = FRAME_RATE * 6 // 10
REACH = LONGEST + 2 * _WORD_REACH  # frames to each side of its start that bear on a candidate
_PEAK_FRAMES = 5


@dataclass(frozen=True)
class Candidate:
    """``features`` has some of `FEATURES`, and ``sounds`` holds the probabilities of `SOUNDS`."""

    span: Span
    word_span: Span
    features: dict[str, float]
    sounds: np.ndarray


class Frames:
    """A stretch of rows, whose first row is frame ``offset`` of the recording."""

    def __init__(self, rows: Tensor, offset: int = 0) -> None:
        self.samples, self.offset = rows[:, :FRAME_SAMPLES], offset
        evidence = Evidence.of(rows[:, FRAME_SAMPLES:])
        kinds = evidence.kind.softmax(-1).numpy()
        self.filler, self.word = _smoothed(kinds[:, FILLER]), kinds[:, WORD]
        self.held = _smoothed(evidence.held[:, -1].sigmoid().numpy())
        self.sounds = evidence.sound.softmax(-1).numpy()

    def stretches(self) -> list[tuple[int, int]]:
        """Split where the likelier reading changes, so that "theee uh" is two."""
        audible = (self.samples.amax(1) > self.samples.amin(1)).numpy()
        as_filler = audible & (self.filler > _PROPOSE) & (self.filler >= self.held)
        as_held = audible & (self.held > _PROPOSE) & (self.held > self.filler)
        return sorted(runs(as_filler) + runs(as_held))

    def proposals(self) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self.stretches() if _SHORTEST <= end - start <= LONGEST]

    def word_start(self, start: int) -> int:
        """Where the word began that is being said just before this frame."""
        return start - _leading(self.word[max(0, start - _WORD_REACH) : start][::-1] > 0.5)

    def word_end(self, end: int) -> int:
        return end + _leading(self.word[end : end + _WORD_REACH] > 0.5)

    def measure(self, start: int, end: int, names: Sequence[str]) -> Candidate:
        return Candidate(
            self._seconds(start, end),
            self._seconds(self.word_start(start), self.word_end(end)),
            {name: self._feature(name, start, end) for name in names},
            self.sounds[start:end].mean(0),
        )

    def _feature(self, name: str, start: int, end: int) -> float:
        if name == "length":
            return math.log((end - start) / FRAME_RATE)
        if name in EVIDENCE_FEATURES:
            return _peak_logit(getattr(self, name)[start:end])
        samples = self.samples[start:end].flatten()
        if name not in THESIS_FEATURES:
            samples = band_pass(samples, SAMPLE_RATE, *_TELEPHONE_BAND_HZ)
        return float(THESIS_FEATURES[name.removeprefix("band_")](samples))

    def _seconds(self, start: int, end: int) -> Span:
        return (self.offset + start) / FRAME_RATE, (self.offset + end) / FRAME_RATE


def find_candidates(rows: Iterable[Tensor], features: Sequence[str]) -> Iterator[Candidate]:
    """A candidate belongs to the window that owns its first frame, and lies whole within its context."""
    for window in windows(rows, 10 * REACH, REACH):
        frames = Frames(window.data, window.offset)
        yield from (frames.measure(start, end, features) for start, end in frames.proposals() if start in window.owns)


def _smoothed(probabilities: np.ndarray) -> np.ndarray:
    return np.convolve(
        np.concatenate([probabilities[:1], probabilities, probabilities[-1:]]), np.full(3, 1 / 3), "valid"
    )


def _peak_logit(probabilities: np.ndarray) -> float:
    """Log-odds of the mean of the best 100 ms. A shorter candidate is made up with zeros."""
    mean = min(max(np.sort(probabilities)[-_PEAK_FRAMES:].sum() / _PEAK_FRAMES, 1e-3), 1 - 1e-3)
    return math.log(mean / (1 - mean))


def _leading(flags: np.ndarray) -> int:
    return len(flags) if flags.all() else int(flags.argmin())
