"""Stretches that may be an FP or an ELO, and what is measured on each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from disfl_plugin.events import SAMPLE_RATE, Span
from disfl_plugin.functional.grid import FRAME_RATE
from disfl_plugin.functional.runs import runs
from disfl_plugin.functional.spectrum import band_pass
from disfl_plugin.functional.windows import windows
from disfl_plugin.tagging.frames import Frames
from disfl_plugin.tagging.network import FILLER, WORD
from disfl_plugin.transforms import LME, ZCR

THESIS_FEATURES = {"lme": LME(), "zcr": ZCR()}
# On the full band, LM-E and ZCR say more about the microphone than about the sound.
FEATURES = ("filler", "held", "length", "band_lme", "band_zcr", *THESIS_FEATURES)
_TELEPHONE_BAND_HZ = 300, 3400

_PROPOSE = 0.25  # probability of a filler or a held sound, from which a frame is a candidate
SHORTEST = 3  # frames
LONGEST = 5 * FRAME_RATE  # anything longer is a tone or a note, not speech
PAUSE_FRAMES = 3  # a word that is no further off than this runs on from the candidate
_WORD_REACH = FRAME_RATE * 6 // 10
REACH = LONGEST + 2 * _WORD_REACH  # frames to each side of its start that bear on a candidate
_PEAK_FRAMES = 5


@dataclass(frozen=True)
class Candidate:
    """A stretch that may be an event.

    Attributes:
        span: Its start and end in seconds.
        word_span: The same, widened by the speech that it is part of.
        word_before: Whether a word ends at its start, with no pause between.
        word_after: Whether a word begins at its end, with no pause between.
        features: Some of `FEATURES`, by name.
        sounds: The probabilities of `SOUNDS`.
    """

    span: Span
    word_span: Span
    word_before: bool
    word_after: bool
    features: dict[str, float]
    sounds: np.ndarray


class Proposer:
    """Finds and measures the candidates in some frames, the first of which is frame ``offset`` of the recording."""

    def __init__(self, frames: Frames, offset: int = 0) -> None:
        evidence = frames.evidence
        kinds = evidence.kind.softmax(-1).numpy()
        self.samples = frames.samples
        self.offset = offset
        self.filler = _smoothed(kinds[:, FILLER])
        self.held = _smoothed(evidence.held[:, -1].sigmoid().numpy())
        self.in_word = kinds[:, WORD] > 0.5
        self.sounds = evidence.sound.softmax(-1).numpy()

    def stretches(self) -> list[tuple[int, int]]:
        """Split where the likelier reading changes, so that "theee uh" is two."""
        audible = (self.samples.amax(1) > self.samples.amin(1)).numpy()
        as_filler = audible & (self.filler > _PROPOSE) & (self.filler >= self.held)
        as_held = audible & (self.held > _PROPOSE) & (self.held > self.filler)
        return sorted(runs(as_filler) + runs(as_held))

    def proposals(self) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self.stretches() if SHORTEST <= end - start <= LONGEST]

    def word_start(self, start: int) -> int:
        """Where the word began that is being said just before this frame."""
        return start - _leading(self.in_word[max(0, start - _WORD_REACH) : start][::-1])

    def word_end(self, end: int) -> int:
        return end + _leading(self.in_word[end : end + _WORD_REACH])

    def measure(self, start: int, end: int, names: Sequence[str]) -> Candidate:
        return Candidate(
            span=self._seconds(start, end),
            word_span=self._seconds(self.word_start(start), self.word_end(end)),
            word_before=bool(self.in_word[max(0, start - PAUSE_FRAMES) : start].any()),
            word_after=bool(self.in_word[end : end + PAUSE_FRAMES].any()),
            features={name: self._feature(name, start, end) for name in names},
            sounds=self.sounds[start:end].mean(0),
        )

    def _feature(self, name: str, start: int, end: int) -> float:
        if name == "length":
            return math.log((end - start) / FRAME_RATE)
        if name == "filler":
            return _peak_logit(self.filler[start:end])
        if name == "held":
            return _peak_logit(self.held[start:end])
        samples = self.samples[start:end].flatten()
        if name not in THESIS_FEATURES:
            samples = band_pass(samples, SAMPLE_RATE, *_TELEPHONE_BAND_HZ)
        return float(THESIS_FEATURES[name.removeprefix("band_")](samples))

    def _seconds(self, start: int, end: int) -> Span:
        return (self.offset + start) / FRAME_RATE, (self.offset + end) / FRAME_RATE


def find_candidates(frames: Iterable[Frames], features: Sequence[str]) -> Iterator[Candidate]:
    """A candidate belongs to the window that owns its first frame, and lies whole within its context."""
    for window in windows(frames, 10 * REACH, REACH, Frames.join):
        proposer = Proposer(window.data, window.offset)
        for start, end in proposer.proposals():
            if start in window.owns:
                yield proposer.measure(start, end, features)


def _smoothed(probabilities: np.ndarray) -> np.ndarray:
    padded = np.concatenate([probabilities[:1], probabilities, probabilities[-1:]])
    return np.convolve(padded, np.full(3, 1 / 3), "valid")


def _peak_logit(probabilities: np.ndarray) -> float:
    """Log-odds of the mean of the best 100 ms. A shorter candidate is made up with zeros."""
    mean = min(max(np.sort(probabilities)[-_PEAK_FRAMES:].sum() / _PEAK_FRAMES, 1e-3), 1 - 1e-3)
    return math.log(mean / (1 - mean))


def _leading(flags: np.ndarray) -> int:
    return len(flags) if flags.all() else int(flags.argmin())
