"""Cutting an aligned recording into utterances, in its pauses."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from disfl_plugin.events import Span, Word

SHORTEST_S = 2.0  # unless a whole turn is shorter
LONGEST_S = 15.0
_LONG_PAUSE_S = 2.0
_MARGIN_S = 0.25
_SENTENCE_END_S = 0.3  # a full stop makes a pause as good a place to cut as one this much longer
_OMITTED_SPEECH_S = 0.4  # less is a stray letter or a breath


@dataclass(frozen=True)
class Utterance:
    """A stretch of one speaker's words. Times are seconds of the whole recording."""

    start: float
    end: float
    speaker: str
    text: str

    @property
    def span(self) -> Span:
        return self.start, self.end


def cut_utterances(words: Sequence[Word], omitted: Sequence[Span], duration_s: float) -> list[Utterance]:
    """Group words into utterances of up to `LONGEST_S`.

    An utterance ends where the speaker changes, at a long pause, and at speech that the text omits.

    Args:
        words: In order. One without text stands for a sound that must not be cut through, such as a filler.
        omitted: The speech that the text omits, in order.
        duration_s: The recording's length.
    """
    breaks = [
        index
        for index, (before, after) in enumerate(pairwise(words), 1)
        if before.speaker != after.speaker
        or after.start - before.end >= _LONG_PAUSE_S
        or sum(end - start for start, end in _between(omitted, before.end, after.start)) >= _OMITTED_SPEECH_S
    ]
    utterances = []
    for run in pairwise([0, *breaks, len(words)] if words else []):
        for first, end in _short_enough(words, *run):
            earliest = (words[first - 1].end + words[first].start) / 2 if first else 0.0
            latest = (words[end - 1].end + words[end].start) / 2 if end < len(words) else duration_s
            start_s = max(earliest, words[first].start - _MARGIN_S)
            end_s = min(latest, words[end - 1].end + _MARGIN_S)
            if text := " ".join(word.word for word in words[first:end] if word.word):
                utterances.append(Utterance(start_s, end_s, words[first].speaker, text))
    return utterances


def _between(spans: Sequence[Span], start_s: float, end_s: float) -> Sequence[Span]:
    return spans[bisect_left(spans, (start_s,)) : bisect_left(spans, (end_s,))]


def _short_enough(words: Sequence[Word], first: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut the run of words from ``first`` to ``end`` at its best pauses, from the left."""
    longest_s = LONGEST_S - 2 * _MARGIN_S
    while end - first > 1 and words[end - 1].end - words[first].start > longest_s:
        last = bisect_left(words, words[first].start + longest_s, first + 1, end - 1, key=lambda word: word.end)
        best = max(range(first + 1, last + 1), key=lambda index: _merit(words, first, index, end))
        yield first, best
        first = best
    yield first, end


def _merit(words: Sequence[Word], first: int, index: int, end: int) -> tuple[bool, float]:
    """How good a cut before ``index`` is: it should leave no scrap, and fall in a long pause."""
    before = words[index - 1]
    shorter_side_s = min(before.end - words[first].start, words[end - 1].end - words[index].start)
    ends_sentence = before.word.endswith((".", "?", "!"))
    return shorter_side_s >= SHORTEST_S, words[index].start - before.end + _SENTENCE_END_S * ends_sentence
