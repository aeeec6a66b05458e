"""Masking fillers out of a CTC model's frames."""

from collections.abc import Sequence

from torch import Tensor

from disfl_plugin.events import Span, Word, overlap, subtract_spans, to_samples
from disfl_plugin.filtering.filter import meaningful_spans
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import filler_sounds
from disfl_plugin.recognisers.ctc import Vocabulary, greedy_words

# Not minus infinity, which turns to NaN in beam searchers' arithmetic.
_IMPOSSIBLE = -1e4
_SLACK_S = 0.06  # by which a CTC letter may miss its sound, in frames of 20 ms
_FINE_FRAME_S = 0.02
_STRAY_FRAMES = 2  # by which a model with longer frames may say a word before or after its sound


def mask_frames(
    log_probs: Tensor, spans: Sequence[Span], vocabulary: Vocabulary, frame_s: float, language: str | None = None
) -> Tensor:
    """Make a CTC model say blank during each filled pause, with one word boundary in each.

    Args:
        log_probs: ``(frames, units)``.
        spans: The start and end of each filled pause, in seconds.
        vocabulary: The model's units.
        frame_s: The seconds from one frame to the next.
        language: For the spellings of fillers, and of sounds with a meaning such as "uh-huh".

    Returns:
        A copy of ``log_probs``. A word goes whole or not at all, and stays if its sound may lie outside the pause.
    """
    words = greedy_words(log_probs, vocabulary, frame_s)
    meaningful = meaningful_spans(words, language)
    sounds = filler_sounds([word.word for word in words], load_inventory(language or "en"))
    stray_s = _STRAY_FRAMES * max(0.0, frame_s - _FINE_FRAME_S)
    gone = [
        word.span
        for word, sound in zip(words, sounds, strict=True)
        if word.span not in meaningful and any(_is_inside(word, span, stray_s, bool(sound)) for span in spans)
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


def _is_inside(word: Word, pause: Span, stray_s: float, is_spelt_as_filler: bool) -> bool:
    """The less sure a word's time is, the further a filler may lie from the pause, and the deeper any other must."""
    margin_s = stray_s if is_spelt_as_filler else -stray_s
    start = pause[0] - margin_s
    end = pause[1] + margin_s
    return bool(overlap(word.span, (start, end))) and start - _SLACK_S <= word.start and word.end <= end + _SLACK_S
