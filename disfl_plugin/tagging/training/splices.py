"""Edits of aligned speech that add what corpora have too little of."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, to_samples
from disfl_plugin.tagging.training.sounds import faded, rms, sped_up, stretched, whispered
from disfl_plugin.tagging.training.utterance import ELONGATED_S, FILLER_LIKE, SOUND_OF, Piece, Token, Utterance

T = TypeVar("T")
Rng = np.random.Generator

_SHORTEST_FILLER_S = 0.2  # to make others from
_LONG_FILLER_S = 0.7, 3.8
_ELONGATION_S = 0.2, 1.2
_HELD_VOWEL_S = 0.2, 0.5
_HELD_NASAL_S = 0.12, 0.3
_FILLER_VOWELS = {"AH": "a", "AA": "a", "EH": "e", "ER": "e"}
_STEADY_SAMPLES = to_samples(0.06)  # in the middle of a phone
_SOUND_S = 1, 4
_SOUND_SPEED = 0.6, 1.4


def _pick(options: Sequence[T], rng: Rng) -> T:
    return options[int(rng.integers(len(options)))]


def _log_uniform(bounds: tuple[float, float], rng: Rng) -> float:
    return float(np.exp(rng.uniform(*np.log(bounds))))


class Splicer:
    """Edits utterances at word boundaries.

    Material comes from the utterance's own fold, so nothing of a held-out speaker reaches training.

    Args:
        corpus: Where the fillers are taken from.
        sounds: Each fold's recordings without speech.
        rates: The mean number in an utterance of ``elongation``, ``long_filler``, ``meaningful`` and ``sound``.
    """

    def __init__(
        self, corpus: Sequence[Utterance], sounds: Mapping[int | None, Sequence[np.ndarray]], rates: Mapping[str, float]
    ) -> None:
        self.rates = rates
        fillers = defaultdict(list)
        for utterance in corpus:
            for token in utterance.tokens:
                if token.filler_sound and token.pieces[0].duration_s >= _SHORTEST_FILLER_S:
                    fillers[utterance.fold].append(token)
        sound_tokens = {fold: list(map(Token.of, own)) for fold, own in sounds.items()}
        self.insertions: dict[str, tuple[Callable[[Token, Rng], Token], Mapping[int | None, list[Token]]]] = {
            "long_filler": (_long_filler, fillers),
            "meaningful": (_meaningful, fillers),
            "sound": (_some_of_a_sound, sound_tokens),
        }
        if unknown := rates.keys() - {"elongation", *self.insertions}:
            raise DisflError(f"no edit is called {min(unknown)}; use elongation, {', '.join(self.insertions)}")

    def __call__(self, utterance: Utterance, rng: Rng) -> Utterance:
        tokens = list(utterance.tokens)
        level = speech_level(utterance)
        room = room_tone(utterance)
        for _ in range(rng.poisson(self.rates.get("elongation", 0))):
            _elongate(tokens, room, rng)
        for name, (make, material) in self.insertions.items():
            for _ in range(rng.poisson(self.rates.get(name, 0))):
                if options := material.get(utterance.fold):
                    _insert(tokens, make(_pick(options, rng), rng), level, room, rng)
        return replace(utterance, tokens=tuple(tokens))


class HeldVowels:
    """Adds fillers that are made by holding the speaker's own vowels, so that every voice has some."""

    def __init__(self, corpus: Sequence[Utterance]) -> None:
        self.pieces: dict[str, list[Piece]] = defaultdict(list)
        for utterance in corpus:
            pieces = (piece for token in utterance.tokens for piece in token.pieces)
            self.pieces[utterance.speaker] += [piece for piece in pieces if len(piece.samples) > _STEADY_SAMPLES]

    def __call__(self, utterance: Utterance, rng: Rng) -> Utterance:
        """The utterance with one such filler, if its speaker has a vowel to make it from."""
        vowel = self._held(utterance.speaker, _FILLER_VOWELS, _HELD_VOWEL_S, rng)
        nasal = self._held(utterance.speaker, ["M"], _HELD_NASAL_S, rng)
        if vowel is None:
            return utterance
        filler = Token.of(vowel.samples, "uh", _FILLER_VOWELS[vowel.phone])
        if nasal and rng.random() < 0.4:
            filler = Token.of(np.concatenate([faded(vowel.samples, 0, 0.01), 0.5 * nasal.samples]), "um", "m")
        tokens = list(utterance.tokens)
        _insert(tokens, filler, speech_level(utterance), room_tone(utterance), rng)
        return replace(utterance, tokens=tuple(tokens))

    def _held(self, speaker: str, phones: Collection[str], length_s: tuple[float, float], rng: Rng) -> Piece | None:
        """The steady middle of one of the speaker's phones, held: flat in pitch and in timbre."""
        options = [piece for piece in self.pieces[speaker] if piece.phone in phones]
        if not options:
            return None
        phone, samples = _pick(options, rng)
        first = (len(samples) - _STEADY_SAMPLES) // 2
        held = stretched(samples[first : first + _STEADY_SAMPLES], rng.uniform(*length_s), rng)
        return Piece(phone, held / rms(held))


