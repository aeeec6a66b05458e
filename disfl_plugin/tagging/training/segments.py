"""The thesis's task: FP or ELO, for segments that length alone cannot tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.corpus.item import Item
from disfl_plugin.events import ELO, FP, Event, overlap
from disfl_plugin.scoring.events import Counts, ratio
from disfl_plugin.scoring.summary import Figure
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.thesis import SHORTEST_S

SAME_LENGTH_S = 0.03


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


def cut_out(segments: Sequence[Segment], taggers: Mapping[str, Tagger]) -> Figure:
    """Each segment is heard alone. ``taggers`` has one for each recording's ID."""
    called_filler = []
    for segment in segments:
        clip = segment.item.clip
        alone = replace(clip, start_s=clip.start_s + segment.event.start, end_s=clip.start_s + segment.event.end)
        called_filler.append(taggers[segment.item.id].is_filler(alone))
    return choices(segments, called_filler)


def in_context(segments: Sequence[Segment], results: Sequence[Annotation]) -> Figure:
    """A segment is called a filler if the FPs of its whole recording cover more than half of it."""
    fillers = {result.id: [event.span for event in result.events if event.label == FP] for result in results}
    covered_s = [sum(overlap(span, segment.event.span) for span in fillers[segment.item.id]) for segment in segments]
    return choices(segments, [own > segment.length_s / 2 for own, segment in zip(covered_s, segments, strict=True)])


def choices(segments: Sequence[Segment], called_filler: Sequence[bool]) -> Figure:
    results = [
        Choices(int(called), 1) if segment.event.label == FP else Choices(0, 0, int(not called), 1)
        for segment, called in zip(segments, called_filler, strict=True)
    ]
    return Figure.of(results, [segment.item.speaker for segment in segments], "balanced_accuracy")
