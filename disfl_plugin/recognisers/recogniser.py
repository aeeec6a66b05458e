"""What the filter needs of a recogniser."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.recognisers.ctc import Vocabulary, greedy_words

SHORTEST = SAMPLE_RATE // 5  # convolutional front ends crash on less than their kernel


class Recogniser(ABC):
    """``language`` is the language of the last words it gave, where it knows."""

    language: str | None = None
    module: nn.Module  # what holds its weights

    @abstractmethod
    def words(self, waveform: Tensor) -> list[Word]:
        """The words in up to 30 s of 16 kHz audio, with rough times. The forced aligner gives the exact ones."""


class CTCRecogniser(Recogniser):
    """A recogniser in two steps, between which frames can be masked."""

    vocabulary: Vocabulary

    @abstractmethod
    def log_probs(self, waveform: Tensor) -> Tensor:
        """``(frames, units)`` for at least `SHORTEST` samples."""

    def frames(self, waveform: Tensor) -> tuple[Tensor, float]:
        """The log-probabilities, and the seconds from one frame to the next."""
        waveform = at_least(waveform, SHORTEST)
        log_probs = self.log_probs(waveform)
        return log_probs, len(waveform) / SAMPLE_RATE / len(log_probs)

    def decode(self, log_probs: Tensor, frame_s: float) -> list[Word]:
        return greedy_words(log_probs, self.vocabulary, frame_s)

    def words(self, waveform: Tensor) -> list[Word]:
        return self.decode(*self.frames(waveform))


def spread_evenly(text: str, duration_s: float) -> list[Word]:
    """Rough times for a decoder that gives none: an equal share for each word."""
    tokens = text.split()
    step_s = duration_s / max(len(tokens), 1)
    return [Word(token, index * step_s, (index + 1) * step_s) for index, token in enumerate(tokens)]
