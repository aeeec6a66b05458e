"""The guide's change to a recipe is the example's, and the example trains."""

import re
import runpy
import subprocess
import sys

import soundfile
import torch
from hyperpyyaml import load_hyperpyyaml

from tests.conftest import ROOT
from tests.filtering.test_filter import FLUENT
from tests.speechbrain.test_speechbrain import VERBATIM

RECIPE = ROOT / "examples/ctc_recipe"


def test_the_guide_shows_every_line_of_the_example_that_uses_the_plugin():
    example = [line.strip() for name in ("train.py", "train.yaml") for line in (RECIPE / name).read_text().splitlines()]
    changes = "".join(re.findall(r"```diff\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL))
    after = {line[1:].strip() for line in changes.splitlines() if not line.startswith("-")}
    assert after <= set(example)
    assert {line for line in example if re.search(r"disfl|filter_item|filtered_words|_tags|matcher", line)} <= after


def test_the_example_trains_on_filtered_sides_of_a_call(tmp_path, sample):
    soundfile.write(tmp_path / "call.wav", torch.stack([sample.flip(0), sample], 1), 16000, "FLOAT")
    for split, stop, words in (("train", len(sample), VERBATIM), ("dev", 48000, VERBATIM.partition(" um")[0])):
        row = f"0,{stop / 16000},0,{stop},B,$data_root/call.wav,{words.upper()},s"
        (tmp_path / f"{split}.csv").write_text(f"ID,duration,start,stop,channel,wav,words,spk_id\n{row}\n")
    overrides = {"data_folder": str(tmp_path), "output_folder": str(tmp_path / "out"), "number_of_epochs": 4}
    options = [f"--{name}={value}" for name, value in overrides.items()]
    subprocess.run(
        [sys.executable, RECIPE / "train.py", RECIPE / "train.yaml", *options], check=True, capture_output=True
    )
    losses = [float(loss) for loss in re.findall(r"loss: ([^,]+),", (tmp_path / "out/train_log.txt").read_text())]
    assert len(losses) == 4 and losses[-1] < losses[0]

    hparams = load_hyperpyyaml((RECIPE / "train.yaml").read_text(), overrides)
    (train_data, _), letters = runpy.run_path(str(RECIPE / "train.py"))["dataio_prepare"](hparams)
    assert "".join(letters.decode_ndim(train_data[0]["tokens"])) == FLUENT
    assert len(train_data[0]["sig"]) < len(sample) - 4000
