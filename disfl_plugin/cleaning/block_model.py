"""Which block candidates to delete: a linear rule or the voting ensemble, and their model files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from disfl_plugin.cleaning.blocks import PAPER_FEATURES, WORD_FEATURES, Block, find_blocks, measure
from disfl_plugin.cleaning.tracks import Analysis
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.model_file import open_model, save_model

if TYPE_CHECKING:
    from disfl_plugin.classify.voting import Vote

_SHIPPED = Path(__file__).parent / "models" / "default"


@dataclass(frozen=True)
class Linear:
    """Predicts True where ``X @ weights[:-1] + weights[-1]`` is above 0."""

    weights: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X @ self.weights[:-1] + self.weights[-1] > 0)


@dataclass(frozen=True)
class BlockModel:
    """An ensemble keeps its training ``points`` (features, then the label), from which it is refitted when loaded."""

    features: Sequence[str]
    classifier: "Linear | Vote"
    points: np.ndarray | None = None

    @classmethod
    def ensemble(cls, features: Sequence[str], points: np.ndarray, votes: int) -> "BlockModel":
        from disfl_plugin.classify.voting import Vote, members  # scikit-learn takes a second to import

        if not 1 <= votes <= len(members(0)):
            raise DisflError(f"the vote must be from 1 to {len(members(0))}, not {votes}")
        return cls(features, Vote(votes).fit(points[:, :-1], points[:, -1]), points)

    @property
    def needs_voice(self) -> bool:
        return not set(self.features).isdisjoint(PAPER_FEATURES)

    def check_metadata(self, metadata: Mapping[str, float]) -> None:
        if missing := set(self.features) - {*PAPER_FEATURES, *WORD_FEATURES, *metadata}:
            raise DisflError(f"the block model needs metadata: give --meta {min(missing)}=NUMBER")

    def deleted(self, analysis: Analysis, metadata: Mapping[str, float]) -> list[Block]:
        blocks = find_blocks(analysis)
        rows = [measure(block, analysis, metadata) for block in blocks]
        if not rows:
            return []
        verdicts = self.classifier.predict(np.array([[row[name] for name in self.features] for row in rows]))
        return [block for block, delete in zip(blocks, verdicts, strict=True) if delete]

    def save(self, folder: str | Path) -> None:
        settings: dict[str, object] = {"features": list(self.features)}
        if isinstance(self.classifier, Linear):
            save_model(folder, "block", settings, {"weights": torch.tensor(self.classifier.weights)})
        else:
            save_model(
                folder, "block", settings | {"votes": self.classifier.votes}, {"points": torch.tensor(self.points)}
            )

    @classmethod
    def load(cls, model: str | Path = "default", votes: int | None = None) -> "BlockModel":
        with open_model(_SHIPPED if model == "default" else model, "block") as (settings, tensors):
            if "points" in tensors:
                return cls.ensemble(settings["features"], tensors["points"].numpy(), votes or settings["votes"])
            if votes:
                raise DisflError(f"{model}: this block model is no ensemble, so it has no vote")
            return cls(settings["features"], Linear(tensors["weights"].numpy()))
