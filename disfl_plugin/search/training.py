"""Fitting search: the projection of the encoder's frames, and weights and thresholds from scored trials."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.functional.grid import frames_of
from disfl_plugin.search.matching import combined
from disfl_plugin.search.model import Projection, Scoring
from disfl_plugin.tagging.training.utterance import Utterance

_STATES = 3  # of each phone: its start, middle and end
_SHRINKAGE = 0.05


def phone_frames(utterance: Utterance, frames: Tensor, leave_out: Collection[str]) -> tuple[Tensor, list[str]]:
    """The frames of words, each with its phone state. Leaving the test's terms out keeps the result general."""
    rows: list[int] = []
    states: list[str] = []
    for token, piece, *span in utterance.timed_pieces():
        if piece.phone and token.text not in leave_out:
            own = range(len(frames))[frames_of((span[0], span[1]))]
            rows += own
            states += [f"{piece.phone}{_STATES * step // len(own)}" for step in range(len(own))]
    return frames[rows], states


def fit_projection(encoder: WhisperEncoder, labelled: Iterable[tuple[Tensor, list[str]]], size: int) -> Projection:
    """Linear discriminants of the phone states, with every state counting alike."""
    parts, names = zip(*labelled, strict=True)
    frames, states = (
        torch.cat(parts).float(),
        torch.from_numpy(np.unique(np.concatenate(names), return_inverse=True)[1]),
    )
    mean = frames.mean(0)
    centres = (
        torch.zeros(int(states.max()) + 1, frames.shape[1]).index_add(0, states, frames - mean)
        / states.bincount()[:, None]
    )
    within = frames - mean - centres[states]
    variances, axes = torch.linalg.eigh(within.T @ within / len(within))
    whiten = axes / (variances + _SHRINKAGE * variances.mean()).sqrt()
    directions = torch.linalg.svd(centres @ whiten, full_matrices=False).Vh[:size].T
    return Projection(encoder.source, encoder.layers, encoder.fingerprint, mean, whiten @ directions)


@dataclass(frozen=True)
class Trials:
    """A trial is one query against one sentence. Its places are those that would decide it:

    on the keyword if the sentence has it, and anywhere if not. ``owner`` is each place's trial.
    """

    beliefs: Tensor
    owner: Tensor
    positive: np.ndarray
    same_speaker: np.ndarray
    speakers: np.ndarray
    folds: np.ndarray

    def best(self, weights: Sequence[float]) -> np.ndarray:
        """Each trial's highest combined belief."""
        return (
            torch.zeros(len(self.positive))
            .scatter_reduce(0, self.owner, combined(self.beliefs, weights), "amax")
            .numpy()
        )

    def worth(self, among: np.ndarray) -> np.ndarray:
        """Each trial's weight, so that the few trials of the same speaker count as much as all the others."""
        groups = self.same_speaker.astype(int)
        return np.asarray(among / np.maximum(np.bincount(groups[among], minlength=2), 1)[groups])


def weight_choices(beliefs: int) -> list[tuple[float, ...]]:
    """Twentieths that add up to 1, with the first belief, which proposes the places, never left out."""
    steps = [
        steps
        for steps in product(range(21), repeat=beliefs - 1)
        if sum(steps) <= (20 if beliefs == 2 else 8) and sum(steps) < 20
    ]
    return [((20 - sum(rest)) / 20, *(step / 20 for step in rest)) for rest in steps]


def fit_scoring(
    trials: Trials, among: np.ndarray, beliefs: Sequence[str], silence: str | None, miss_cost: float
) -> Scoring:
    """The weights and threshold with the least cost on the trials ``among``, where a false alarm costs 1."""
    worth, options = trials.worth(among), []
    for weights in weight_choices(len(beliefs)):
        scores = trials.best(weights)
        order = np.argsort(-scores, kind="stable")
        savings = np.cumsum((worth * np.where(trials.positive, miss_cost, -1))[order])
        options.append((savings.max(), weights, scores[order[savings.argmax()]]))
    _, weights, lowest = max(options)
    scores = trials.best(weights)[among]
    spread = scores.std() + 1e-9
    curve = LogisticRegression(C=1e3).fit(scores[:, None] / spread, trials.positive[among], 1e3 * worth[among])
    slope, bias = max(float(curve.coef_[0, 0] / spread), 1e-3), float(curve.intercept_[0])
    return Scoring(beliefs, weights, silence, slope, bias, float(1 / (1 + np.exp(-(slope * lowest + bias)))))
