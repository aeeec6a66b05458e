"""Which words of a recogniser's text are fillers. A German "um" is none, and neither is an elongated word."""

from collections.abc import Sequence

from disfl_plugin.events import ELO, Event, Span, Word, overlap
from disfl_plugin.filtering.filter import protected_spans, removable_spans
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, load_inventory
from disfl_plugin.lexicon.text import filler_sounds


def with_filler_sounds(
    words: Sequence[Word], events: Sequence[Event], language: str | None
) -> list[tuple[Word, str | None]]:
    """Each word, with the sound of the filler that it spells, or None if it stays.

    Args:
        words: At their aligned times, unless `needs_times` says that any will do.
        events: The tagger's.
        language: Without one, a spelling that is a word somewhere counts only where the tagger heard a filler.
    """
    fillers = removable_spans(events)
    protected = protected_spans(events)
    marked: list[tuple[Word, str | None]] = []
    for word, (if_heard, otherwise) in zip(words, _spelt([word.word for word in words], language), strict=True):
        if _mostly_in(word, fillers):
            marked.append((word, if_heard))
        elif not otherwise or not _mostly_in(word, protected):
            marked.append((word, otherwise))
        elif not PSEUDO_WORD.fullmatch(word.word):  # which here would be the unit of the lengthening
            marked.append((word, None))  # an elongated word stays, however it is spelt
    return marked


def needs_times(tokens: Sequence[str], events: Sequence[Event], language: str | None) -> bool:
    """Whether what `with_filler_sounds` says of these tokens can depend on where they are."""
    has_elongation = any(event.label == ELO for event in events)
    has_filler = bool(removable_spans(events))
    return any(
        (otherwise and has_elongation) or (if_heard != otherwise and has_filler)
        for if_heard, otherwise in _spelt(tokens, language)
    )


def _spelt(tokens: Sequence[str], language: str | None) -> list[tuple[str | None, str | None]]:
    """Each token's filler sound where the tagger hears a filler, and where it does not."""
    sounds = filler_sounds(tokens, load_inventory(language or "en"))
    certain = sounds if language else filler_sounds(tokens, load_inventory("en").in_any_language())
    return list(zip(sounds, certain, strict=True))


def _mostly_in(word: Word, spans: Sequence[Span]) -> bool:
    return any(overlap(word.span, span) > (word.end - word.start) / 2 for span in spans)
