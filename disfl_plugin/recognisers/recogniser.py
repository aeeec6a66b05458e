"""What the filter needs of a recogniser."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn

from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.lexicon.text import normalise
from disfl_plugin.recognisers.ctc import Vocabulary, greedy_words

SHORTEST = SAMPLE_RATE // 5  # convolutional front ends crash on less than their kernel


class Recogniser(ABC):
    """``language`` is the language of the last words it gave, where it knows."""

    language: str | None = None
    module: nn.Module  # what holds its weights

    @abstractmethod
    def words(self, waveform: Tensor) -> list[Word]:
        """The timed words in up to 30 s of 16 kHz audio."""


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


def timed_like(text: str, guide: Sequence[Word], duration_s: float) -> list[Word]:
    """Give ``text`` the times of a CTC decoding of the same audio. Where they differ, share by letters."""
    tokens = text.split()
    keys = ["".join(normalise(token)) for token in tokens]
    edges = [Word("", 0, 0), *guide, Word("", duration_s, duration_s)]
    words: list[Word] = []
    for step in Levenshtein.opcodes(keys, ["".join(normalise(word.word)) for word in guide]):
        own, theirs = tokens[step.src_start : step.src_end], guide[step.dest_start : step.dest_end]
        if len(own) == len(theirs):
            words += [Word(token, *word.span) for token, word in zip(own, theirs, strict=True)]
        elif own:
            start, end = edges[step.dest_start].end, edges[step.dest_end + 1].start
            marks = [start + (end - start) * n / len("".join(own)) for n in accumulate(map(len, own), initial=0)]
            words += [Word(token, *marks[index : index + 2]) for index, token in enumerate(own)]
    return words
