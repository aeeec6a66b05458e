"""CTC frames: reading words and their times from them, and masking fillers out of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from disfl_plugin.errors import DisflError
from disfl_plugin.events import Span, Word, overlap, subtract_spans, to_samples
from disfl_plugin.filtering.filter import meaningful_spans
from disfl_plugin.lexicon.inventory import PSEUDO_WORD

_SPACES = str.maketrans({"\u2581": " ", "|": " "})  # SentencePiece's and wav2vec2's word boundaries
_SILENT = {"<s>", "</s>", "<pad>", "[PAD]", "<bos>", "<eos>"}
# Not minus infinity, which turns to NaN in beam searchers' arithmetic.
_IMPOSSIBLE = -1e4
_SLACK_S = 0.06  # by which a CTC letter may miss its sound


@dataclass(frozen=True)
class Vocabulary:
    """Each output unit's text, with a space for a word boundary."""

    tokens: tuple[str, ...]
    blank: int

    @classmethod
    def of(cls, tokenizer: Any, blank: int) -> "Vocabulary":
        """From a list of units, a ``CTCTextEncoder``, or a SentencePiece or Hugging Face tokenizer."""
        tokenizer = getattr(tokenizer, "sp", tokenizer)
        if hasattr(tokenizer, "id_to_piece"):
            units = [tokenizer.id_to_piece(index) for index in range(tokenizer.vocab_size())]
        elif hasattr(tokenizer, "ind2lab"):
            units = [tokenizer.ind2lab[index] for index in range(len(tokenizer.ind2lab))]
        elif hasattr(tokenizer, "convert_ids_to_tokens"):
            units = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        elif isinstance(tokenizer, list | tuple):
            units = list(tokenizer)
        else:
            raise DisflError(f"cannot read the units of a {type(tokenizer).__name__}: pass them as a list")
        texts = ["" if unit in _SILENT else unit.translate(_SPACES) for unit in units]
        return cls(tuple(f" {text.strip()} " if PSEUDO_WORD.fullmatch(text.strip()) else text for text in texts), blank)

    def text(self, unit: int) -> str:
        return self.tokens[unit] if unit < len(self.tokens) else ""

    @property
    def boundary(self) -> int | None:
        return next((unit for unit, text in enumerate(self.tokens) if text == " " and unit != self.blank), None)


def greedy_words(log_probs: Tensor, vocabulary: Vocabulary, frame_s: float) -> list[Word]:
    """The best path of ``(frames, units)``. A word runs from its first unit's frame to its last's."""
    blank = vocabulary.blank % log_probs.shape[-1]
    units, lengths = torch.unique_consecutive(log_probs.argmax(-1), return_counts=True)
    words: list[Word] = []
    in_word, end = False, 0
    for unit, length in zip(units.tolist(), lengths.tolist(), strict=True):
        start, end = end, end + length
        for index, part in enumerate([] if unit == blank else vocabulary.text(unit).split(" ")):
            in_word = in_word and not index
            if part:
                begun = words.pop() if in_word else Word("", start * frame_s, 0)
                words.append(Word(begun.word + part, begun.start, end * frame_s))
                in_word = True
    return words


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
