"""The sums of KDE-Bayes, apart from its estimators so that tagging need not wait for scikit-learn to load."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from disfl_plugin.functional.density import Density, rule_of_thumb

_STRONGEST = 8.0  # nats: a density estimated from a few hundred points is no evidence of more


def log_normalised(scores: np.ndarray) -> np.ndarray:
    """Log-softmax over the first dimension."""
    scores = scores - scores.max(0)
    scores -= np.log(np.exp(scores).sum(0))
    return scores


def relative(log_likelihoods: np.ndarray) -> np.ndarray:
    """Each class's log density relative to all classes' together, and bounded."""
    return np.maximum(log_normalised(log_likelihoods.swapaxes(0, 1)).swapaxes(0, 1), -_STRONGEST)


@dataclass
class KernelBayes:
    """``targets`` index ``classes``. With ``weights``, one for each feature and class, it is the calibrated kind.

    Inputs are ``(samples, features)``, and samples are the last dimension of every result.
    """

    classes: np.ndarray
    points: np.ndarray
    targets: np.ndarray
    bandwidth_scale: float
    log_priors: np.ndarray
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        members = [self.targets == index for index in range(len(self.classes))]
        self.densities = [[self._density(column[rows], column) for rows in members] for column in self.points.T]

    def _density(self, values: np.ndarray, of_all_classes: np.ndarray) -> Density:
        # A feature that is constant in a class borrows its width; one constant everywhere then says nothing.
        width = rule_of_thumb(values) or rule_of_thumb(of_all_classes) or 1.0
        return Density(values, width * self.bandwidth_scale)

    @cached_property
    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        return self.points.min(0), self.points.max(0)

    def log_likelihoods(self, X: np.ndarray) -> np.ndarray:
        """``(features, classes, samples)``."""
        result = np.empty((X.shape[1], len(self.classes), len(X)))
        for rows, densities, column in zip(result, self.densities, np.ascontiguousarray(X.T), strict=True):
            for row, density in zip(rows, densities, strict=True):
                row[:] = density.log_pdf(column)
        return result

    def evidence(self, X: np.ndarray) -> np.ndarray:
        """``(features, classes, samples)``: each feature's term in each class's score."""
        if self.weights is not None:
            return np.asarray(relative(self.log_likelihoods(np.clip(X, *self._range))) * self.weights[..., None])
        evidence = self.log_likelihoods(X)
        evidence -= evidence.max(1, keepdims=True)  # or one far-off value would drown the others
        return evidence

    def log_posteriors(self, evidence: np.ndarray) -> np.ndarray:
        return log_normalised(evidence.sum(0) + self.log_priors[:, None])
