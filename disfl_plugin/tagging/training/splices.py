"""More fillers, ELOs and hard negatives, made by editing aligned speech."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from disfl_plugin.events import SAMPLE_RATE, to_samples
from disfl_plugin.tagging.training.sounds import faded, rms, sped_up, stretched, whispered
from disfl_plugin.tagging.training.utterance import ELONGATED_S, FILLER_LIKE, SOUND_OF, Piece, Token, Utterance

T = TypeVar("T")
Rng = np.random.Generator

LOOK_ALIKES = frozenset({"a", "i", "i'm", "oh", "the", "are", "or", "our", "on", "of", "and", "am", "an", "well"})
_FILLER_VOWELS = {"AH": "a", "AA": "a", "EH": "e", "ER": "e"}


def _pick(options: Sequence[T], rng: Rng) -> T:
    return options[int(rng.integers(len(options)))]


class Splicer:
    """Edits utterances at word boundaries. ``rates`` gives each kind of edit's mean count per utterance.

    Material comes from the utterance's own fold, or from speech that is never held out, so nothing
    of a held-out speaker reaches training. Words are spliced just as fillers are: a seam is no clue.
    """

    def __init__(self, corpus: Sequence[Utterance], clips: Sequence[Token], rates: Mapping[str, float]) -> None:
        self.rates = rates
        self.fillers: dict[int | None, list[Token]] = defaultdict(list)
        self.words: dict[int | None, list[Token]] = defaultdict(list)
        self.pieces: dict[str, list[Piece]] = defaultdict(list)
        self.clip_fillers = [clip for clip in clips if clip.filler_sound]
        self.clip_words = [clip for clip in clips if clip.is_word]
        for utterance in corpus:
            for token in utterance.tokens:
                if token.filler_sound and token.pieces[0].duration_s >= 0.2:
                    self.fillers[utterance.fold].append(token)
                elif token.is_word and len(token.samples) >= to_samples(0.1) and len(token.pieces) <= 3:
                    self.words[utterance.fold] += [token] * (4 if token.text in LOOK_ALIKES else 1)
                self.pieces[utterance.speaker] += [piece for piece in token.pieces if piece.duration_s >= 0.07]
        self.makers: dict[str, Callable[[Utterance, Rng], Token | None]] = {
            "real_filler": lambda utterance, rng: self._borrowed(self.fillers[utterance.fold], rng),
            "clip_filler": lambda _, rng: self._borrowed(self.clip_fillers, rng),
            "held_filler": self._held_filler,
            "real_word": lambda utterance, rng: self._borrowed(self.words[utterance.fold], rng),
            "clip_word": lambda _, rng: self._borrowed(self.clip_words, rng),
            "meaningful": self._meaningful,
        }

    def __call__(self, utterance: Utterance, rng: Rng) -> Utterance:
        tokens = list(utterance.tokens)
        level = rms(np.concatenate([token.samples for token in tokens if token.text]))
        room = room_tone(utterance)
        for _ in range(rng.poisson(self.rates.get("elongation", 0))):
            _elongate(tokens, room, rng)
        for name, make in self.makers.items():
            for _ in range(rng.poisson(self.rates.get(name, 0))):
                if token := make(utterance, rng):
                    _insert(tokens, token, level, room, rng)
        return replace(utterance, tokens=tuple(tokens))

    def _borrowed(self, tokens: Sequence[Token], rng: Rng) -> Token | None:
        if not tokens:
            return None
        token = _pick(tokens, rng)
        if token.filler_sound and (len(token.samples) > to_samples(0.7) or rng.random() < 0.5):
            # Short fillers are the ones that get missed, and the corpus has few.
            shorter = min(token.pieces[0].duration_s, rng.uniform(0.12, 0.5))
            return Token.of(stretched(token.samples, shorter, rng), token.text, token.filler_sound)
        return token

    def _held(self, speaker: str, phones: Sequence[str], duration_s: float, rng: Rng) -> Piece | None:
        """The steady middle of one of the speaker's own phones, held: flat in pitch and in timbre."""
        options = [piece for piece in self.pieces[speaker] if piece.phone in phones]
        if not options:
            return None
        phone, samples = _pick(options, rng)
        middle = len(samples) // 2
        held = stretched(samples[middle - 480 : middle + 480], duration_s, rng)
        return Piece(phone, held / rms(held))

    def _held_filler(self, utterance: Utterance, rng: Rng) -> Token | None:
        vowel = self._held(utterance.speaker, list(_FILLER_VOWELS), rng.uniform(0.2, 0.5), rng)
        nasal = self._held(utterance.speaker, ["M"], rng.uniform(0.12, 0.3), rng)
        if vowel and nasal and rng.random() < 0.4:
            return Token.of(np.concatenate([faded(vowel.samples, 0, 0.01), 0.5 * nasal.samples]), "um", "m")
        return vowel and Token.of(vowel.samples, "uh", _FILLER_VOWELS[vowel.phone])

    def _meaningful(self, utterance: Utterance, rng: Rng) -> Token | None:
        """Two pulses of a filler's sound, on two pitches: "uh-huh", "mm-hmm", "uh-oh" or "uh-uh"."""
        first_s, gap_s, second_s = rng.uniform([0.09, 0.05, 0.15], [0.2, 0.11, 0.3])
        filler = self._borrowed(_pick([self.fillers[utterance.fold], self.clip_fillers], rng), rng)
        if filler is None:
            return None
        source = filler.samples[len(filler.samples) // 2 :] if filler.filler_sound == "m" else filler.samples
        source = source / rms(source)
        first, second = stretched(source, first_s, rng), stretched(source, second_s, rng)
        gap = whispered(stretched(source, gap_s, rng), rng) * rng.uniform(0.05, 0.35)
        if rng.random() < 0.7:
            second = sped_up(second, rng.uniform(1.05, 1.3))
        else:
            oh = self._held(utterance.speaker, ["OW"], second_s, rng)
            first, gap, second = sped_up(first, 1.2), gap * 0.1, oh.samples if oh else second
        parts = [faded(first, 0.01, 0.03), gap, faded(second, 0.03, 0.05)]
        return Token.of(np.concatenate(parts), "uh-huh")


def _elongate(tokens: list[Token], room: np.ndarray, rng: Rng) -> None:
    """Hold one word's last sound. "Theee" and "aaa" are the ones that get taken for fillers."""
    endings = [token.pieces[-1] for token in tokens]
    holdable = [ending.phone in SOUND_OF and 0.05 <= ending.duration_s < ELONGATED_S for ending in endings]
    if not any(holdable):
        return
    weights = np.array([5.0 if ending.phone in FILLER_LIKE else 1.0 for ending in endings]) * holdable
    index = rng.choice(len(tokens), p=weights / weights.sum())
    held = Piece(endings[index].phone, stretched(endings[index].samples, rng.uniform(0.18, 0.6), rng))
    tokens[index] = replace(tokens[index], pieces=(*tokens[index].pieces[:-1], held))
    if rng.random() < 0.6:
        pause = Token.of(room[: to_samples(rng.uniform(0.05, 0.6))])
        tokens[index : index + 1] = [_shaped(tokens[index], 0, rng.uniform(0.02, 0.1)), pause]


def room_tone(utterance: Utterance) -> np.ndarray:
    """Two seconds of the utterance's quietest 100 ms."""
    samples, size = utterance.samples, SAMPLE_RATE // 10
    stretches = np.pad(samples, (0, -len(samples) % size), "wrap").reshape(-1, size)
    return np.pad(stretches[stretches.std(1).argmin()], (0, 2 * SAMPLE_RATE - size), "symmetric")


def _shaped(token: Token, in_s: float, out_s: float) -> Token:
    pieces = list(token.pieces)
    pieces[0] = pieces[0]._replace(samples=faded(pieces[0].samples, in_s, 0))
    pieces[-1] = pieces[-1]._replace(samples=faded(pieces[-1].samples, 0, out_s))
    return replace(token, pieces=tuple(pieces))


def _insert(tokens: list[Token], token: Token, level: float, room: np.ndarray, rng: Rng) -> None:
    # People hesitate where they pause, so a boundary beside a pause is the likelier place.
    weights = np.array([1.0 if tokens[i - 1].text and tokens[i].text else 6.0 for i in range(len(tokens))])
    index = rng.choice(len(tokens), p=weights / weights.sum())
    gain = level / rms(token.samples) * 10 ** (rng.uniform(-9, 3) / 20)
    token = _shaped(token, rng.uniform(0.005, 0.03), rng.uniform(0.01, 0.06))
    pieces = [Piece(phone, samples * gain + np.resize(room, len(samples))) for phone, samples in token.pieces]
    before, after = (to_samples(min(1.0, rng.exponential(0.2))) * (rng.random() < 0.7) for _ in range(2))
    if index:
        tokens[index - 1] = _shaped(tokens[index - 1], 0, 0.008)
    tokens[index : index + 1] = [
        Token.of(room[: before + 160]),
        replace(token, pieces=tuple(pieces)),
        Token.of(room[: after + 16]),
        _shaped(tokens[index], 0.008, 0),
    ]
