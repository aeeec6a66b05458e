"""Scoring events against reference labels, by the rules in docs/scoring.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from disfl_plugin.events import ELO, FP, UNSURE, WORD, Event, Span, merge_spans, overlap, subtract_spans

Match = Literal["widened", "overlap", "collar100", "collar200"]
WIDENING_S = 0.25
_COLLAR_S = {"collar100": 0.1, "collar200": 0.2}
_EPSILON_S = 1e-6  # labels are written in decimals, which floats only approximate


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")


@dataclass(frozen=True)
class Counts:
    """A result that keeps its counts, so that results add up."""

    def __add__(self, other: Self) -> Self:
        return total([self, other])


C = TypeVar("C", bound=Counts)


def table(results: Sequence[Counts]) -> np.ndarray:
    """One row of counts for each result."""
    return np.fromiter(chain.from_iterable(vars(result).values() for result in results), int).reshape(len(results), -1)


def total(results: Sequence[C]) -> C:
    return type(results[0])(*table(results).sum(0).tolist())


@dataclass(frozen=True)
class Detection(Counts):
    matched: int = 0
    found: int = 0
    expected: int = 0

    @property
    def precision(self) -> float:
        return ratio(self.matched, self.found)

    @property
    def recall(self) -> float:
        return ratio(self.matched, self.expected)

    @property
    def f1(self) -> float:
        return ratio(2 * self.matched, self.found + self.expected)


@dataclass(frozen=True)
class Damage(Counts):
    damaged: int = 0
    words: int = 0

    @property
    def per_1000(self) -> float:
        return 1000 * ratio(self.damaged, self.words)

    @property
    def kept(self) -> float:
        return 1 - ratio(self.damaged, self.words)


def detect(found: Sequence[Span], expected: Sequence[Span], match: Match = "overlap") -> Detection:
    """The largest one-to-one matching. With a collar, both ends must lie within it."""
    if not found or not expected:
        return Detection(0, len(found), len(expected))
    starts, ends = np.array(expected).T
    partners = []
    for start, end in found:
        if match in _COLLAR_S:
            near = np.maximum(abs(starts - start), abs(ends - end)) <= _COLLAR_S[match] + _EPSILON_S
        else:
            slack = (WIDENING_S if match == "widened" else 0) - _EPSILON_S
            near = (starts - slack < end) & (start < ends + slack)
        partners.append(np.flatnonzero(near))
    columns, rows = np.concatenate(partners), np.cumsum([0, *map(len, partners)])
    graph = csr_array((np.ones(len(columns)), columns, rows), (len(found), len(expected)))
    return Detection(int((maximum_bipartite_matching(graph) >= 0).sum()), len(found), len(expected))


def damage(words: Sequence[Span], removed: Iterable[Span]) -> Damage:
    """Count the words that ``removed`` covers by more than half."""
    removed = merge_spans(removed)
    left = (sum(end - start for start, end in subtract_spans([word], removed)) for word in words)
    lost = sum(kept < (end - start) / 2 - _EPSILON_S for kept, (start, end) in zip(left, words, strict=True))
    return Damage(lost, len(words))


@dataclass(frozen=True)
class TaggingScore:
    fillers: Detection
    elongations: Detection
    words: Damage
    elongated_words: Damage


def _detect_beside_unsure(
    found: Sequence[Span], expected: Sequence[Span], unsure: Sequence[Span], match: Match
) -> Detection:
    """As `detect`, but an unmatched span that overlaps an unsure one does not count as found."""
    detection = detect(found, expected, match)
    judged = [span for span in found if not any(overlap(span, place) > _EPSILON_S for place in unsure)]
    if len(judged) == len(found):
        return detection
    # Of the largest matchings, one matches as many judged spans as can be, so the order of events changes nothing.
    false_alarms = len(judged) - detect(judged, expected, match).matched
    return Detection(detection.matched, detection.matched + false_alarms, detection.expected)


def score_events(events: Sequence[Event], reference: Sequence[Event], match: Match = "widened") -> TaggingScore:
    """Score one recording.

    Args:
        events: What a tagger found.
        reference: Labelled ``FP``, ``ELO``, ``word`` or ``unsure``. An ELO is a word too. An unsure span is no word,
            and an unmatched event that overlaps one is no false alarm.
        match: When a filler counts as found.

    Returns:
        The counts, which add up over recordings.

    Example:
        >>> score_events([Event(0, 1, FP), Event(4, 5, FP)], [Event(0, 1, FP), Event(4, 5, UNSURE)]).fillers
        Detection(matched=1, found=1, expected=1)
    """

    def spans(of: Sequence[Event], *labels: str) -> list[Span]:
        return [event.span for event in of if event.label in labels]

    removed = spans(events, FP)
    unsure = spans(reference, UNSURE)
    return TaggingScore(
        _detect_beside_unsure(removed, spans(reference, FP), unsure, match),
        _detect_beside_unsure(spans(events, ELO), spans(reference, ELO), unsure, "overlap"),
        damage(spans(reference, ELO, WORD), removed),
        damage(spans(reference, ELO), removed),
    )
