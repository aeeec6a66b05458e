"""From audio to timed words, with or without fillers: the tagger, the filter, a recogniser and the aligner together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from disfl_plugin.audio.reading import Audio, Progress, read_blocks
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Event, Span, TimeMap, Word, overlap
from disfl_plugin.filtering.deletion import needs_times, with_filler_sounds
from disfl_plugin.filtering.filter import Mode, filter_audio, removable_spans, resolve_mode
from disfl_plugin.filtering.masking import mask_frames
from disfl_plugin.filtering.transcript import Transcript, check_repetitions_known, make_transcript, text_of
from disfl_plugin.lexicon.inventory import PAUSE, load_inventory
from disfl_plugin.lexicon.rewrite import strip_pseudo_words
from disfl_plugin.lexicon.script import is_spoken
from disfl_plugin.recognisers.aligner import ForcedAligner, emissions_of
from disfl_plugin.recognisers.chunks import chunks_at_pauses
from disfl_plugin.recognisers.emissions import Emissions
from disfl_plugin.recognisers.loading import load_aligner, load_recogniser
from disfl_plugin.recognisers.recogniser import CTCRecogniser, spread_evenly
from disfl_plugin.recognisers.word_spans import without_fillers_inside
from disfl_plugin.tagging.tagger import Tagger, as_tagger


class _Decoded(NamedTuple):
    """One chunk's words with the filter and without it, at rough times, and a CTC recogniser's frames."""

    words: list[Word]
    unfiltered: list[Word]
    emissions: Emissions | None


class Transcriber:
    """`disfl transcribe`.

    Args:
        asr: The recogniser: a name on the hub, a folder, or a loaded SpeechBrain model. By default it is English
            wav2vec2, or whisper-small if ``language`` is another.
        mode: The filter: ``auto``, ``none``, ``tag``, ``mask``, ``cut`` or ``mute``.
        tagger: A `Tagger`, or the name or folder of one.
        language: A code such as ``en``, or a language file. Without one, it is the recogniser's where that is known.
        device: Where the models run.
        aligner: The CTC model that times the words, given as ``asr`` is. By default a CTC recogniser times its
            own words, and English wav2vec2 times any other's.

    Example:
        ``Transcriber("openai/whisper-base").transcribe("talk.flac", verbatim=True).text``
    """

    def __init__(
        self,
        asr: Any = None,
        mode: Mode = "auto",
        tagger: Tagger | str | Path = "default",
        language: str | None = None,
        device: str = "cpu",
        aligner: Any = None,
    ) -> None:
        if language:
            load_inventory(language)
        self.recogniser = load_recogniser(asr, device, language)
        self.mode = resolve_mode(mode, isinstance(self.recogniser, CTCRecogniser))
        self.language = language
        self.device = device
        self._tagger = tagger
        self._aligner = load_aligner(aligner, device, language=language) if aligner else None

    @cached_property
    def aligner(self) -> CTCRecogniser:
        if self._aligner:
            return self._aligner
        return self.recogniser if isinstance(self.recogniser, CTCRecogniser) else load_aligner(DEFAULT_ASR, self.device)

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
        verbatim: bool = False,
        drop_repetitions: bool = False,
    ) -> Transcript:
        """Transcribe a recording of any length.

        Args:
            audio: A file, a `Clip` or a waveform.
            sample_rate: A waveform's, in Hz.
            events: Where to filter. By default the tagger finds them.
            compare: Whether ``cut`` and ``mute`` decode a second time, to fill in ``unfiltered``.
            progress: Called with the seconds of audio that each step has read.
            verbatim: Whether the text and the words hold the fillers.
            drop_repetitions: Whether to leave out repeated words, all but the last saying.

        Returns:
            The text, its timed words and the events.
        """
        self.check_options(verbatim, drop_repetitions)
        if events is None:
            events = self.tagger.tag(audio, sample_rate, progress).events if self.mode != "none" else []
        words: list[Word] = []
        sounds: list[str | None] = []
        settled: list[Event] = []
        unfiltered: list[Word] = []
        languages: Counter[str | None] = Counter()
        end_s = 0.0
        for start_s, chunk in chunks_at_pauses(read_blocks(audio, sample_rate, progress)):
            end_s = start_s + len(chunk) / SAMPLE_RATE
            near = [event.shifted(-start_s) for event in events if _reaches(event, (start_s, end_s))]
            decoded = self._decode(chunk, removable_spans(near), compare)
            language = self.language or self.recogniser.language
            timed, aligned_events = self._timed(decoded, chunk, near, language)
            for event in aligned_events:
                if 0 <= (event.start + event.end) / 2 < end_s - start_s:  # one across a seam is in both chunks
                    settled.append(event.shifted(start_s))
            is_filtered = self.mode != "none"
            marked = with_filler_sounds(timed, near, language) if is_filtered else [(word, None) for word in timed]
            for word, sound in marked:
                words.append(word.shifted(start_s))
                sounds.append(sound)
            unfiltered += decoded.unfiltered
            languages[language] += len(timed)
        language = max(languages, key=languages.__getitem__, default=self.language)
        if self.mode == "none":
            text = text_of(words, language)
            return Transcript(duration=end_s, words=words, text=text, tagged=text, unfiltered=text)
        transcript = make_transcript(words, sounds, settled, end_s, language, verbatim, drop_repetitions)
        is_compared = compare or self.mode not in ("cut", "mute")
        return replace(transcript, unfiltered=text_of(unfiltered, language) if is_compared else None)

    def without_fillers(self, text: str, waveform: Tensor, events: Sequence[Event]) -> str:
        """Delete from a text what `transcribe` would. It is aligned only if that could make a difference.

        Args:
            text: What the recogniser made of ``waveform``.
            waveform: 16 kHz, without any edits.
            events: The tagger's.
        """
        language = self.language or self.recogniser.language
        words = spread_evenly(text, len(waveform) / SAMPLE_RATE)
        if len(waveform) and needs_times(text.split(), events, language):
            words, _ = self._timed(_Decoded(words, words, None), waveform, list(events), language)
        kept = [word for word, sound in with_filler_sounds(words, events, language) if not sound]
        return strip_pseudo_words(text_of(kept))

    def check_options(self, verbatim: bool, drop_repetitions: bool) -> None:
        """Refuse what `transcribe` could not do, before any work."""
        if self.mode == "none" and (verbatim or drop_repetitions):
            raise DisflError("the filter none leaves the recogniser's text as it is; to change the text, use tag")
        if drop_repetitions:
            check_repetitions_known(self.language)

    def _decode(self, chunk: Tensor, fillers: Sequence[Span], compare: bool) -> _Decoded:
        if chunk.min() == chunk.max():  # Whisper hears "you" in silence
            return _Decoded([], [], None)
        recogniser = self.recogniser
        is_edited = bool(fillers) and self.mode in ("cut", "mute")
        heard, cuts = filter_audio(chunk, fillers, self.mode) if is_edited else (chunk, TimeMap())
        emissions = None
        if isinstance(recogniser, CTCRecogniser):
            frames, frame_s = recogniser.frames(heard)
            emissions = Emissions.of(frames, frame_s, chunk, cuts)
            words = unfiltered = recogniser.decode(frames, frame_s)
            if fillers and self.mode == "mask":
                masked = mask_frames(frames, fillers, recogniser.vocabulary, frame_s, self.language)
                words = recogniser.decode(masked, frame_s)
        else:
            words = unfiltered = recogniser.words(heard)
        if is_edited:
            words = [Word(word.word, *cuts.span_to_original(word.span)) for word in words]
            unfiltered = recogniser.words(chunk) if compare else []
        return _Decoded(words, unfiltered, emissions)

    def _timed(
        self, decoded: _Decoded, chunk: Tensor, events: list[Event], language: str | None
    ) -> tuple[list[Word], list[Event]]:
        """The words at the aligner's times, and the events as those words bear them out."""
        words = _with_punctuation_joined(decoded.words)
        if self.mode != "none":  # a recogniser's own pauses and lengthenings give way to ours
            words = [word for word in words if not word.word.startswith((PAUSE, "<lengthening:"))]
        if not words:
            return [], events
        tokens = [word.word for word in words]
        duration_s = len(chunk) / SAMPLE_RATE
        aligner = ForcedAligner(self.aligner.vocabulary, language)
        if decoded.emissions is not None and self.aligner is self.recogniser:
            alignment = aligner.align([(decoded.emissions, duration_s)], tokens, events)
        elif aligner.can_spell(tokens):
            alignment = aligner.align(emissions_of(self.aligner, [chunk]), tokens, events)
        else:
            spans = without_fillers_inside([word.span for word in words], removable_spans(events), duration_s)
            return [Word(token, *span) for token, span in zip(tokens, spans, strict=True)], events
        return alignment.words, alignment.events


def _reaches(event: Event, chunk: Span) -> bool:
    return bool(overlap(event.span, chunk) or overlap(event.word_span or event.span, chunk))


def _with_punctuation_joined(words: Sequence[Word]) -> list[Word]:
    """A dash or a French "?" has no sound to be timed by, so it goes with the word before it."""
    joined: list[Word] = []
    for word in words:
        if joined and not (is_spoken(word.word) and is_spoken(joined[-1].word)):
            joined[-1] = replace(joined[-1], word=f"{joined[-1].word} {word.word}")
        else:
            joined.append(word)
    return joined
