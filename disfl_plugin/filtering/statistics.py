"""Counts and rates of hesitation, as a tidy table."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import Literal, TypeVar

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, REP, Event, Word, overlap
from disfl_plugin.lexicon.inventory import FILLED_SOUNDS

Grouping = Literal["both", "recording", "speaker"]
GROUPINGS: tuple[Grouping, ...] = ("both", "recording", "speaker")
S = TypeVar("S", Event, Word)
Cell = str | int | float | None

SHORTEST_PAUSE_S = 0.25  # Goldman-Eisler's threshold: a shorter silence may be the closure of a stop
_DIGITS = 3


@dataclass
class _Tally:
    """One speaker's part of one recording, or the sum of several such. Lists hold lengths in seconds."""

    time_s: float = 0.0
    has_words: bool = True
    words: int = 0
    repetitions: int = 0
    repeated_words: int = 0
    filler_sounds: list[str] = field(default_factory=list)
    fillers: list[float] = field(default_factory=list)
    elongations: list[float] = field(default_factory=list)
    pauses: list[float] = field(default_factory=list)

    def add(self, other: "_Tally") -> None:
        self.time_s += other.time_s
        self.has_words &= other.has_words
        self.words += other.words
        self.repetitions += other.repetitions
        self.repeated_words += other.repeated_words
        self.filler_sounds += other.filler_sounds
        self.fillers += other.fillers
        self.elongations += other.elongations
        self.pauses += other.pauses


def statistics_table(annotations: Iterable[Annotation], by: Grouping = "both") -> list[dict[str, Cell]]:
    """The rows of `disfl stats`.

    Args:
        annotations: From a tagger, a `Transcriber` or an `Aligner`. One without a name goes by its number, from 1.
        by: A row for each speaker in each recording (``both``), for each ``recording``, or for each ``speaker``.

    Returns:
        Rows that all have the same columns, in the order of their first recording. What is not known is None.

    Example:
        >>> talk = Annotation(id="talk", duration=30.0, events=[Event(1.0, 1.5, "FP", "m")])
        >>> row = statistics_table([talk])[0]
        >>> row["fillers_per_minute"], row["fillers_m"], row["words"]
        (2.0, 1, None)
    """
    if by not in GROUPINGS:
        raise DisflError(f"rows are grouped by one of {', '.join(GROUPINGS)}, not {by!r}")
    groups: dict[tuple[tuple[str, Cell], ...], _Tally] = defaultdict(_Tally)
    for number, annotation in enumerate(map(_in_milliseconds, annotations), 1):
        name = annotation.name or str(number)
        recording: dict[str, Cell] = {"recording": name, "channel": annotation.channel}
        tallies = _tallies(annotation)
        whole = _Tally()
        for speaker, tally in tallies.items():
            whole.add(tally)
            if by == "both":
                groups[*recording.items(), ("speaker", speaker or None)].add(tally)
            elif by == "speaker":  # a speaker without a name is known by the recording
                groups[(("speaker", speaker or name),)].add(tally)
        if by == "recording":
            whole.time_s = annotation.duration
            groups[tuple(recording.items())].add(whole)
    return [dict(key) | _measures(tally) for key, tally in groups.items()]


def _in_milliseconds(annotation: Annotation) -> Annotation:
    """Times as a file of results has them, so that the file gives the same table."""

    def rounded(spans: Sequence[S]) -> list[S]:
        return [replace(span, start=round(span.start, _DIGITS), end=round(span.end, _DIGITS)) for span in spans]

    duration_s = round(annotation.duration, _DIGITS)
    return replace(annotation, duration=duration_s, events=rounded(annotation.events), words=rounded(annotation.words))


