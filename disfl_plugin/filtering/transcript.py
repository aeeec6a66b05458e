"""What `disfl transcribe` and `disfl align` give, and the last step of both."""

from collections.abc import Sequence
from dataclasses import dataclass

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, Event, Word
from disfl_plugin.filtering.repetitions import knows_repetitions, with_repetitions, without_repetitions
from disfl_plugin.filtering.verbatim import verbatim_words
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, language_code
from disfl_plugin.lexicon.rewrite import with_pseudo_words
from disfl_plugin.lexicon.script import UNSPACED_LANGUAGES, is_unspaced


@dataclass(frozen=True, kw_only=True)
class Transcript(Annotation):
    """An `Annotation` that has text. Times are the original audio's.

    Attributes:
        text: Its ``words``, joined.
        tagged: Every word that was said, repeated ones too, with pseudo-words for the events and the pauses.
        unfiltered: The recogniser's text with no filter, where that was decoded.
    """

    text: str
    tagged: str
    unfiltered: str | None = None


def text_of(words: Sequence[Word], language: str | None = None) -> str:
    """The words as ``language`` joins them: Japanese and Chinese have spaces only between foreign words."""
    if language_code(language) not in UNSPACED_LANGUAGES:
        return " ".join(word.word for word in words)
    parts = [word.word for word in words[:1]]
    for word in words[1:]:
        is_joined = is_unspaced(parts[-1][-1:]) or is_unspaced(word.word[:1])
        parts.append(word.word if is_joined else f" {word.word}")
    return "".join(parts)


def check_repetitions_known(language: str | None) -> None:
    """Refuse to drop repetitions in a language where none would be found."""
    if not knows_repetitions(language):
        raise DisflError(f"repetitions are found in English only, so they cannot be dropped in {language}")


def make_transcript(
    words: Sequence[Word],
    sounds: Sequence[str | None],
    events: Sequence[Event],
    duration_s: float,
    language: str | None,
    verbatim: bool = False,
    drop_repetitions: bool = False,
) -> Transcript:
    """Label aligned words, and keep those that the user asked for.

    Args:
        words: In order. They may hold written fillers, and a recogniser's pseudo-words for noises.
        sounds: For each word, the sound of the filler that it spells, or None.
        events: The tagger's.
        duration_s: The recording's length.
        language: The words', if it is known.
        verbatim: Whether the fillers are among the words.
        drop_repetitions: Whether the words labelled ``REP`` are left out.
    """
    said, events = verbatim_words(words, sounds, events, language)
    tagged = with_pseudo_words([word for word in said if word.label != FP], events)
    said = with_repetitions([word for word in said if not PSEUDO_WORD.fullmatch(word.word)], language)
    if drop_repetitions:
        said = without_repetitions(said)
    kept = [word for word in said if verbatim or word.label != FP]
    return Transcript(duration=duration_s, events=events, words=kept, text=text_of(kept, language), tagged=tagged)
