"""`disfl align`: times, fillers and labels for a transcript that the user brings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.audio.reading import Audio, Progress, audio_name, read_blocks
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import FP, SAMPLE_RATE, Event, Span, Word, overlap, subtract_spans
from disfl_plugin.filtering.deletion import with_filler_sounds
from disfl_plugin.filtering.enrich import alignable, enriched
from disfl_plugin.filtering.fit import doubtful_passages, fit_of, is_misfit
from disfl_plugin.filtering.sources import SUFFIXES, read_transcript
from disfl_plugin.filtering.transcript import Transcript, check_repetitions_known, make_transcript
from disfl_plugin.filtering.utterances import Utterance, cut_utterances
from disfl_plugin.filtering.verbatim import verbatim_words
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.rewrite import to_pseudo_words
from disfl_plugin.lexicon.script import Token, read_script, without_speakers
from disfl_plugin.lexicon.text import filler_sounds
from disfl_plugin.recognisers.aligner import Alignment, ForcedAligner, emissions_of
from disfl_plugin.recognisers.loading import load_aligner
from disfl_plugin.tagging.tagger import Tagger, as_tagger

logger = logging.getLogger(__name__)

_MOST_REPORTED = 5


@dataclass(frozen=True, kw_only=True)
class AlignedTranscript(Transcript):
    """A `Transcript` of a text that the user brought.

    Attributes:
        fit: How well the sound bears out the text's letters, from 0 to 1.
        doubtful: The passages that it does not bear out, in seconds.
        utterances: The recording cut in its pauses, without the doubtful passages.
    """

    fit: float
    doubtful: list[Span]
    utterances: list[Utterance]

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        doubtful = [[round(start, 3), round(end, 3)] for start, end in self.doubtful]
        return super().to_json(explain) | {"fit": round(self.fit, 3), "doubtful": doubtful}


class Aligner:
    """`disfl align` and `disfl enrich`.

    Args:
        aligner: A CTC model: a name on the hub, a folder, or a loaded SpeechBrain model.
        tagger: A `Tagger`, or the name or folder of one.
        language: The transcripts': a code such as ``en``, or a language file. Without one, it is the aligner's
            where that is known. Otherwise "um" and "er", which are German words, are fillers only where one is heard.
        device: Where the models run.
        precision: The CTC model's: ``auto``, ``fp32`` or ``bf16``.

    Example:
        ``Aligner().align("talk.flac", "I would like to book a table", verbatim=True).text``
    """

    def __init__(
        self,
        aligner: Any = DEFAULT_ASR,
        tagger: Tagger | str | Path = "default",
        language: str | None = None,
        device: str = "cpu",
        precision: str = "auto",
    ) -> None:
        self.inventory = load_inventory(language or "en")
        self.device = device
        self.model = load_aligner(aligner, device, precision, language)
        self.language = language or self.model.language
        self._forced = ForcedAligner(self.model.vocabulary, self.language)
        self._tagger = tagger

    @cached_property
    def tagger(self) -> Tagger:
        return as_tagger(self._tagger, self.device)

    def align(
        self,
        audio: Audio,
        transcript: str | Path | Sequence[Token],
        sample_rate: int = SAMPLE_RATE,
        events: Sequence[Event] | None = None,
        progress: Progress | None = None,
        verbatim: bool = False,
        drop_repetitions: bool = False,
    ) -> AlignedTranscript:
        """Time a transcript of any length.

        Args:
            audio: A file, a `Clip` or a waveform.
            transcript: The text itself, or the `Path` of a transcript in any format.
            sample_rate: A waveform's, in Hz.
            events: The fillers and elongations. By default the tagger finds them.
            progress: Called with the seconds of audio that each step has read.
            verbatim: Whether the text and the words hold the fillers: those that are written, and those that are heard.
            drop_repetitions: Whether to leave out repeated words, all but the last saying.

        Raises:
            AudioError: If the text does not fit the audio.
        """
        if drop_repetitions:
            check_repetitions_known(self.language)
        if isinstance(transcript, str) and _names_a_file(transcript):
            raise DisflError(f"{transcript}: a string is the text itself; to read this file, pass it as a Path")
        if isinstance(transcript, Path):
            transcript = read_transcript(transcript, Annotation(audio=audio_name(audio)))
        tokens = read_script(transcript) if isinstance(transcript, str) else transcript
        texts = [token.text for token in tokens]
        if not self._forced.can_spell(texts):
            raise AudioError(
                f"{audio_name(audio)}: the aligner lacks the letters of this transcript; "
                "give --aligner a CTC model of its language"
            )
        if events is None:
            events = self.tagger.tag(audio, sample_rate, progress).events
        alignment = self._alignment(audio, texts, sample_rate, events, progress)
        if is_misfit(alignment.words, alignment.scores):
            raise AudioError(
                f"{audio_name(audio)}: the transcript does not fit the audio "
                f"(fit {fit_of(alignment.words, alignment.scores):.2f}); check that it is this recording's, "
                "or give --aligner a CTC model of its language"
            )
        doubtful = _reported(doubtful_passages(alignment.words, alignment.scores), audio)
        words = [replace(word, speaker=token.speaker) for word, token in zip(alignment.words, tokens, strict=True)]
        if self.language:
            sounds = filler_sounds(texts, self.inventory)
        else:
            sounds = [sound for _, sound in with_filler_sounds(words, events, None)]
        result = make_transcript(
            words, sounds, alignment.events, alignment.duration, self.language, verbatim, drop_repetitions
        )
        said, _ = verbatim_words(words, sounds, alignment.events, self.language)
        utterances = cut_utterances(said if verbatim else _as_written(words, said), alignment.omitted, result.duration)
        return AlignedTranscript(
            **vars(result),
            fit=fit_of(words, alignment.scores),
            doubtful=doubtful,
            utterances=[each for each in utterances if not any(overlap(each.span, span) for span in doubtful)],
        )

    def enrich(self, audio: Audio, transcript: str, events: Sequence[Event] | None = None) -> str:
        """The transcript's own words, with pseudo-words for its marks and for what the tagger hears.

        Nothing that the tagger hears is added to a text that does not fit the audio.
        """
        tokens = to_pseudo_words(without_speakers(transcript), self.inventory).split()
        spoken = alignable(tokens)
        if not self._forced.can_spell(spoken):
            logger.warning("%s: the aligner lacks the transcript's letters, so it is left as it is", audio_name(audio))
            return " ".join(tokens)
        if events is None:
            events = self.tagger.tag(audio).events
        alignment = self._alignment(audio, spoken, SAMPLE_RATE, events)
        if is_misfit(alignment.words, alignment.scores):
            logger.warning("%s: the transcript does not fit the audio, so it is left as it is", audio_name(audio))
            return " ".join(tokens)
        return enriched(tokens, alignment, self.language)

    def _alignment(
        self,
        audio: Audio,
        tokens: Sequence[str],
        sample_rate: int,
        events: Sequence[Event],
        progress: Progress | None = None,
    ) -> Alignment:
        return self._forced.align(emissions_of(self.model, read_blocks(audio, sample_rate, progress)), tokens, events)


def _names_a_file(text: str) -> bool:
    try:
        return text.lower().endswith(SUFFIXES) and Path(text).is_file()
    except OSError:  # too long for a name
        return False


def _reported(doubtful: list[Span], audio: Audio) -> list[Span]:
    if doubtful:
        places = ", ".join(f"{start:.1f} to {end:.1f} s" for start, end in doubtful[:_MOST_REPORTED])
        more = " and later" if len(doubtful) > _MOST_REPORTED else ""
        logger.warning("%s: the transcript may not fit the audio at %s%s", audio_name(audio), places, more)
    return doubtful


def _as_written(words: Sequence[Word], said: Sequence[Word]) -> list[Word]:
    """The transcript's own words, and a word without text for each filler that it omits."""
    fillers = [word for word in said if word.label == FP]
    clear = set(subtract_spans([word.span for word in fillers], [word.span for word in words]))
    unwritten = [replace(word, word="") for word in fillers if word.span in clear]
    return sorted([*words, *unwritten], key=lambda word: word.start)
