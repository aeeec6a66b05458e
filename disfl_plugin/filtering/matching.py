"""Matching a transcript's written fillers, one by one, to the filled pauses that the tagger heard."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from disfl_plugin.audio.reading import Audio, read_blocks
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.devices import own_device
from disfl_plugin.events import FP, Event, Span, overlap, subtract_spans
from disfl_plugin.filtering.filter import protected_spans, removable_spans
from disfl_plugin.filtering.fit import is_misfit
from disfl_plugin.filtering.verbatim import verbatim_words
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, Inventory, load_inventory
from disfl_plugin.lexicon.script import is_spoken
from disfl_plugin.lexicon.text import MARK, filler_sounds
from disfl_plugin.recognisers.aligner import Alignment, ForcedAligner, emissions_of
from disfl_plugin.recognisers.loading import load_aligner
from disfl_plugin.recognisers.recogniser import CTCRecogniser
from disfl_plugin.storage.cache import weights_id

_LEAST_REMOVED = 0.5  # the share of a filler's sound that must be free to go, or its spelling stays too


@dataclass(frozen=True)
class Matches:
    """What can be taken out of one utterance so that its audio and its text still agree.

    Attributes:
        transcript: The text that was matched.
        written: For each written filler, by its position among the text's tokens, where it is heard, in seconds.
            The list is empty for one that was not found.
        unwritten: The filled pauses that are heard and not written.
    """

    transcript: str
    written: Mapping[int, list[Span]]
    unwritten: list[Span]

    @property
    def spans(self) -> list[Span]:
        """The sounds of the written fillers that were found."""
        return [span for spans in self.written.values() for span in spans]

    @property
    def text(self) -> str:
        """The transcript without those fillers."""
        return " ".join(token for index, token in enumerate(self.transcript.split()) if not self.written.get(index))

    def is_for(self, transcript: str, inventory: Inventory) -> bool:
        """Whether it was made for this text, with the same idea of what a filler is."""
        is_same_text = transcript.split() == self.transcript.split()
        return is_same_text and self.written.keys() == written_positions(transcript, inventory)

    def to_json(self) -> dict[str, Any]:
        written = [{"token": index, "spans": spans} for index, spans in self.written.items()]
        return {"transcript": self.transcript, "written": written, "unwritten": self.unwritten}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Matches":
        written = {int(filler["token"]): _rounded(filler["spans"]) for filler in record["written"]}
        return cls(str(record["transcript"]), written, _rounded(record["unwritten"]))


def written_positions(transcript: str, inventory: Inventory) -> set[int]:
    """Which of the transcript's tokens are fillers."""
    return {index for index, sound in enumerate(filler_sounds(_spoken(transcript), inventory)) if sound}


def _spoken(transcript: str) -> list[str]:
    """The transcript's tokens, with those of marks such as ``[door slam]`` blanked out."""

    def blanked(mark: re.Match[str]) -> str:
        is_filler = PSEUDO_WORD.fullmatch(mark[0]) and mark[0].lower().startswith("<filled:")
        return mark[0] if is_filler else re.sub(r"\S", ".", mark[0])

    return MARK.sub(blanked, transcript).split()


def _rounded(spans: Sequence[Sequence[float]]) -> list[Span]:
    """To the milliseconds that a file of results has, so that stored matches cut as fresh ones do."""
    return [(round(start, 3), round(end, 3)) for start, end in spans]


class FillerMatcher:
    """Finds each written filler in the audio, with the forced aligner. The aligner is loaded when it is first needed.

    Args:
        aligner: A CTC model: a name on the hub, a folder, or a loaded SpeechBrain model.
        language: Which written words are fillers: a code such as ``en``, or a language file.
        device: Where the aligner runs.

    Example:
        ``tag_corpus("train.csv", "tags", matcher=FillerMatcher())``
    """

    def __init__(self, aligner: Any = DEFAULT_ASR, language: str = "en", device: str = "cpu") -> None:
        self.inventory = load_inventory(language)
        self.language = language
        self._aligner = aligner
        self._device = own_device(device)

    @cached_property
    def model(self) -> CTCRecogniser:
        return load_aligner(self._aligner, self._device, language=self.language)

    @property
    def model_id(self) -> str:
        """Differs between any two matchers whose results may."""
        return f"{weights_id(self.model.module)} {self.inventory.fillers} {sorted(self.inventory.meaningful)}"

    def match(self, audio: Audio, transcript: str, events: Sequence[Event]) -> Matches:
        """Match one utterance.

        Args:
            audio: A file, a `Clip` or a 16 kHz waveform. It is read only if a filler is both written and heard.
            transcript: Verbatim, with any marks.
            events: The tagger's.

        Returns:
            The matches. A written filler is found if a filled pause lies between the same two words.
        """
        written: dict[int, list[Span]] = {index: [] for index in sorted(written_positions(transcript, self.inventory))}
        heard = removable_spans(events)
        if not written or not heard:
            return Matches(transcript, written, _rounded(heard))
        tokens = {index: token for index, token in enumerate(_spoken(transcript)) if is_spoken(token)}
        aligner = ForcedAligner(self.model.vocabulary, self.language)
        if not aligner.can_spell(list(tokens.values())):
            return Matches(transcript, written, [])
        alignment = aligner.align(emissions_of(self.model, read_blocks(audio)), list(tokens.values()), events)
        if is_misfit(alignment.words, alignment.scores):
            return Matches(transcript, written, [])

        # Whatever the aligner makes of an ELO, only what the tagger itself calls a filled pause may go.
        not_heard = subtract_spans([(0.0, alignment.duration)], heard)
        kept = [*not_heard, *protected_spans(alignment.events)]
        unwritten = []
        for index, span in self._fillers(alignment, list(tokens), set(written)):
            removable = _rounded(subtract_spans([span], kept))
            if index is None:
                unwritten += removable
            elif sum(overlap(span, part) for part in removable) >= _LEAST_REMOVED * (span[1] - span[0]):
                written[index] = removable
        return Matches(transcript, written, unwritten)

    def _fillers(
        self, alignment: Alignment, positions: Sequence[int], written: set[int]
    ) -> list[tuple[int | None, Span]]:
        """Every filler's span, with its position in the transcript if it is written there."""
        # A written filler comes back under its own text, which here is its position.
        words = [
            replace(word, word=str(index)) if index in written else word
            for word, index in zip(alignment.words, positions, strict=True)
        ]
        sounds = ["a" if index in written else None for index in positions]
        said, _ = verbatim_words(words, sounds, alignment.events, self.language)
        return [(int(word.word) if word.word.isdecimal() else None, word.span) for word in said if word.label == FP]
