"""A fitted clip classifier, and its model file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from disfl_plugin.audio.reading import Audio
from disfl_plugin.classify import LSSVM, KDEBayes
from disfl_plugin.clips.features import EncoderVector, FookVector, ThesisVector, Vector, read_clip, vectors
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.storage.model_file import open_model, save_model

_VECTORS = {kind.__name__: kind for kind in (ThesisVector, FookVector, EncoderVector)}
# Each fit is convex or closed-form and takes a moment, so a file holds the training points and not a pickle.
_ESTIMATORS = {
    kind.__name__: kind
    for kind in (KDEBayes, LSSVM, KNeighborsClassifier, LinearDiscriminantAnalysis, LogisticRegression)
}


@dataclass(frozen=True)
class Classification:
    """``scores`` has one value for each label, and they add up to 1."""

    label: str
    scores: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return {"label": self.label, "scores": {label: round(score, 4) for label, score in self.scores.items()}}


class ClipClassifier:
    """`disfl classify`. The recipes `fp_elo` and `stutter_types` make these; `load` opens one."""

    def __init__(self, vector: Vector, estimator: BaseEstimator, points: np.ndarray, labels: Sequence[str]) -> None:
        self.vector, self.estimator = vector, estimator
        self.points = points.astype(np.float32)
        self.classes, self.targets = np.unique(labels, return_inverse=True)
        self._model = make_pipeline(StandardScaler(), clone(estimator)).fit(self.points.astype(float), self.targets)

    def classify(self, clip: Audio, sample_rate: int = SAMPLE_RATE) -> Classification:
        point = vectors(self.vector, [read_clip(clip, sample_rate)])
        if hasattr(self._model, "predict_proba"):
            scores = self._model.predict_proba(point)[0]
        else:
            margins = self._model.decision_function(point)[0]
            scores = softmax([-margins, margins] if len(self.classes) == 2 else margins)
        return Classification(
            str(self.classes[scores.argmax()]), dict(zip(self.classes.tolist(), scores.tolist(), strict=True))
        )

    def save(self, folder: str | Path) -> None:
        defaults = type(self.estimator)().get_params()
        changed = {name: value for name, value in self.estimator.get_params().items() if value != defaults[name]}
        settings = {
            "classes": self.classes.tolist(),
            "vector": {"type": type(self.vector).__name__, **asdict(self.vector)},
            "estimator": {"type": type(self.estimator).__name__, **changed},
        }
        save_model(
            folder, "classifier", settings, {"points": torch.tensor(self.points), "targets": torch.tensor(self.targets)}
        )

    @classmethod
    def load(cls, model: str | Path, encoder: str | Path | None = None, device: str = "cpu") -> "ClipClassifier":
        with open_model(model, "classifier") as (settings, tensors):
            vector = _VECTORS[settings["vector"].pop("type")](**settings["vector"])
            if isinstance(vector, EncoderVector):
                vector.load(str(encoder) if encoder else None, device)
            estimator = _ESTIMATORS[settings["estimator"].pop("type")](**settings["estimator"])
            return cls(
                vector,
                estimator,
                tensors["points"].numpy(),
                np.array(settings["classes"])[tensors["targets"].numpy()].tolist(),
            )
