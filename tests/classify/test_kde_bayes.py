import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import iqr, norm
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator

from disfl_plugin.classify import CalibratedKDEBayes, KDEBayes


def exact_posteriors(X, y, queries):
    scores = np.zeros((len(queries), y.max() + 1))
    for label in range(y.max() + 1):
        for points, values in zip(X[y == label].T, queries.T, strict=True):
            width = 0.9 * min(points.std(ddof=1), iqr(points) / 1.349) * len(points) ** -0.2
            scores[:, label] += logsumexp(norm.logpdf(values[:, None], points, width), 1) - np.log(len(points))
    return softmax(scores, 1)


@pytest.mark.parametrize("model", [KDEBayes(), CalibratedKDEBayes()], ids=str)
def test_is_a_scikit_learn_estimator(model):
    assert all(check["status"] in ("passed", "skipped") for check in check_estimator(model, on_skip=None))


@given(st.integers(0, 999), st.sampled_from(["normal", "standard_cauchy", "exponential", "uniform"]), st.integers(1, 9))
def test_posteriors_equal_the_exact_sum(seed, shape, features):
    rng = np.random.default_rng(seed)
    y = np.arange(rng.integers(15, 400)) % 3
    X = getattr(rng, shape)(size=(len(y), features)) + 0.3 * y[:, None]
    queries = np.vstack([X[:60] + rng.normal(0, scale, X[:60].shape) for scale in (0.1, 1, 30)])
    assert abs(KDEBayes().fit(X, y).predict_proba(queries) - exact_posteriors(X, y, queries)).max() < 1e-3


@pytest.mark.parametrize(
    ("densities", "expected"),
    [([[0.090, 0.0028]], 0.97), ([[0.51, 1.50], [0.14, 0.04]], 0.54), ([[0.40, 0.20], [0.03, 0.90]], 0.06)],
)
def test_worked_examples_of_the_thesis(densities, expected, monkeypatch):
    model = KDEBayes().fit(np.random.default_rng(0).normal(size=(9, len(densities))), [0] * 3 + [1] * 6)
    monkeypatch.setattr(model.bayes_, "log_likelihoods", lambda _: np.log(densities)[..., None])
    assert model.predict_proba(np.zeros((1, len(densities))))[0, 0] == pytest.approx(expected, abs=0.005)


def test_constant_features_and_far_values():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    useful = rng.normal(3 * y)[:, None]
    model = KDEBayes().fit(np.c_[useful, np.full(100, 0.1)], y)
    expected = KDEBayes().fit(useful, y).predict_proba([[0.0], [3.0]])
    np.testing.assert_allclose(model.predict_proba([[0, 0.1], [3, 1e9]]), expected, atol=1e-3)
    far = model.predict_proba([[1e300, 0], [-1e300, -1e300], [1e12, 0]])
    np.testing.assert_allclose(far.sum(1), 1)
    assert KDEBayes().fit([[1], [1], [2], [2]], list("aabb")).predict([[0.9], [2.2]]).tolist() == ["a", "b"]


def test_tensors_score_as_arrays_do():
    X, y = torch.randn(60, 2), torch.arange(60) % 3
    model = KDEBayes().fit(X, y)
    scores = model.predict_log_proba(X.reshape(3, 20, 2))
    assert scores.shape == (3, 20, 3) and scores.dtype == torch.float32
    np.testing.assert_allclose(scores.reshape(60, 3), model.predict_log_proba(X.numpy()), atol=1e-5)


def test_calibration_undoes_double_counting():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    X = rng.normal(y)[:, None] + rng.normal(0, 0.05, (2000, 6))
    plain, calibrated = (
        log_loss(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:]))
        for model in (KDEBayes(), CalibratedKDEBayes())
    )
    assert calibrated < 0.62 < 1 < plain  # the best possible is 0.58
