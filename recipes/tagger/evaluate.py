"""Score what train.py built, on speakers that it never saw. Takes the same arguments. See docs/training.md."""

import json
from typing import Any

from disfl_plugin.experiment import run_recipe
from disfl_plugin.tagging.training.experiment import TaggerExperiment


def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    for model, sets in TaggerExperiment(hparams, run_opts).evaluate().items():
        for name, figures in sets.items():
            print(f"{model} on {name}: {json.dumps(figures)}")


if __name__ == "__main__":
    run_recipe(main, record=False)
