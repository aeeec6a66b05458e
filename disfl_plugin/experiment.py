"""The start of every recipe: the command line, the YAML and the output folder."""

import os
import sys
from collections.abc import Callable
from typing import Any

import speechbrain as sb
import torch
from hyperpyyaml import load_hyperpyyaml

from disfl_plugin.devices import own_device
from disfl_plugin.errors import DisflError


def run_recipe(main: Callable[[dict[str, Any], dict[str, Any]], None], record: bool = True) -> None:
    """Call ``main(hparams, run_opts)``. With ``record``, the settings and a log go in the output folder."""
    hparams_file, options, overrides = sb.parse_arguments(sys.argv[1:])
    try:
        with open(hparams_file, encoding="utf-8") as file:  # noqa: PTH123
            hparams = load_hyperpyyaml(file, overrides)
    except (OSError, ValueError, KeyError, DisflError) as error:
        unset = "'data_folder' is a !PLACEHOLDER" in str(error)
        sys.exit("Give the corpus as --data_folder DIR" if unset else f"{hparams_file}: {error}")
    run_opts = {name: getattr(options, name) for name in options.overridden_args}
    if "device" in run_opts:
        run_opts["device"] = own_device(run_opts["device"])
    elif "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        run_opts["device"] = own_device("cuda")  # or a recipe's own default would be the same for every process
    torch.set_flush_denormal(True)  # tiny gradients would slow a CPU several times over
    sb.utils.distributed.ddp_init_group(options)
    if record:
        sb.create_experiment_directory(hparams["output_folder"], hparams_file, overrides, save_env_desc=False)
    try:
        main(hparams, run_opts)
    except DisflError as error:
        sys.exit(str(error))
