"""CTC frames: reading words and their times from them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from disfl_plugin.errors import DisflError
from disfl_plugin.events import Word
from disfl_plugin.lexicon.inventory import PSEUDO_WORD

_SPACES = str.maketrans({"\u2581": " ", "|": " "})  # SentencePiece's and wav2vec2's word boundaries
_SILENT = {"<s>", "</s>", "<pad>", "[PAD]", "<bos>", "<eos>"}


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
