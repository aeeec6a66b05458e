"""Putting timed words and the tagger's events together, so that each sound is a word or a filler and never both."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from disfl_plugin.events import ELO, FP, Event, Word
from disfl_plugin.filtering.filter import without_meaningful
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, load_inventory
from disfl_plugin.recognisers.word_spans import fillers_beside, held_word

_SAME_FILLER_S = 0.5  # between a written filler and the event that is the same sound, with no word between them
_COMMONEST_SOUND = "a"
_SENTENCE_ENDS = (".", "?", "!")


def verbatim_words(
    words: Sequence[Word], sounds: Sequence[str | None], events: Sequence[Event], language: str | None
) -> tuple[list[Word], list[Event]]:
    """Add the fillers that a text omits, and label its words.

    Args:
        words: Aligned, in order.
        sounds: For each word, the sound of the filler that it spells, or None.
        events: The tagger's.
        language: For the spelling of the added fillers.

    Returns:
        The words, with every filler among them, and the events. Each filler is one word and one event, both
        labelled ``FP`` and with the same times. An elongated word is labelled ``ELO``, and its event names it.
    """
    real = [word for word, sound in zip(words, sounds, strict=True) if not sound]
    events = fillers_beside(without_meaningful(events, real, language), [word.span for word in real])
    starts = [word.start for word in real]

    # Gap 0 is before the first word, gap 1 after it, and so on.
    heard = defaultdict(list)
    for event in events:
        if event.label == FP:
            heard[bisect_right(starts, event.start)].append(event)
    written = defaultdict(list)
    for word, sound in zip(words, sounds, strict=True):
        if sound:
            event = Event(word.start, word.end, FP, sound, speaker=word.speaker, word=word.word)
            written[bisect_left(starts, word.start)].append(event)

    case = _case_of(real)
    verbatim: list[Word] = []
    fillers = []
    for gap in range(len(real) + 1):
        for event in sorted(_matched(written[gap], heard[gap]), key=lambda event: event.start):
            speaker = event.speaker or _nearest_speaker(event, real[max(0, gap - 1) : gap + 1])
            text = event.word
            if not text or PSEUDO_WORD.fullmatch(text):
                text = _in_case(filler_spelling(event.sound, language), case, speaker, verbatim[-1:])
            verbatim.append(Word(text, event.start, event.end, label=FP, speaker=speaker))
            fillers.append(replace(event, speaker=speaker, word=""))
        verbatim += real[gap : gap + 1]

    verbatim, elongations = _with_elongations(verbatim, [event for event in events if event.label == ELO])
    return verbatim, sorted([*fillers, *elongations], key=lambda event: event.start)


def _matched(written: Sequence[Event], heard: Sequence[Event]) -> Iterator[Event]:
    """The fillers between two words. One that both have gets the text's spelling and the tagger's times."""
    claims: dict[Event, list[Event]] = {event: [] for event in heard}
    for filler in sorted(written, key=lambda filler: min((_distance(filler, event) for event in heard), default=0)):
        # Two written fillers share an event only if both lie in it.
        near = [event for event in heard if _distance(filler, event) < (0 if claims[event] else _SAME_FILLER_S)]
        if near:
            claims[min(near, key=lambda event: _distance(filler, event))].append(filler)
        else:
            yield filler
    for event, claimants in claims.items():
        if not claimants:
            yield event
        for index, filler in enumerate(sorted(claimants, key=lambda filler: filler.start)):
            share_s = (event.end - event.start) / len(claimants)
            end = event.end if index == len(claimants) - 1 else event.start + (index + 1) * share_s
            yield replace(filler, start=event.start + index * share_s, end=end, score=event.score)


def _distance(first: Event | Word, second: Event | Word) -> float:
    """The seconds between two spans, or minus their overlap."""
    return max(first.start, second.start) - min(first.end, second.end)


def _nearest_speaker(event: Event, neighbours: Sequence[Word]) -> str:
    return min(neighbours, key=lambda word: _distance(event, word)).speaker if neighbours else ""


def _with_elongations(words: Sequence[Word], events: Sequence[Event]) -> tuple[list[Word], list[Event]]:
    """Label each elongated word, and name it in its event. A held sound in a written filler is no ELO."""
    labelled = list(words)
    spans = [word.span for word in words]
    named = []
    for event in events:
        index = held_word(spans, event)
        if index is None:
            named.append(event)
        elif words[index].label != FP:
            labelled[index] = replace(words[index], label=ELO)
            word = words[index]
            # The tagger knows no words, so its span is only a guess. The whole held sound stays protected.
            word_span = min(word.start, event.start), max(word.end, event.end)
            named.append(replace(event, word=word.word, speaker=word.speaker, word_span=word_span))
    return labelled, named


def filler_spelling(sound: str, language: str | None) -> str:
    """How a language writes a filled pause. One that has no spellings gets one that is a word nowhere.

    >>> filler_spelling("m", "en"), filler_spelling("e", "es"), filler_spelling("m", "de")
    ('um', 'ee', 'uhm')
    """
    fillers = load_inventory(language or "en").fillers or load_inventory("en").in_any_language().fillers
    first_spellings = {own_sound: spelling for spelling, own_sound in reversed(list(fillers.items()))}
    return first_spellings.get(sound) or first_spellings.get(_COMMONEST_SOUND) or next(iter(fillers))


def _case_of(words: Sequence[Word]) -> str:
    text = " ".join(word.word for word in words)
    if text.isupper() and text.rstrip(".?!") not in ("I", "OK"):
        return "upper"
    has_capitals = any(word.word[0].isupper() and word.word.partition("'")[0] != "I" for word in words)
    return "sentence" if has_capitals or text.endswith(_SENTENCE_ENDS) else "lower"


def _in_case(spelling: str, case: str, speaker: str, previous: Sequence[Word]) -> str:
    """An added filler follows the text's use of capitals. The text's own words are never changed."""
    if case == "upper":
        return spelling.upper()
    begins_sentence = all(word.word.endswith(_SENTENCE_ENDS) or word.speaker != speaker for word in previous)
    return spelling.capitalize() if case == "sentence" and begins_sentence else spelling
