"""From audio to words without fillers: the tagger, the filter and a recogniser together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import Tensor

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.audio.reading import Audio, Progress, read_blocks
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.events import FP, SAMPLE_RATE, Event, Span, Word, overlap
from disfl_plugin.filtering.deletion import written_fillers
from disfl_plugin.filtering.enrich import enriched
from disfl_plugin.filtering.filter import (
    Mode,
    filter_audio,
    protected_spans,
    removable_spans,
    resolve_mode,
    without_meaningful,
)
from disfl_plugin.lexicon.inventory import PAUSE, PSEUDO_WORD, load_inventory
from disfl_plugin.lexicon.rewrite import to_pseudo_words, with_pseudo_words
from disfl_plugin.recognisers.chunks import chunks_at_pauses
from disfl_plugin.recognisers.ctc import mask_frames
from disfl_plugin.recognisers.loading import load_recogniser
from disfl_plugin.recognisers.recogniser import CTCRecogniser
from disfl_plugin.tagging.tagger import Tagger, as_tagger

_SAME_FILLER_S = 0.5  # between a written filler and the event that is the same sound


@dataclass(frozen=True)
class Transcript:
    """``words`` and ``text`` have no fillers; ``tagged`` has pseudo-words. Times are the original audio's."""

    words: list[Word]
    tagged: str
    events: list[Event]
    unfiltered: str | None
    duration: float

    @property
    def text(self) -> str:
        return _text(self.words)

    @property
    def annotation(self) -> Annotation:
        return Annotation(
            duration=self.duration, events=self.events, words=self.words, text=self.text, tagged=self.tagged
        )

    def to_json(self) -> dict[str, Any]:
        return self.annotation.to_json()


class Transcriber:
    """`disfl transcribe`. ``asr`` is a name, a folder or a loaded SpeechBrain recogniser."""

    def __init__(
        self,
        asr: Any = DEFAULT_ASR,
        mode: Mode = "auto",
        tagger: Tagger | str | Path = "default",
        language: str | None = None,
        device: str = "cpu",
    ) -> None:
        if language:
            load_inventory(language)
        self.recogniser = load_recogniser(asr, device, language)
        self.mode = resolve_mode(mode, isinstance(self.recogniser, CTCRecogniser))
        self._tagger, self.language, self.device = tagger, language, device

    @cached_property
    def tagger(self) -> Tagger:
        return as_tagger(self._tagger, self.device)

    def transcribe(
        self,
        audio: Audio,
        sample_rate: int = SAMPLE_RATE,
        events: Sequence[Event] | None = None,
        compare: bool = False,
        progress: Progress | None = None,
    ) -> Transcript:
        """Filter at ``events``, or else at the tagger's.

        ``unfiltered`` costs ``cut`` and ``mute`` a second decoding, which only ``compare`` asks for.
        """
        if events is None:
            events = self.tagger.tag(audio, sample_rate, progress).events if self.mode != "none" else []
        spans, protected = removable_spans(events), protected_spans(events)
        words: list[Word] = []
        fillers: list[Event] = []
        unfiltered: list[Word] = []
        whole = 0.0, 0.0
        for start_s, chunk in chunks_at_pauses(read_blocks(audio, sample_rate, progress)):
            whole = start_s, start_s + len(chunk) / SAMPLE_RATE
            if chunk.min() == chunk.max():  # Whisper hears "you" in silence
                continue
            inside = [span for span in spans if overlap(span, whole)]
            heard, plain = self._decode(chunk, [(a - start_s, b - start_s) for a, b in inside], compare)
            unfiltered += plain
            heard = [Word(word.word, *(min(start_s + time_s, whole[1]) for time_s in word.span)) for word in heard]
            kept, unheard = self._without_fillers(heard, inside, protected)
            words += kept
            fillers += unheard
        if self.mode == "none":
            return Transcript(words, _text(words), [], _text(words), whole[1])
        events = without_meaningful(events, words, self.language)
        known = compare or self.mode not in ("cut", "mute")
        # A recogniser trained with pseudo-words writes noises too. Its pauses and lengthenings give way to ours.
        fluent = [word for word in words if not PSEUDO_WORD.fullmatch(word.word)]
        written = [word for word in words if not word.word.startswith((PAUSE, "<lengthening:"))]
        return Transcript(
            fluent, with_pseudo_words(written, events + fillers), events, _text(unfiltered) if known else None, whole[1]
        )

    def enrich(self, audio: Audio, transcript: str, events: Sequence[Event] | None = None) -> str:
        """`disfl enrich`: the transcript's own words, with pseudo-words for its marks and for what the tagger hears."""
        heard = self.transcribe(audio, events=events)
        tokens = to_pseudo_words(transcript, load_inventory(self.language or "en")).split()
        return enriched(tokens, heard.words, heard.events, heard.duration, self.language)

    def _without_fillers(
        self, words: list[Word], spans: list[Span], protected: list[Span]
    ) -> tuple[list[Word], list[Event]]:
        """The words that stay, and the written fillers that the tagger did not find."""
        if self.mode == "none":
            return words, []
        heard = [_mostly_in(word, spans) for word in words]
        sounds = written_fillers([word.word for word in words], self.language or self.recogniser.language, heard)
        kept, fillers = [], []
        for word, sound in zip(words, sounds, strict=True):
            if sound is None:
                kept.append(word)
            elif any(overlap(_widened(word), span) for span in spans):
                continue  # the tagger has this filler too
            elif not _mostly_in(word, protected):
                fillers.append(Event(*word.span, FP, sound))
            elif not PSEUDO_WORD.fullmatch(word.word):  # which here would be the unit of the lengthening
                kept.append(word)  # an elongated word stays, however it is spelt
        return kept, fillers

    def _decode(self, chunk: Tensor, spans: list[Span], compare: bool) -> tuple[list[Word], list[Word]]:
        """The words with the filter and without it."""
        recogniser = self.recogniser
        if spans and self.mode == "mask" and isinstance(recogniser, CTCRecogniser):
            frames, frame_s = recogniser.frames(chunk)
            masked = mask_frames(frames, spans, recogniser.vocabulary, frame_s, self.language)
            return recogniser.decode(masked, frame_s), recogniser.decode(frames, frame_s)
        if spans and self.mode in ("cut", "mute"):
            unfiltered = recogniser.words(chunk) if compare else []
            edited, times = filter_audio(chunk, spans, self.mode)
            heard = recogniser.words(edited)
            return [Word(word.word, *times.span_to_original(word.span)) for word in heard], unfiltered
        words = recogniser.words(chunk)
        return words, words


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.word for word in words)


def _mostly_in(word: Word, spans: Sequence[Span]) -> bool:
    return any(overlap(word.span, span) > (word.end - word.start) / 2 for span in spans)


def _widened(word: Word) -> Span:
    return word.start - _SAME_FILLER_S, word.end + _SAME_FILLER_S
