"""What the two classification studies share: the clips, both ways to validate, and the tables."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from tqdm import tqdm

from disfl_plugin.classify import KDEBayes
from disfl_plugin.classify.validation import Outcome, Validation
from disfl_plugin.clips.features import read_clip
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.storage.tables import markdown_table, write_table

logger = logging.getLogger(__name__)

Outcomes = dict[str, Outcome]  # by the way of validating


class Study:
    def __init__(self, items: Sequence[Item], output_folder: str | Path, folds: int, seed: int) -> None:
        self.labels, speakers = [item.row["label"] for item in items], [item.speaker for item in items]
        self.validations = {"random": Validation(self.labels, speakers, False, folds, seed)}
        if all(item.has_speaker for item in items):
            self.validations["speakers apart"] = Validation(self.labels, speakers, True, folds, seed)
        else:
            logger.warning(
                "Not every clip has a speaker (spk_id, or CLASS/SPEAKER/ folders), so only random folds are used"
            )
        self.strictest = list(self.validations)[-1]
        self.folder = Path(output_folder)
        self.clips = [read_clip(item.clip) for item in tqdm(items, "Reading", disable=None)]
        logger.info("%s; %d speakers", dict(Counter(self.labels)), len(set(speakers)))

    def run(self, X: np.ndarray, options: Sequence[BaseEstimator]) -> Outcomes:
        return {name: validation.run(X, options) for name, validation in self.validations.items()}

    def length_alone(self) -> Outcomes:
        """The baseline that shows how much of a score needs no listening."""
        return self.run(np.log([[len(clip)] for clip in self.clips]), [KDEBayes()])

    def best_of(self, runs: Mapping[Any, Outcomes]) -> Outcomes:
        return {
            name: validation.best_of({key: outcomes[name] for key, outcomes in runs.items()})
            for name, validation in self.validations.items()
        }

    def columns(self, outcomes: Outcomes, per_class: bool = False) -> dict[str, float]:
        """Both ways of validating, side by side."""
        return {
            f"{measure} ({name})": value
            for name, validation in self.validations.items()
            for measure, value in validation.figures(outcomes[name].predicted, per_class).items()
        }

    def headline(self, outcomes: Outcomes) -> dict[str, object]:
        estimate = self.validations[self.strictest].interval(outcomes[self.strictest].predicted)
        return {**self.columns(outcomes), f"balanced ({self.strictest})": f"{estimate:.1f}"}

    def write(self, name: str, rows: Sequence[Mapping[str, object]], show: bool = False) -> None:
        write_table(self.folder / name, rows)
        if show:
            print(markdown_table(rows))
