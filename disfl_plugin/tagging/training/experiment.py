"""The tagger's recipe from its settings to its output folder: what `recipes/tagger` runs."""

import json
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch

from disfl_plugin.encoders.base import Encoder
from disfl_plugin.encoders.precision import dtype_of
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.output import write_text
from disfl_plugin.tagging.evidence import EncoderEvidence
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.cached import CachedEncoder
from disfl_plugin.tagging.training.examples import Example
from disfl_plugin.tagging.training.recipe import Fold, TaggerRecipe
from disfl_plugin.tagging.training.thesis import fit_thesis


class TaggerExperiment:
    """``hparams`` are those of ``hparams/tagger.yaml``, and ``run_opts`` SpeechBrain's."""

    def __init__(self, hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
        self.hparams = hparams
        self.output_folder = Path(hparams["output_folder"])
        self.cache_folder = Path(hparams["cache_folder"])
        self.run_opts = {"device": "cuda:0" if torch.cuda.is_available() else "cpu"} | run_opts
        self.dtype = dtype_of(run_opts.get("precision", "auto"), self.run_opts["device"])
        self.run_opts["precision"] = "bf16" if self.dtype == torch.bfloat16 else "fp32"
        self._encoders: dict[str, CachedEncoder] = {}

    def train(self) -> None:
        """Save each of ``models`` as ``OUT/NAME``, and the ones to test as ``OUT/folds/FOLD/NAME``."""
        hparams = self.hparams
        if unknown := set(hparams["models"]) - {*hparams["trainers"], "thesis"}:
            raise DisflError(f"models: there is no trainer for {min(unknown)}")
        utterances, examples = hparams["corpora"].read(self.cache_folder)
        _check_folds(examples, hparams["folds"], hparams["test_folds"])

        @cache
        def encoder(name: str) -> CachedEncoder:
            return self._cached(hparams["encoders"][name]().compute_in(self.dtype).to(self.run_opts["device"]))

        recipe = TaggerRecipe(
            examples,
            hparams["trainers"],
            hparams["rounds"],
            hparams["finishing"],
            encoder,
            self._load(hparams["teacher"]).source if hparams["teacher"] else None,
            hparams["test_folds"],
            hparams["features"],
            hparams["edges"],
            self.output_folder / "save",
            self.run_opts,
        )
        for model in hparams["models"]:
            if model == "thesis":
                seen = {fold: [own for own in utterances if own.fold != fold] for fold in recipe.saved_folds}
                taggers = {fold: fit_thesis(own) for fold, own in seen.items()}
            else:
                taggers = recipe.taggers(model)
            for earlier in self.output_folder.glob(f"folds/*/{model}"):
                shutil.rmtree(earlier)  # or they would be evaluated in the new model's name
            for fold, tagger in taggers.items():
                tagger.save(self._folder(model, fold))

    def evaluate(self) -> dict[str, Any]:
        """The figures of each model on each of ``evaluation_sets``. They and the events are saved too."""
        folds: list[Fold] = [None, *range(self.hparams["folds"])]
        sets = {name: make() for name, make in self.hparams["evaluation_sets"].items()}
        figures: dict[str, Any] = {}
        for model in self.hparams["models"]:
            if missing := [fold for fold in folds if not self._folder(model, fold).is_dir()]:
                raise DisflError(f"{self._folder(model, missing[0])}: no such model; train with all the test_folds")
            taggers = {fold: self._load(self._folder(model, fold)) for fold in folds}
            figures[model] = {}
            for name, evaluation_set in sets.items():
                results, figures[model][name] = evaluation_set.evaluate(model, taggers, self.cache_folder)
                lines = [json.dumps(result.to_json()) + "\n" for result in results]
                write_text(self.output_folder / "events" / f"{model}.{name}.jsonl", "".join(lines))
        write_text(self.output_folder / "results.json", json.dumps(figures, indent=1))
        return figures

    def _folder(self, model: str, fold: Fold) -> Path:
        return self.output_folder / model if fold is None else self.output_folder / "folds" / str(fold) / model

    def _cached(self, encoder: Encoder) -> CachedEncoder:
        """One copy of each encoder serves all the taggers."""
        return self._encoders.setdefault(encoder.model_id, CachedEncoder(encoder, self.cache_folder / "frames"))

    def _load(self, model: str | Path) -> Tagger:
        tagger = Tagger.load(model, device=self.run_opts["device"], precision=self.run_opts["precision"])
        source = tagger.source
        if not isinstance(source, EncoderEvidence):
            return tagger
        encoders = list(map(self._cached, source.encoders))
        return Tagger(EncoderEvidence(encoders, source.networks, source.shares), tagger.decision)


def _check_folds(examples: Sequence[Example], folds: int, test_folds: Sequence[int]) -> None:
    present = {example.fold for example in examples if example.fold is not None}
    if outside := present - set(range(folds)):
        raise DisflError(f"a manifest has fold {min(outside)}; number the {folds} folds from 0")
    if len(present) < 2 or not present.issuperset(test_folds):
        raise DisflError(
            f"the speech fills {len(present)} of the {folds} folds, so none can be held out; "
            "give more speakers, or more recordings if there is no spk_id"
        )
