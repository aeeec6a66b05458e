"""The transcripts that a pseudo-word recogniser and its language model learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from disfl_plugin.corpus.item import Item
from disfl_plugin.events import Event
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, Inventory
from disfl_plugin.lexicon.rewrite import tagged_tokens, with_marks_of
from disfl_plugin.recognisers.training.model import TrainableCTC
from disfl_plugin.storage.cache import cached_file, load_cached

SAME_SENTENCE = 0.7  # share of words in common, from which two sentences count as one
SHORTEST_QUOTE = 2  # words; a test sentence of one word is only vocabulary


def without_pseudo_words(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if not PSEUDO_WORD.fullmatch(token)]


@dataclass
class Sentence:
    """``written`` is the transcript's own words and pseudo-words; ``tagged`` adds lengthenings and pauses."""

    item: Item
    fold: int
    duration_s: float
    inputs: Path
    events: Sequence[Event]
    written: list[str]
    tagged: list[str]

    @classmethod
    def of(
        cls,
        item: Item,
        fold: int,
        duration_s: float,
        inputs: Path,
        events: Sequence[Event],
        inventory: Inventory,
        marks: str | None,
    ) -> "Sentence":
        """``marks`` names a column that has the noise marks, if the transcript does not."""
        transcript = with_marks_of(item.transcript or "", item.row.get(marks or "", ""))
        written = tagged_tokens(transcript, inventory)
        return cls(item, fold, duration_s, inputs, events, written, written)

    def tokens(self, pseudo: bool) -> list[str]:
        return self.tagged if pseudo else without_pseudo_words(self.written)

    def has(self, *kinds: str) -> bool:
        return any(token.startswith(kinds) for token in self.written)

    @torch.no_grad()
    def log_probs(self, model: TrainableCTC) -> torch.Tensor:
        frames: torch.Tensor = model([load_cached(self.inputs)])[0]
        return frames.cpu()

    def stock_log_probs(self, stock: TrainableCTC, cache: Path) -> torch.Tensor:
        """Those of the model before any training, which are kept on disk."""
        return load_cached(cached_file(cache, self.inputs.name.encode(), lambda: self.log_probs(stock).float()))


def unseen_text(train: Sequence[Sentence], test: Sequence[Sentence]) -> list[Sentence]:
    """Training sentences unlike every test sentence, since speakers of one corpus often say the same thing."""
    similarity = process.cdist(
        [sentence.tokens(False) for sentence in train],
        [sentence.tokens(False) for sentence in test],
        scorer=Levenshtein.normalized_similarity,
    )
    quoted = [f" {' '.join(words)} " for sentence in test if len(words := sentence.tokens(False)) >= SHORTEST_QUOTE]
    unlike = [sentence for sentence, row in zip(train, similarity, strict=True) if row.max() < SAME_SENTENCE]
    return [
        sentence for sentence in unlike if not any(map(f" {' '.join(sentence.tokens(False))} ".__contains__, quoted))
    ]