def _tallies(annotation: Annotation) -> dict[str, _Tally]:
    """By speaker. One who is alone has the whole recording's time, and each of several has the time of their turns."""
    has_words = annotation.text is not None or bool(annotation.words)
    tallies: dict[str, _Tally] = defaultdict(lambda: _Tally(has_words=has_words))
    sounds: list[Word | Event] = [word for word in annotation.words if word.label != FP]
    sounds += [event for event in annotation.events if event.label == FP]
    sounds.sort(key=lambda sound: sound.start)
    for speaker, turn in groupby(sounds, key=lambda sound: sound.speaker or annotation.speaker):
        tallies[speaker].add(_turn_tally(list(turn)))
    for event in annotation.events:
        if event.label == ELO:
            tallies[_speaker_of(event, sounds) or annotation.speaker].elongations.append(event.end - event.start)
    if len(tallies) <= 1:
        tallies[next(iter(tallies), annotation.speaker)].time_s = annotation.duration
    return tallies


def _speaker_of(event: Event, sounds: Sequence[Word | Event]) -> str:
    if event.speaker or not sounds:
        return event.speaker
    return min(sounds, key=lambda sound: (not overlap(sound.span, event.span), abs(sound.start - event.start))).speaker


def _turn_tally(turn: Sequence[Word | Event]) -> _Tally:
    words = [sound for sound in turn if isinstance(sound, Word)]
    fillers = [sound for sound in turn if isinstance(sound, Event)]
    return _Tally(
        time_s=turn[-1].end - turn[0].start,
        words=len(words),
        repetitions=sum(label == REP for label, _ in groupby(word.label for word in words)),
        repeated_words=sum(word.label == REP for word in words),
        filler_sounds=[filler.sound for filler in fillers],
        fillers=[filler.end - filler.start for filler in fillers],
        pauses=list(_pauses(turn)),
    )


def _pauses(turn: Sequence[Word | Event]) -> Iterator[float]:
    for before, after in pairwise(turn):
        silence_s = round(after.start - before.end, _DIGITS)
        if silence_s >= SHORTEST_PAUSE_S:
            yield silence_s


def _measures(tally: _Tally) -> dict[str, Cell]:
    minutes = tally.time_s / 60
    hundreds = tally.words / 100
    by_sound = {f"fillers_{sound}": tally.filler_sounds.count(sound) for sound in FILLED_SOUNDS}
    from_sound = {
        "time_s": tally.time_s,
        "fillers": len(tally.fillers),
        "fillers_per_minute": _ratio(len(tally.fillers), minutes),
        **by_sound,
        "fillers_other": len(tally.fillers) - sum(by_sound.values()),
        "filler_mean_s": fmean(tally.fillers) if tally.fillers else None,
        "filler_median_s": median(tally.fillers) if tally.fillers else None,
        "filler_total_s": math.fsum(tally.fillers),
        "elongations": len(tally.elongations),
        "elongations_per_minute": _ratio(len(tally.elongations), minutes),
        "elongation_mean_s": fmean(tally.elongations) if tally.elongations else None,
    }
    from_words = {
        "words": tally.words,
        "words_per_minute": _ratio(tally.words, minutes),
        "fillers_per_100_words": _ratio(len(tally.fillers), hundreds),
        "elongations_per_100_words": _ratio(len(tally.elongations), hundreds),
        "repetitions": tally.repetitions,
        "repeated_words": tally.repeated_words,
        "repetitions_per_100_words": _ratio(tally.repetitions, hundreds),
        "pauses": len(tally.pauses),
        "pauses_per_minute": _ratio(len(tally.pauses), minutes),
        "pause_mean_s": fmean(tally.pauses) if tally.pauses else None,
        "pause_total_s": math.fsum(tally.pauses),
    }
    measures = from_sound | (from_words if tally.has_words else dict.fromkeys(from_words))
    return {name: _rounded(value) for name, value in measures.items()}


def _ratio(count: int, per: float) -> float | None:
    return count / per if 0 < per < math.inf else None


def _rounded(value: float | None) -> float | None:
    return None if value is None or math.isinf(value) else round(value, _DIGITS)
