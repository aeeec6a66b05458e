"""The types that every stage speaks. All times are seconds of the original audio."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import accumulate
from typing import Any, Final, NamedTuple

SAMPLE_RATE: Final = 16_000
FP: Final = "FP"
ELO: Final = "ELO"
REP: Final = "REP"  # a word that is said again: every copy but the last
WORD: Final = "word"  # in reference labels and corrections
UNSURE: Final = "unsure"  # in reference labels: it may be a filler or a word, so it counts as neither

Span = tuple[float, float]


def to_samples(seconds: float, sample_rate: float = SAMPLE_RATE) -> int:
    """The one rounding from seconds to samples (or to frames, given a frame rate)."""
    return round(seconds * sample_rate)


@dataclass(frozen=True)
class Event:
    """A filled pause (``FP``) or the held sound of an elongated word (``ELO``).

    A cut, a search hit or a span from a user's label file is an event too, with its own text as the label.

    Attributes:
        start: In seconds.
        end: In seconds.
        label: ``FP`` or ``ELO``, from a tagger.
        sound: The vowel or consonant that is held, such as ``a`` or ``m``.
        score: The probability that the label is right.
        word_span: The speech around an ELO, which no filter touches.
        shares: Each feature's part in the log-odds of the label.
        speaker: Who said it, where that is known.
        word: The elongated word, where there is a transcript.
        place: The file and row that it was read from, for error messages.
    """

    start: float
    end: float
    label: str
    sound: str = ""
    score: float = 1.0
    word_span: Span | None = field(default=None, compare=False, repr=False)
    shares: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)
    speaker: str = field(default="", repr=False)
    word: str = field(default="", repr=False)
    place: str = field(default="", compare=False, repr=False)

    @property
    def span(self) -> Span:
        return self.start, self.end

    def shifted(self, by_s: float) -> "Event":
        word = self.word_span and (self.word_span[0] + by_s, self.word_span[1] + by_s)
        return replace(self, start=self.start + by_s, end=self.end + by_s, word_span=word)

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "start": round(self.start, 3),
            "end": round(self.end, 3),
            "label": self.label,
            "sound": self.sound,
            "score": round(self.score, 3),
        }
        if self.speaker:
            fields["speaker"] = self.speaker
        if self.word:
            fields["word"] = self.word
        if explain:
            fields["shares"] = {name: round(share, 2) for name, share in self.shares.items()}
        return fields


@dataclass(frozen=True)
class Word:
    """A timed word. From subtitles without word times, it is all the text of a cue.

    Attributes:
        word: As it is written.
        start: In seconds.
        end: In seconds.
        label: ``FP``, ``ELO`` or ``REP``, and empty for a fluent word.
        speaker: Who said it, where that is known.
        place: The file and row that it was read from, for error messages.
    """

    word: str
    start: float
    end: float
    _: KW_ONLY
    label: str = ""
    speaker: str = ""
    place: str = field(default="", compare=False, repr=False)

    @property
    def span(self) -> Span:
        return self.start, self.end

    def shifted(self, by_s: float) -> "Word":
        return replace(self, start=self.start + by_s, end=self.end + by_s)

    def to_json(self) -> dict[str, Any]:
        fields = {"word": self.word, "start": round(self.start, 3), "end": round(self.end, 3)}
        if self.label:
            fields["label"] = self.label
        if self.speaker:
            fields["speaker"] = self.speaker
        return fields


class Interval(NamedTuple):
    """A span with any text, such as a cut with its reason."""

    start: float
    end: float
    label: str

    @property
    def span(self) -> Span:
        return self.start, self.end


def overlap(a: Span, b: Span) -> float:
    """Seconds that two spans share."""
    return max(0.0, min(a[1], b[1]) - max(a[0], b[0]))


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Sort spans, and join those that touch or overlap."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif end > start:
            merged.append((start, end))
    return merged


def subtract_spans(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    """The parts of ``spans`` that no hole covers.

    >>> subtract_spans([(0, 5)], [(1, 2), (4, 9)])
    [(0, 1), (2, 4)]
    """
    holes = merge_spans(holes)
    parts = []
    for start, end in merge_spans(spans):
        index = bisect_right(holes, start, key=lambda hole: hole[1])
        while index < len(holes) and holes[index][0] < end:
            parts.append((start, holes[index][0]))
            start = holes[index][1]
            index += 1
        parts.append((start, end))
    return [(start, end) for start, end in parts if end > start]


class TimeMap:
    """Carries times between a recording and its copy with ``cuts`` removed.

    >>> TimeMap([(1.0, 1.5)]).to_original(1.25)
    1.75
    """

    def __init__(self, cuts: Iterable[Span] = ()) -> None:
        self.cuts = merge_spans(cuts)
        self._removed = [0.0, *accumulate(end - start for start, end in self.cuts)]
        self._seams = [start - gone for (start, _), gone in zip(self.cuts, self._removed, strict=False)]

    def to_original(self, time_s: float, is_end: bool = False) -> float:
        """On a seam, a start falls after the cut and an end before it."""
        if is_end:
            return time_s + self._removed[bisect_left(self._seams, time_s - 1e-9)]
        return time_s + self._removed[bisect_right(self._seams, time_s + 1e-9)]

    def span_to_original(self, span: Span) -> Span:
        start = self.to_original(span[0])
        return start, max(start, self.to_original(span[1], is_end=True))

    def to_edited(self, time_s: float) -> float:
        """A time inside a cut falls on its seam."""
        passed = bisect_right(self.cuts, time_s, key=lambda cut: cut[1])
        edited = time_s - self._removed[passed]
        return min(edited, self._seams[passed]) if passed < len(self.cuts) else edited