def with_clips(clips: Sequence[Token], utterance: Utterance, rng: Rng) -> Utterance:
    """The utterance with two isolated clips in it. Some are fillers and some are words, so a seam is no clue."""
    tokens = list(utterance.tokens)
    for _ in range(2):
        _insert(tokens, _pick(clips, rng), speech_level(utterance), room_tone(utterance), rng)
    return replace(utterance, tokens=tuple(tokens))


def _long_filler(filler: Token, rng: Rng) -> Token:
    """The filler held for seconds. Without such examples, the network hears only a long filler's two ends."""
    length = len(filler.samples)
    onset, middle, release = np.split(filler.samples, [length // 5, length * 3 // 5])
    held = stretched(middle, _log_uniform(_LONG_FILLER_S, rng), rng)
    return Token.of(np.concatenate([onset, held, release]), filler.text, filler.filler_sound)


def _meaningful(filler: Token, rng: Rng) -> Token:
    """Two pulses of the filler's sound, on two pitches: "uh-huh", "mm-hmm" or "uh-uh"."""
    first_s, gap_s, second_s = rng.uniform([0.09, 0.05, 0.15], [0.2, 0.11, 0.3])
    source = filler.samples[len(filler.samples) // 2 :] if filler.filler_sound == "m" else filler.samples
    first = stretched(source, first_s, rng)
    gap = whispered(stretched(source, gap_s, rng), rng) * rng.uniform(0.05, 0.35)
    second = stretched(source, second_s, rng)
    if rng.random() < 0.75:  # a yes rises
        second = sped_up(second, rng.uniform(1.05, 1.3))
    else:  # a no falls, with a glottal stop between
        first = sped_up(first, 1.2)
        gap = gap * 0.1
    return Token.of(np.concatenate([faded(first, 0.01, 0.03), gap, faded(second, 0.03, 0.05)]), "uh-huh")


def _some_of_a_sound(sound: Token, rng: Rng) -> Token:
    """Some seconds around one of its loud moments, at any pitch, so that the network meets it beside speech."""
    samples = sped_up(sound.samples, _log_uniform(_SOUND_SPEED, rng))
    power = np.square(samples, dtype=float) + 1e-20
    centre = rng.choice(len(samples), p=power / power.sum())
    half = to_samples(rng.uniform(*_SOUND_S) / 2)
    return Token.of(samples[max(0, centre - half) : centre + half])


def _elongate(tokens: list[Token], room: np.ndarray, rng: Rng) -> None:
    """Hold one word's last sound. "Theee" and "aaa" are the ones that get taken for fillers."""
    endings = [token.pieces[-1] for token in tokens]
    holdable = [ending.phone in SOUND_OF and 0.05 <= ending.duration_s < ELONGATED_S for ending in endings]
    if not any(holdable):
        return
    weights = np.array([5.0 if ending.phone in FILLER_LIKE else 1.0 for ending in endings]) * holdable
    index = rng.choice(len(tokens), p=weights / weights.sum())
    held = Piece(endings[index].phone, stretched(endings[index].samples, _log_uniform(_ELONGATION_S, rng), rng))
    tokens[index] = replace(tokens[index], pieces=(*tokens[index].pieces[:-1], held))
    if rng.random() < 0.6:
        pause = Token.of(room[: to_samples(rng.uniform(0.05, 0.6))])
        tokens[index : index + 1] = [_shaped(tokens[index], 0, rng.uniform(0.02, 0.1)), pause]


def speech_level(utterance: Utterance) -> float:
    return rms(np.concatenate([token.samples for token in utterance.tokens if token.text]))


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
