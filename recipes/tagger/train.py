"""Train taggers. See docs/training.md."""

from disfl_plugin.experiment import run_recipe
from disfl_plugin.tagging.training.experiment import TaggerExperiment

if __name__ == "__main__":
    run_recipe(lambda hparams, run_opts: TaggerExperiment(hparams, run_opts).train())
