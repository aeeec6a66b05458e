"""Scoring trained taggers on speech that they never heard."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.labels import read_reference
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.folds import assign_folds
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.manifests import find_inputs, read_transcribed
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.events import ELO, FP, WORD, Event
from disfl_plugin.scoring.events import Detection, Match, detect, score_events
from disfl_plugin.scoring.summary import Figure, score_tagging
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training import segments
from disfl_plugin.tagging.training.augmentation import noisy, reverberant
from disfl_plugin.tagging.training.corpus import Labeller
from disfl_plugin.tagging.training.examples import sound_folds
from disfl_plugin.tagging.training.recipe import Fold
from disfl_plugin.tagging.training.sounds import through_mp3
from disfl_plugin.tagging.training.utterance import Utterance

Labels = Mapping[str, Sequence[Event]]  # by the recordings' IDs
CHANNELS: dict[str, Callable[[Tensor], Tensor]] = {
    "noise at 10 dB": lambda samples: noisy(samples[None], torch.tensor([10.0]))[0],
    "reverberation": lambda samples: reverberant(samples[None])[0],
    "MP3 at 16 kbit/s": lambda samples: torch.from_numpy(through_mp3(samples.numpy(), 16_000)),
}


@dataclass(kw_only=True)
class EvaluationSet:
    """Some recordings, and what can be measured on them.

    Attributes:
        audio: A folder or a manifest.
        reference: What is known of its fillers. ``labels`` has all of them, ``some labels`` only some, and
            ``transcripts`` has them all without times. ``fluent`` speech and ``sounds`` hold none.
        labels: The label file, for ``labels`` and ``some labels``.
        matches: The rules by which a filler counts as found. Each gives a set of figures.
        in_training: Whether the taggers learnt from it. If so, each recording goes to the one that never saw its fold.
        worse_channels: The models that also hear it through each of `CHANNELS`.
    """

    audio: str
    reference: Literal["labels", "some labels", "transcripts", "fluent", "sounds"]
    labels: str = ""
    matches: Sequence[Match] = ("widened",)
    in_training: bool = True
    worse_channels: Sequence[str] = ()
    items: list[Item] = field(init=False)

    def __post_init__(self) -> None:
        self.items = read_transcribed(self.audio) if self.reference == "transcripts" else find_inputs([self.audio])

    def tagger_for_each(self, taggers: Mapping[Fold, Tagger]) -> list[Tagger]:
        if not self.in_training:
            return [taggers[None]] * len(self.items)
        deal = sound_folds if self.reference == "sounds" else assign_folds
        return [taggers[fold] for fold in deal(self.items, len(taggers) - 1)]

    def tagged(self, taggers: Mapping[Fold, Tagger], channel: str | None = None) -> list[Annotation]:
        """``taggers`` has one for each fold that it never saw, and under None the one that saw all."""
        results = []
        for item, tagger in zip(
            tqdm(self.items, channel, disable=None, leave=False), self.tagger_for_each(taggers), strict=True
        ):
            samples = read_audio(item.clip)
            if channel:
                torch.manual_seed(zlib.crc32(item.id.encode()))
                samples = CHANNELS[channel](samples)
            tags = tagger.tag(samples)
            results.append(Annotation(audio=item.audio, id=item.id, duration=tags.duration, events=tags.events))
        return results

    def evaluate(
        self, model: str, taggers: Mapping[Fold, Tagger], cache_folder: Path
    ) -> tuple[list[Annotation], dict[str, Any]]:
        """The events of each recording, and every figure that this set can give, ready for JSON."""
        results = self.tagged(taggers)
        if self.reference in ("fluent", "sounds"):
            return results, false_alarms(results)
        labels = self._reference_labels(cache_folder)
        speakers = {item.id: item.speaker for item in self.items}
        if self.reference == "some labels":
            return results, {"transcribed fillers found": found_between_words(results, labels, speakers).to_json()}

        def scores(results: Sequence[Annotation], match: Match) -> dict[str, Any]:
            return {name: figure.to_json() for name, figure in score_tagging(results, labels, speakers, match).items()}

        figures: dict[str, Any] = {match: scores(results, match) for match in self.matches}
        known = {event.label for events in labels.values() for event in events} & {FP, ELO}
        figures["reliability"] = {
            label: reliability(results, labels, label, self.matches[0]) for label in sorted(known)
        }
        for channel in CHANNELS if model in self.worse_channels else []:
            figures[channel] = scores(self.tagged(taggers, channel), self.matches[0])
        if pairs := segments.matched_segments(self.items, labels):
            by_id = {item.id: tagger for item, tagger in zip(self.items, self.tagger_for_each(taggers), strict=True)}
            figures["FP or ELO, of one length"] = {
                "cut out": segments.cut_out(pairs, by_id).to_json(),
                "in context": segments.in_context(pairs, results).to_json(),
            }
        return results, figures

    def _reference_labels(self, cache_folder: Path) -> Labels:
        if self.reference == "transcripts":
            labeller = Labeller(cache_folder / "alignments")
            return {item.id: _aligned(item, labeller) for item in self.items}
        picked = read_reference(self.labels).pick_each(list(map(blank_annotation, self.items)))
        return {item.id: own.events for item, own in zip(self.items, picked, strict=True) if own}


def _aligned(item: Item, labeller: Labeller) -> list[Event]:
    """Model-labelled times for a recording that has only a transcript."""
    tokens = labeller(read_audio(item.clip), item.transcript or "") or ()
    timed = Utterance(item.id, item.speaker, None, tokens).timed_tokens()
    return [Event(start, end, FP if token.filler_sound else WORD) for token, start, end in timed if token.text]


def false_alarms(results: Sequence[Annotation]) -> dict[str, float]:
    """For recordings that hold no filler."""
    fillers = sum(event.label == FP for result in results for event in result.events)
    minutes = sum(result.duration for result in results) / 60
    return {"fillers": fillers, "minutes": round(minutes, 1), "per 10 min": round(10 * fillers / minutes, 2)}


def found_between_words(results: Sequence[Annotation], labels: Labels, speakers: Mapping[str, str]) -> Figure:
    """The share of the labelled fillers that have an FP between the two words around them.

    An aligner's own times for a filler are not used, since it takes them from a tagger.
    """
    detections: list[Detection] = []
    for result in results:
        words = [label for label in labels.get(result.id, []) if label.label != FP]
        gaps = []
        for filler in (label for label in labels.get(result.id, []) if label.label == FP):
            start = max((word.end for word in words if word.start < filler.start), default=0.0)
            end = min((word.start for word in words if word.start >= filler.start), default=result.duration)
            gaps.append((start, end))
        detections.append(detect([event.span for event in result.events if event.label == FP], gaps))
    return Figure.of(detections, [speakers[result.id] for result in results], "recall")


def reliability(results: Sequence[Annotation], labels: Labels, label: str, match: Match) -> list[dict[str, float]]:
    """For each third of the events by score, their mean score beside the share that are right."""
    has_words = any(event.label == WORD for events in labels.values() for event in events)
    scores = []
    right = []
    for result in (result for result in results if result.id in labels or not has_words):
        for event in (event for event in result.events if event.label == label):
            scored = score_events([event], labels.get(result.id, []), match)
            detection = scored.fillers if label == FP else scored.elongations
            if detection.found:  # not where the reference is unsure
                scores.append(event.score)
                right.append(detection.matched)
    return [
        {
            "events": len(third),
            "score": np.take(scores, third).mean().round(2),
            "right": np.take(right, third).mean().round(2),
        }
        for third in np.array_split(np.argsort(scores), 3)
        if len(third)
    ]
