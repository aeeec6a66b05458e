"""Aligned speech as a list of tokens that own their samples, so that an edit carries its labels along."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from disfl_plugin.encoders.alignment import Phone
from disfl_plugin.events import ELO, FP, SAMPLE_RATE, Event, to_samples
from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.lexicon.text import filler_sounds

ELONGATED_S = 0.3  # a vowel, nasal or liquid this long makes its word an ELO
_AUDIBLE_DB = 28  # below a phone's peak

# The nearest lengthening pseudo-word for each phone that can be held.
SOUND_OF = {
    phone: sound
    for sound, phones in {
        "a": "AA AE AH AW AY",
        "e": "EH ER EY R",
        "i": "IH IY",
        "o": "AO OW OY UH UW",
        "m": "M",
        "n": "N NG",
        "l": "L",
    }.items()
    for phone in phones.split()
}
FILLER_LIKE = frozenset({"AH", "AA", "AE", "EH", "ER", "R", "M"})


class Piece(NamedTuple):
    phone: str
    samples: np.ndarray

    @property
    def duration_s(self) -> float:
        return len(self.samples) / SAMPLE_RATE


@dataclass(frozen=True)
class Token:
    """A word, a filler (it has a ``filler_sound``) or a pause (it has no ``text``)."""

    text: str
    pieces: tuple[Piece, ...]
    filler_sound: str = ""

    @classmethod
    def of(cls, samples: np.ndarray, text: str = "", filler_sound: str = "") -> "Token":
        return cls(text, (Piece("", samples),), filler_sound)

    @property
    def samples(self) -> np.ndarray:
        return np.concatenate([piece.samples for piece in self.pieces])

    @property
    def is_word(self) -> bool:
        return bool(self.text) and not self.filler_sound


@dataclass(frozen=True)
class Utterance:
    """``fold`` is None for speech that is never held out."""

    id: str
    speaker: str
    fold: int | None
    tokens: tuple[Token, ...]

    @property
    def samples(self) -> np.ndarray:
        return np.concatenate([token.samples for token in self.tokens])

    def timed_tokens(self) -> Iterator[tuple[Token, float, float]]:
        edges = accumulate((len(token.samples) / SAMPLE_RATE for token in self.tokens), initial=0.0)
        return ((token, *span) for token, span in zip(self.tokens, pairwise(edges), strict=True))

    def timed_pieces(self) -> Iterator[tuple[Token, Piece, float, float]]:
        position = 0
        for token in self.tokens:
            for piece in token.pieces:
                yield token, piece, position / SAMPLE_RATE, (position + len(piece.samples)) / SAMPLE_RATE
                position += len(piece.samples)

    def events(self) -> list[Event]:
        """The fillers and held sounds that a perfect tagger would find."""
        return [
            Event(start, end, FP if token.filler_sound else ELO, token.filler_sound or SOUND_OF[piece.phone])
            for token, piece, start, end in self.timed_pieces()
            if token.filler_sound or (piece.phone in SOUND_OF and piece.duration_s >= ELONGATED_S)
        ]


def tokenise(
    samples: np.ndarray, words: Sequence[str], phones: Sequence[Phone], inventory: Inventory
) -> tuple[Token, ...]:
    """Share out all of ``samples`` among the aligned words and the pauses between them."""
    sounds = filler_sounds(words, inventory)
    tokens, position = [], 0
    for index, group in groupby(phones, lambda phone: phone.word_index):
        spans = [(phone.name, to_samples(phone.start), to_samples(phone.end)) for phone in group]
        spans[0] = (spans[0][0], _audible(samples, *spans[0][1:])[0], spans[0][2])
        spans[-1] = (*spans[-1][:2], _audible(samples, *spans[-1][1:])[1])
        start, end = spans[0][1], spans[-1][2]
        if start > position:
            tokens.append(Token.of(samples[position:start]))
        if sound := sounds[index]:
            tokens.append(Token.of(samples[start:end], words[index], sound))
        else:
            tokens.append(Token(words[index], tuple(Piece(name, samples[a:b]) for name, a, b in spans)))
        position = end
    if position < len(samples):
        tokens.append(Token.of(samples[position:]))
    return tuple(tokens)


def _audible(samples: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The aligner lets a phone at a word's edge run on into silence, which would pass for a held sound."""
    step = SAMPLE_RATE // 100
    steps = (min(end, len(samples)) - start) // step
    if steps < 15:
        return start, end
    power = samples[start : start + steps * step].reshape(steps, step).var(1)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-_AUDIBLE_DB / 10))
    return start + int(loud[0]) * step, start + (int(loud[-1]) + 1) * step
