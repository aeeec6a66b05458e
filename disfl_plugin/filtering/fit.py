"""Whether a text is what its audio says."""

from collections.abc import Sequence

import numpy as np

from disfl_plugin.events import Span, Word, merge_spans

_LEAST_FIT = 0.5
_FEWEST_WORDS = 12  # the model mishears a shorter stretch of the right text too often for a verdict
_PASSAGE_WORDS = 20
_LEAST_PASSAGE_FIT = 0.45


def fit_of(words: Sequence[Word], scores: Sequence[float]) -> float:
    """How well the sound bears out the words' letters, from 0 to 1. A long word counts for more than a short one."""
    return float(np.average(scores, weights=[len(word.word) for word in words])) if words else 1.0


def is_misfit(words: Sequence[Word], scores: Sequence[float]) -> bool:
    """Whether the text as a whole is some other recording's, or in a language that the model cannot hear."""
    return len(words) >= _FEWEST_WORDS and fit_of(words, scores) < _LEAST_FIT


def doubtful_passages(words: Sequence[Word], scores: Sequence[float]) -> list[Span]:
    """Where a passage of the text is not borne out. A text shorter than a passage is judged whole."""
    size = min(_PASSAGE_WORDS, len(words))
    return merge_spans(
        (words[first].start, words[first + size - 1].end)
        for first in range(len(words) - size + 1)
        if fit_of(words[first : first + size], scores[first : first + size]) < _LEAST_PASSAGE_FIT
    )
