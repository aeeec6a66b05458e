"""Naive Bayes over one kernel density per feature and class (Hamzah 2016, chapter 5)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from disfl_plugin.functional.bayes import KernelBayes


class KDEBayes(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that also scores tensors of shape ``(..., features)``.

    ``priors`` is ``"equal"`` (the thesis), ``"empirical"`` or one probability per class.
    ``bandwidth_scale`` multiplies Silverman's rule of thumb.

    >>> model = KDEBayes().fit([[18.0], [21.0], [24.0], [9.0], [12.0], [15.0]], ["FP"] * 3 + ["ELO"] * 3)
    >>> str(model.predict([[22.0]])[0])
    'FP'
    """

    def __init__(self, priors: str | ArrayLike = "equal", bandwidth_scale: float = 1.0) -> None:
        self.priors = priors
        self.bandwidth_scale = bandwidth_scale

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, _as_array(X), _as_array(y), dtype=np.float64, copy=True)
        check_classification_targets(y)
        if not self.bandwidth_scale > 0:
            raise ValueError(f"bandwidth_scale must be above 0, not {self.bandwidth_scale}")
        self.classes_, targets = np.unique(y, return_inverse=True)
        priors = self._log_priors(np.bincount(targets))
        self.bayes_ = KernelBayes(self.classes_, X, targets, self.bandwidth_scale, priors)
        return self

    @property
    def log_priors_(self) -> np.ndarray:
        return self.bayes_.log_priors

    def _log_priors(self, counts: np.ndarray) -> np.ndarray:
        named = {"equal": np.ones(len(counts)), "empirical": counts}
        priors = np.asarray(named.get(self.priors, ()) if isinstance(self.priors, str) else self.priors, float)
        if priors.shape != counts.shape or not (priors > 0).all():
            raise ValueError(f"priors must be 'equal', 'empirical' or {len(counts)} numbers above 0")
        return np.asarray(np.log(priors / priors.sum()))

    def _log_posteriors(self, X: np.ndarray) -> np.ndarray:
        return self.bayes_.log_posteriors(self.bayes_.evidence(X))

    def _apply(self, score: Callable[[np.ndarray], np.ndarray], X: Any) -> Any:
        """Run ``score``, whose last dimension is samples. A tensor comes back as a tensor, on its device."""
        check_is_fitted(self)
        if not isinstance(X, torch.Tensor):
            return np.moveaxis(score(validate_data(self, X, reset=False, dtype=np.float64)), -1, 0)
        rows = _as_array(X.double()).reshape(-1, X.shape[-1])
        rows = validate_data(self, rows, reset=False, ensure_min_samples=0)
        scores = torch.from_numpy(score(rows)).movedim(-1, 0)
        dtype = X.dtype if X.is_floating_point() else torch.get_default_dtype()
        scores = scores.clamp(min=torch.finfo(dtype).min).to(X.device, dtype)
        return scores.reshape(*X.shape[:-1], *scores.shape[1:])

    def log_likelihoods(self, X: Any) -> Any:
        """Each feature's log density under each class: ``(..., features, classes)``."""
        return self._apply(lambda rows: self.bayes_.log_likelihoods(rows), X)

    def predict_log_proba(self, X: Any) -> Any:
        return self._apply(self._log_posteriors, X)

    def predict_proba(self, X: Any) -> Any:
        return self._apply(lambda rows: np.exp(self._log_posteriors(rows)), X)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_log_proba(X).argmax(-1)
        return np.asarray(self.classes_[_as_array(best)])


def _as_array(values: Any) -> Any:
    return values.detach().cpu().numpy() if isinstance(values, torch.Tensor) else values
