"""Forced alignment of a text to speech, on any CTC model's frames, beside the tagger's events."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.errors import AudioError
from disfl_plugin.events import ELO, FP, SAMPLE_RATE, Event, Span, Word, merge_spans, subtract_spans, to_samples
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import filler_sounds, meaningful_words
from disfl_plugin.recognisers.anchors import pieces
from disfl_plugin.recognisers.best_path import ANY_SOUND, HESITATION, best_path
from disfl_plugin.recognisers.chunks import chunks_at_pauses
from disfl_plugin.recognisers.ctc import Vocabulary, greedy_words
from disfl_plugin.recognisers.emissions import FRAME_RATE, Emissions, emission_store
from disfl_plugin.recognisers.recogniser import CTCRecogniser
from disfl_plugin.recognisers.spelling import Speller, as_spoken
from disfl_plugin.recognisers.word_spans import fillers_beside, widened, with_wordless_as_fillers

WINDOW_S = 15.0  # the model hears this much at most: attention makes a longer window slower for each second
_OMISSION_MARGIN_S = 0.1  # a letter heard this near a word is a misspelling of it, and no omitted speech


@dataclass(frozen=True)
class Alignment:
    """A text's place in a recording.

    Attributes:
        words: One for each token, in order. Each has a length, and none overlaps another.
        scores: For each word, how well the sound bears out its letters, from 0 to 1.
        events: The tagger's, as the text bears them out. A filled pause whose sound went to a word is gone, and
            a held sound that belongs to no word is a filled pause. A written filler keeps its event.
        omitted: Where speech is heard that the text does not have.
        duration: The recording's length in seconds.
    """

    words: list[Word]
    scores: list[float]
    events: list[Event]
    omitted: list[Span]
    duration: float


def emissions_of(model: CTCRecogniser, blocks: Iterable[Tensor]) -> Iterator[tuple[Emissions, float]]:
    """Run a model over 16 kHz audio of any length. Gives each window's emissions, and the time at which it ends."""
    for start_s, chunk in chunks_at_pauses(blocks, WINDOW_S):
        yield Emissions.of(*model.frames(chunk), chunk), start_s + len(chunk) / SAMPLE_RATE


