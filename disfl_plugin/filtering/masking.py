"""Masking fillers out of a CTC model's frames."""

from collections.abc import Sequence

from torch import Tensor

from disfl_plugin.events import Span, overlap, subtract_spans, to_samples
from disfl_plugin.filtering.filter import meaningful_spans
from disfl_plugin.recognisers.ctc import Vocabulary, greedy_words

# Not minus infinity, which turns to NaN in beam searchers' arithmetic.
_IMPOSSIBLE = -1e4
_SLACK_S = 0.06  # by which a CTC letter may miss its sound


def mask_frames(
    log_probs: Tensor, spans: Sequence[Span], vocabulary: Vocabulary, frame_s: float, language: str | None = None
) -> Tensor:
    """A copy of ``(frames, units)`` that says blank during ``spans``, with one word boundary in each.

    A word goes whole or not at all: it stays if it reaches clearly outside them, or is a sound with a meaning.
    """
    words = greedy_words(log_probs, vocabulary, frame_s)
    meaningful = meaningful_spans(words, language)
    gone = [
        word.span
        for word in words
        if word.span not in meaningful
        and any(
            overlap(word.span, span) and span[0] - _SLACK_S <= word.start and word.end <= span[1] + _SLACK_S
            for span in spans
        )
    ]
    masked = log_probs.clone()
    for span in subtract_spans([*spans, *gone], [word.span for word in words if word.span not in gone]):
        frames = masked[max(0, to_samples(span[0], 1 / frame_s)) : max(0, to_samples(span[1], 1 / frame_s))]
        frames[:] = _IMPOSSIBLE
        frames[:, vocabulary.blank] = 0
        if vocabulary.boundary is not None and len(frames):
            frames[len(frames) // 2] = _IMPOSSIBLE
            frames[len(frames) // 2, vocabulary.boundary] = 0
    return masked
