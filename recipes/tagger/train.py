"""Train the `default` and `thesis` taggers from verbatim transcripts. See docs/training.md."""

from functools import partial
from pathlib import Path
from typing import Any

from material import prepare, with_defaults

from disfl_plugin.experiment import run_recipe
from disfl_plugin.tagging.training.crossfit import CrossFit
from disfl_plugin.tagging.training.thesis import fit_thesis


def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    output, encoder, run_opts = Path(hparams["output_folder"]), hparams["encoder"], with_defaults(hparams, run_opts)
    corpus, examples, caches = prepare(hparams, run_opts)
    train = partial(hparams["trainer"].train, examples, encoder.width, output / "save", run_opts)
    fit = CrossFit(corpus, encoder, caches.frames, train)
    for fold in [None, *(fit.folds if hparams["cross_validate"] else [])]:
        folder = output if fold is None else output / "folds" / str(fold)
        fit.tagger(without=fold).save(folder / "default")
        fit_thesis([utterance for utterance in corpus if utterance.fold != fold]).save(folder / "thesis")


if __name__ == "__main__":
    run_recipe(main)
