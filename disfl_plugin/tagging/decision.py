"""FP, ELO or neither: KDE-Bayes on each candidate's measurements."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.events import ELO, FP, Event, Span
from disfl_plugin.functional.bayes import KernelBayes
from disfl_plugin.functional.grid import FRAME_RATE
from disfl_plugin.lexicon.inventory import FILLED_SOUNDS
from disfl_plugin.tagging.candidates import FEATURES, SHORTEST, Candidate
from disfl_plugin.tagging.network import SOUNDS

NEITHER = "neither"


@dataclass(frozen=True)
class Edges:
    """How far an FP stops short of a word that adjoins it. "Uh I'm" has no clear boundary, and the word must stay.

    Attributes:
        lead_frames: Taken off the start, where a word runs on into the filler.
        tail_frames: Taken off the end, where the filler runs on into a word.
    """

    lead_frames: int = 0
    tail_frames: int = 0

    def trimmed(self, candidate: Candidate) -> Span:
        """The candidate's span in seconds. A short one keeps `SHORTEST` frames, and yields at its end first."""
        start, end = (round(edge * FRAME_RATE) for edge in candidate.span)
        if candidate.word_after:
            end -= min(self.tail_frames, max(0, end - start - SHORTEST))
        if candidate.word_before:
            start += min(self.lead_frames, max(0, end - start - SHORTEST))
        return start / FRAME_RATE, end / FRAME_RATE


@dataclass(frozen=True)
class Decision:
    """A candidate becomes an event where a label's posterior reaches its threshold. ELO comes first.

    With a threshold for `NEITHER`, a rejected candidate with that chance of being an FP is given too, under that label.
    """

    classifier: KernelBayes
    features: Sequence[str]
    thresholds: Mapping[str, float]
    edges: Edges = Edges()

    def events(self, candidates: Sequence[Candidate]) -> list[Event]:
        return [event for event in self.verdicts(candidates) if event]

    def verdicts(self, candidates: Sequence[Candidate]) -> list[Event | None]:
        """Each candidate's event, if it is one."""
        if not candidates:
            return []
        evidence = self.classifier.evidence(feature_table(candidates, self.features))
        posteriors = np.exp(self.classifier.log_posteriors(evidence))
        return list(map(self._verdict, candidates, posteriors.T, np.moveaxis(evidence, -1, 0)))

    def _verdict(self, candidate: Candidate, posteriors: np.ndarray, evidence: np.ndarray) -> Event | None:
        classes = self.classifier.classes.tolist()
        chance = dict(zip(classes, posteriors, strict=True))
        label = next((label for label in (ELO, FP) if chance.get(label, 0) >= self.thresholds[label]), None)
        if label is None and chance.get(FP, 0) >= self.thresholds.get(NEITHER, math.inf):
            label = NEITHER
        if label is None:
            return None
        sound = max(FILLED_SOUNDS if label == FP else SOUNDS, key=lambda sound: candidate.sounds[SOUNDS.index(sound)])
        word_span = candidate.word_span if label == ELO else None
        shares = self._shares(evidence, posteriors, classes.index(label))
        span = candidate.span if label == ELO else self.edges.trimmed(candidate)
        return Event(*span, label, sound, float(chance[label]), word_span, shares)

    def _shares(self, evidence: np.ndarray, posteriors: np.ndarray, chosen: int) -> dict[str, float]:
        """Terms that add up to the log-odds of the chosen class against its closest rival."""
        rival = max(
            (index for index in range(len(posteriors)) if index != chosen),
            key=lambda index: posteriors[index],
        )
        terms = np.vstack([evidence, self.classifier.log_priors])
        return dict(zip([*self.features, "prior"], (terms[:, chosen] - terms[:, rival]).tolist(), strict=True))

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        model = self.classifier
        settings = {
            "features": list(self.features),
            "classes": model.classes.tolist(),
            "thresholds": dict(self.thresholds),
            "edges": asdict(self.edges),
            "bandwidth_scale": model.bandwidth_scale,
        }
        arrays = {"points": model.points, "targets": model.targets}
        if model.weights is not None:
            arrays |= {"weights": model.weights, "biases": model.log_priors}
        return settings, {name: torch.tensor(array) for name, array in arrays.items()}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> "Decision":
        classes, arrays = np.array(settings["classes"]), {name: tensor.numpy() for name, tensor in tensors.items()}
        log_priors = arrays.get("biases", np.full(len(classes), -np.log(len(classes))))
        model = KernelBayes(
            classes, arrays["points"], arrays["targets"], settings["bandwidth_scale"], log_priors, arrays.get("weights")
        )
        if unknown := set(settings["features"]) - set(FEATURES):
            raise ValueError(f"unknown feature {unknown.pop()}")
        thresholds = {label: float(settings["thresholds"][label]) for label in (FP, ELO)}
        return cls(model, settings["features"], thresholds, Edges(**settings["edges"]))


def feature_table(candidates: Sequence[Candidate], features: Sequence[str]) -> np.ndarray:
    return np.array([[candidate.features[name] for name in features] for candidate in candidates])
