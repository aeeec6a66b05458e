"""Measurements of a tagger that go beyond `disfl score`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from disfl_plugin.audio.reading import Clip
from disfl_plugin.classify import KDEBayes
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.events import ELO, FP, Event
from disfl_plugin.scoring.events import Counts, ratio, score_events
from disfl_plugin.scoring.summary import Figure
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.thesis import SHORTEST_S

SAME_LENGTH_S = 0.03


def reliability(
    events: Mapping[str, Sequence[Event]], labels: Mapping[str, Sequence[Event]], label: str
) -> list[dict[str, float]]:
    """For each third of the events by score, their mean score beside the share that are right."""
    scores, right = [], []
    for name, reference in labels.items():
        for event in (event for event in events[name] if event.label == label):
            scored = score_events([event], reference)
            scores.append(event.score)
            right.append(scored.fillers.matched + scored.elongations.matched)
    return [
        {
            "events": len(part),
            "score": np.take(scores, part).mean().round(2),
            "right": np.take(right, part).mean().round(2),
        }
        for part in np.array_split(np.argsort(scores), 3)
        if len(part)
    ]


@dataclass(frozen=True)
class Choices(Counts):
    fillers_right: int = 0
    fillers: int = 0
    elongations_right: int = 0
    elongations: int = 0

    @property
    def balanced_accuracy(self) -> float:
        return (ratio(self.fillers_right, self.fillers) + ratio(self.elongations_right, self.elongations)) / 2


@dataclass(frozen=True)
class Segment:
    item: Item
    event: Event

    @property
    def length_s(self) -> float:
        return self.event.end - self.event.start

    @property
    def fold(self) -> int:
        return int(self.item.row.number("fold"))


def matched_segments(items: Sequence[Item], labels: Mapping[str, Sequence[Event]]) -> list[Segment]:
    """As many pairs as there can be of an FP and an ELO word whose lengths are within 30 ms."""
    segments = [Segment(item, event) for item in items for event in labels.get(item.id, [])]
    fillers, words = (
        [segment for segment in segments if segment.event.label == label and segment.length_s >= SHORTEST_S]
        for label in (FP, ELO)
    )
    gaps = abs(np.subtract.outer([fp.length_s for fp in fillers], [word.length_s for word in words]))
    unmatched = gaps > SAME_LENGTH_S + 1e-6
    pairs = zip(*linear_sum_assignment(gaps + unmatched), strict=True)
    return [segment for a, b in pairs if not unmatched[a, b] for segment in (fillers[a], words[b])]


def by_tagger(segments: Sequence[Segment], taggers: Mapping[int, Tagger]) -> Figure:
    """Each segment is cut out and heard alone, by the tagger that never saw its fold."""
    clips = [Clip(segment.item.clip.path, *segment.event.span) for segment in segments]
    return choices(segments, [taggers[part.fold].is_filler(clip) for part, clip in zip(segments, clips, strict=True)])


def by_length(segments: Sequence[Segment]) -> Figure:
    def called_filler(segment: Segment) -> bool:
        others = [other for other in segments if other.fold != segment.fold]
        model = KDEBayes().fit([[other.length_s] for other in others], [other.event.label for other in others])
        return bool(model.predict([[segment.length_s]])[0] == FP)

    return choices(segments, [called_filler(segment) for segment in segments])


def choices(segments: Sequence[Segment], called_filler: Sequence[bool]) -> Figure:
    results = [
        Choices(int(called), 1) if segment.event.label == FP else Choices(0, 0, int(not called), 1)
        for segment, called in zip(segments, called_filler, strict=True)
    ]
    return Figure.of(results, [segment.item.speaker for segment in segments], "balanced_accuracy")
