"""Fitting the tagger's decision, and its thresholds, to labelled candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from disfl_plugin.classify import CalibratedKDEBayes
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, Event, overlap
from disfl_plugin.tagging.candidates import DEFAULT_FEATURES, Candidate, find_candidates
from disfl_plugin.tagging.decision import NEITHER, Decision, feature_table
from disfl_plugin.tagging.source import FrameFunction, frame_rows
from disfl_plugin.tagging.training.utterance import Utterance

# Densities from a hundred points with noisy labels do better smoothed well past the rule of thumb.
BANDWIDTH_SCALE = 2.5
# An FP is never called against odds of 3 to 2, whatever that would do for F1.
_THRESHOLDS = {FP: np.arange(0.4, 0.91, 0.05), ELO: np.arange(0.25, 0.61, 0.05)}


@dataclass(frozen=True)
class Labelled:
    """A recording's candidates, what each really is, and its true events."""

    candidates: list[Candidate]
    labels: list[str]
    events: list[Event]


def label_candidates(utterance: Utterance, source: FrameFunction) -> Labelled:
    with torch.inference_mode():
        candidates = list(find_candidates(frame_rows([torch.from_numpy(utterance.samples)], source), DEFAULT_FEATURES))
    events = utterance.events()
    labels = []
    for candidate in candidates:
        shared = {
            label: sum(overlap(candidate.span, e.span) for e in events if e.label == label) for label in (ELO, FP)
        }
        best = max(shared, key=lambda label: shared[label])
        labels.append(best if shared[best] > 0.2 * (candidate.span[1] - candidate.span[0]) else NEITHER)
    return Labelled(candidates, labels, events)


def fit_decision(recordings: Sequence[Labelled], features: Sequence[str] = DEFAULT_FEATURES) -> Decision:
    """The candidates must come from networks that never saw these recordings, as in use."""
    labels = np.array([label for recording in recordings for label in recording.labels])
    if (labels == FP).sum() < 2 or (labels != FP).sum() < 2:
        raise DisflError("too few fillers were found in held-out speech to fit the decision: add data or train longer")
    table = feature_table([candidate for recording in recordings for candidate in recording.candidates], features)
    model = CalibratedKDEBayes(BANDWIDTH_SCALE).fit(table, labels)
    posteriors = dict(zip(model.classes_, model.predict_proba(table).T, strict=True))
    thresholds = {}
    for label, options in _THRESHOLDS.items():
        called = posteriors.get(label, np.zeros(len(labels))) >= options[:, None]
        expected = sum(event.label == label for recording in recordings for event in recording.events)
        f1 = 2 * (called & (labels == label)).sum(1) / (called.sum(1) + max(expected, 1))
        # Smoothed, because a few candidates decide between neighbouring thresholds.
        thresholds[label] = round(float(options[np.convolve(np.pad(f1, 1, "edge"), np.ones(3), "valid").argmax()]), 2)
    return Decision(model.bayes_, features, thresholds)


def with_features(decision: Decision, features: Sequence[str]) -> Decision:
    """The same decision, refitted on some of its features."""
    model = decision.classifier
    points = model.points[:, [decision.features.index(name) for name in features]]
    refitted = CalibratedKDEBayes(model.bandwidth_scale).fit(points, model.classes[model.targets])
    return replace(decision, classifier=refitted.bayes_, features=features)
