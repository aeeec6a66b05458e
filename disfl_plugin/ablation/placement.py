"""Measures of a verbatim, timed transcript."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from disfl_plugin.events import FP, Event, Span, Word, overlap
from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.lexicon.text import filler_sounds
from disfl_plugin.recognisers.spelling import as_spoken


def fillers_put_back(reference: Sequence[str], words: Sequence[Word], inventory: Inventory) -> tuple[int, int]:
    """How many of a person's fillers the verbatim ``words`` have between the same two words, and how many there are.

    The two texts are aligned by edit distance, without their fillers. Each filler of ``words`` counts once at most.
    """
    is_filler = [sound is not None for sound in filler_sounds(reference, inventory)]
    written, expected = _fluent_and_gaps(reference, is_filler)
    heard, found = _fluent_and_gaps([word.word for word in words], [word.label == FP for word in words])
    same_gaps = defaultdict(set)
    for step in Levenshtein.opcodes(written, heard):
        for offset in range(max(step.src_end - step.src_start, step.dest_end - step.dest_start) + 1):
            gap = min(step.src_start + offset, step.src_end)
            same_gaps[gap].add(min(step.dest_start + offset, step.dest_end))
    hits = 0
    for gap in expected.elements():
        match = next((other for other in sorted(same_gaps[gap]) if found[other]), None)
        if match is not None:
            found[match] -= 1
            hits += 1
    return hits, expected.total()


def _fluent_and_gaps(tokens: Sequence[str], is_filler: Sequence[bool]) -> tuple[list[str], Counter[int]]:
    """The spoken words, and the number of fillers before each."""
    fluent: list[str] = []
    gaps: Counter[int] = Counter()
    for token, filler in zip(tokens, is_filler, strict=True):
        if filler:
            gaps[len(fluent)] += 1
        else:
            fluent += as_spoken(token)
    return fluent, gaps


def badly_timed(words: Sequence[Word], events: Sequence[Event]) -> int:
    """The number of words that have no length, or whose span holds most of a filled pause."""
    fillers = [event for event in events if event.label == FP]
    return sum(
        word.end <= word.start or any(2 * overlap(word.span, event.span) > event.end - event.start for event in fillers)
        for word in words
        if word.label != FP
    )


def keyword_span(words: Sequence[Word], keyword: str) -> Span | None:
    """Where one or two words spell the keyword, or None unless that is in exactly one place."""
    letters = ["".join(as_spoken(word.word)) for word in words]
    spans = [
        (words[first].start, words[last].end)
        for first in range(len(words))
        for last in range(first, min(first + 2, len(words)))
        if "".join(letters[first : last + 1]) == keyword.replace(" ", "")
    ]
    return spans[0] if len(spans) == 1 else None
