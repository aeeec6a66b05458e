"""Distil a `lite` tagger from each `default` that train.py built. Takes the same arguments. See docs/training.md."""

from pathlib import Path
from typing import Any

from material import prepare, with_defaults

from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.experiment import run_recipe
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.examples import unlabelled_examples


def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    output, run_opts = Path(hparams["output_folder"]), with_defaults(hparams, run_opts)
    folders = {None: output} | {int(folder.name): folder for folder in sorted(output.glob("folds/*"))}
    teachers = {
        fold: Tagger.load(folder / "default", device=run_opts["device"], precision=run_opts["precision"])
        for fold, folder in folders.items()
    }
    recordings = [item.clip for item in find_inputs(hparams["unlabelled"])]
    _, examples, caches = prepare(hparams, run_opts)
    examples += unlabelled_examples(recordings, caches, hparams["unlabelled_copies"], hparams["seed"])
    for fold, folder in folders.items():
        seen = [example for example in examples if fold is None or example.fold != fold]
        student = hparams["distiller"].distil(teachers[fold], seen, output / "save" / f"lite-{fold}".lower(), run_opts)
        student.save(folder / "lite")


if __name__ == "__main__":
    run_recipe(main, record=False)