class ForcedAligner:
    """Gives each token of a text its time.

    Args:
        vocabulary: The units of the model whose emissions will be passed.
        language: The text's, for its fillers and numbers. Without one, "um" may be a word, as it is in German.
    """

    def __init__(self, vocabulary: Vocabulary, language: str | None = None) -> None:
        self.vocabulary = vocabulary
        self.language = language
        self._inventory = load_inventory(language) if language else load_inventory("en").in_any_language()
        self._speller = Speller(vocabulary)
        self._hesitant_units = self._speller.hesitant_units()

    def can_spell(self, tokens: Sequence[str]) -> bool:
        """Whether the model has most of these tokens' letters. An English model has none for Japanese."""
        units = [unit for token in tokens for unit in self._units(as_spoken(token, self.language))]
        return 2 * units.count(ANY_SOUND) <= len(units)

    def align(
        self, windows: Iterable[tuple[Emissions, float]], tokens: Sequence[str], events: Sequence[Event] = ()
    ) -> Alignment:
        """Align a text of any length.

        Args:
            windows: What `emissions_of` gives.
            tokens: The words as they are written, with any case, punctuation and digits.
            events: The tagger's. Words keep out of a filled pause unless their letters are clearly in it.
        """
        spoken = [as_spoken(token, self.language) for token in tokens]
        spellings = self._spellings(tokens, spoken)
        fillers = merge_spans(event.span for event in events if event.label == FP)
        heard: list[Word] = []
        loudness = [np.zeros(0, np.float32)]
        letters: list[Span] = []
        scores: list[float] = []
        duration_s = 0.0
        with emission_store() as store:
            for emissions, duration_s in windows:
                first = len(store)
                store.append(emissions, duration_s)
                heard += self._free_decoding(emissions, first / FRAME_RATE)
                loudness.append(np.resize(emissions.loudness, len(store) - first))
            if tokens and not len(store):
                raise AudioError("there is no audio to align the text to")
            for start, end in pieces(spoken, heard, len(store)):
                if end.token > start.token:
                    emissions = store.read(start.frame, end.frame)
                    for span, score in self._place(emissions, spellings[start.token : end.token], fillers, duration_s):
                        letters.append(span)
                        scores.append(score)

        events = self._shared_out(events, tokens, letters)
        fillers = merge_spans(event.span for event in events if event.label == FP)
        omitted = _omitted(heard, [*letters, *fillers])
        held = merge_spans(event.span for event in events if event.label == ELO)
        spans = widened(letters, merge_spans([*fillers, *omitted]), held, np.concatenate(loudness), duration_s)
        words = [Word(token, *span) for token, span in zip(tokens, spans, strict=True)]
        events = with_wordless_as_fillers(events, spans, self._spans_of_real(heard))
        return Alignment(words, scores, events, omitted, duration_s)

    def _spans_of_real(self, words: Sequence[Word]) -> list[Span]:
        """Of all but the fillers. Even a lone "a" may be a word."""
        sounds = filler_sounds([word.word for word in words], self._inventory)
        return [word.span for word, sound in zip(words, sounds, strict=True) if not sound]

    def _units(self, words: Sequence[str]) -> list[int]:
        return [ANY_SOUND if unit is None else unit for word in words for unit in self._speller.spell(word)]

    def _spellings(self, tokens: Sequence[str], spoken: Sequence[Sequence[str]]) -> list[list[int]]:
        """What is spelt like a hesitation may take a filler's sound, even in a language where it is a word."""
        hesitant: set[int] = set()
        for inventory in (load_inventory("en") if self.language else self._inventory, self._inventory):
            hesitant |= meaningful_words(tokens, inventory)
            hesitant |= {index for index, sound in enumerate(filler_sounds(tokens, inventory)) if sound}
        spellings = []
        for index, token in enumerate(tokens):
            if index in hesitant:
                spellings.append([HESITATION])
            elif (unit := self._speller.pseudo_word(token)) is not None:
                spellings.append([unit])
            else:
                spellings.append(self._units(spoken[index]) or [ANY_SOUND])
        return spellings

    def _free_decoding(self, emissions: Emissions, start_s: float) -> list[Word]:
        words = greedy_words(torch.from_numpy(emissions.log_probs), self.vocabulary, 1 / FRAME_RATE)
        return [Word(word.word.lower(), start_s + word.start, start_s + word.end) for word in words]

    def _place(
        self, emissions: Emissions, spellings: Sequence[list[int]], fillers: Sequence[Span], duration_s: float
    ) -> list[tuple[Span, float]]:
        """The span of each token's letters in one piece, and its score."""
        start_s = emissions.first / FRAME_RATE
        end_s = min(duration_s, (emissions.first + len(emissions)) / FRAME_RATE)
        in_filler = np.zeros(len(emissions), bool)
        for filler in fillers[bisect_right(fillers, start_s, key=lambda span: span[1]) :]:
            if filler[0] >= end_s:
                break
            first, end = (max(0, to_samples(time_s - start_s, FRAME_RATE)) for time_s in filler)
            in_filler[first:end] = True
        silent = [self.vocabulary.blank % emissions.log_probs.shape[1]]
        if self.vocabulary.boundary is not None:
            silent.append(self.vocabulary.boundary)
        placements = best_path(emissions, spellings, in_filler, silent, self._hesitant_units)
        if placements is None:  # more text than can be said in the time, so each token gets an equal share
            step_s = (end_s - start_s) / len(spellings)
            return [((start_s + n * step_s, start_s + (n + 1) * step_s), 0.0) for n in range(len(spellings))]
        return [((place.first / FRAME_RATE, min(end_s, place.end / FRAME_RATE)), place.score) for place in placements]

    def _shared_out(self, events: Sequence[Event], tokens: Sequence[str], letters: Sequence[Span]) -> list[Event]:
        """The events that are left once the real words have taken their sounds."""
        sounds = filler_sounds(tokens, self._inventory)
        return fillers_beside(events, [span for span, sound in zip(letters, sounds, strict=True) if not sound])


def _omitted(heard: Sequence[Word], explained: Sequence[Span]) -> list[Span]:
    """The freely decoded words that lie clear of every written word and filled pause."""
    near = [(start - _OMISSION_MARGIN_S, end + _OMISSION_MARGIN_S) for start, end in explained]
    spans = [word.span for word in heard]
    return sorted(set(spans) & set(subtract_spans(spans, near)))
