"""What search has learnt: a projection of the encoder's frames, the beliefs' weights, and a calibration."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from disfl_plugin.errors import DisflError
from disfl_plugin.search.matching import BELIEFS, combined
from disfl_plugin.storage.model_file import open_model, save_model

_SHIPPED = Path(__file__).parent / "models"


@dataclass(frozen=True)
class Projection:
    """Toward what tells phones apart, and away from what tells speakers apart."""

    source: str
    layers: Sequence[int]
    fingerprint: str
    mean: Tensor
    matrix: Tensor

    def __call__(self, frames: Tensor) -> Tensor:
        return normalize((frames.float().cpu() - self.mean) @ self.matrix, dim=1)


@dataclass(frozen=True)
class Scoring:
    """A hit's score is ``sigmoid(slope * combined belief + bias)``. ``silence`` is the cue for removing it, if any."""

    beliefs: Sequence[str]
    weights: Sequence[float]
    silence: str | None
    slope: float
    bias: float
    threshold: float

    def __call__(self, beliefs: Tensor) -> Tensor:
        return torch.sigmoid(self.slope * combined(beliefs, self.weights) + self.bias)


@dataclass(frozen=True)
class SearchModel:
    scoring: Scoring
    projection: Projection | None = None

    def save(self, folder: str | Path) -> None:
        encoder = asdict(self.projection) if self.projection else {}
        tensors = {name: encoder.pop(name) for name in ("mean", "matrix") if encoder}
        save_model(folder, "search", {"scoring": asdict(self.scoring), "encoder": encoder}, tensors)

    @classmethod
    def load(cls, method: str | Path = "default") -> "SearchModel":
        shipped = method in ("default", "paper")
        if not shipped and not Path(method).exists():
            raise DisflError(f"{method}: no such method; use default, paper or a model folder")
        with open_model(_SHIPPED / method if shipped else method, "search") as (settings, tensors):
            scoring = Scoring(**settings["scoring"])
            if unknown := set(scoring.beliefs) - set(BELIEFS):
                raise ValueError(f"unknown belief {unknown.pop()}")
            return cls(scoring, Projection(**settings["encoder"] | tensors) if settings["encoder"] else None)
