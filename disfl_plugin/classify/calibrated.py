"""KDE-Bayes with a fitted weight on each feature, so that its posteriors can be taken at their word."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize

from disfl_plugin.classify.kde_bayes import KDEBayes
from disfl_plugin.functional.bayes import log_normalised, relative

_RIDGE = 0.5


class CalibratedKDEBayes(KDEBayes):
    """Naive Bayes counts correlated features twice, and trusts a weak one as much as a strong one.

    Here the posterior is ``softmax(bias + sum(weight * log relative density))``. The biases and the weights
    (0 or more, one for each feature and class) maximise the likelihood of the training labels, with each
    point left out of its own density. A value outside the training range counts as the nearest inside it.
    """

    def __init__(self, bandwidth_scale: float = 1.0) -> None:
        super().__init__("empirical", bandwidth_scale)

    def fit(self, X: Any, y: Any) -> Self:
        super().fit(X, y)
        self.bayes_.weights, self.bayes_.log_priors = self._calibrate(relative(self._left_out_log_likelihoods()))
        return self

    def _left_out_log_likelihoods(self) -> np.ndarray:
        result = self.bayes_.log_likelihoods(self.bayes_.points)
        for rows, densities in zip(result, self.bayes_.densities, strict=True):
            for index, density in enumerate(densities):
                own = self.bayes_.targets == index
                peak = 1 / (density.bandwidth * np.sqrt(2 * np.pi))
                others = np.maximum(own.sum() * np.exp(rows[index, own]) - peak, 1e-3 * peak)
                rows[index, own] = np.log(others / max(own.sum() - 1, 1))
        return result

    def _calibrate(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape, classes = evidence.shape[:2], len(self.classes_)
        truth = np.eye(classes)[self.bayes_.targets].T

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            weights, biases = parameters[:-classes], parameters[-classes:]
            log_posteriors = log_normalised((weights.reshape(*shape, 1) * evidence).sum(0) + biases[:, None])
            residuals = np.exp(log_posteriors) - truth
            gradient = np.r_[(evidence * residuals).sum(2).ravel() + 2 * _RIDGE * weights, residuals.sum(1)]
            return -(log_posteriors * truth).sum() + _RIDGE * weights @ weights, gradient

        start = np.full(shape, 0.5).ravel()
        bounds = [(0, None)] * len(start) + [(None, None)] * classes
        best = minimize(loss, np.r_[start, self.log_priors_], jac=True, bounds=bounds).x
        return best[:-classes].reshape(shape), best[-classes:]
