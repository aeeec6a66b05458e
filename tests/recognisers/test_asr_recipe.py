import csv
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

from disfl_plugin import Transcriber
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.recognisers.loading import load_recogniser
from disfl_plugin.recognisers.training.corpus import unseen_text
from disfl_plugin.recognisers.training.model import SplitCTC
from tests.conftest import ROOT
from tests.filtering.test_filter import FLUENT
from tests.speechbrain.test_speechbrain import VERBATIM


@pytest.fixture(scope="module", params=[False, True], ids=["base", "large"])
def small_model(request, wav2vec2, tmp_path_factory):
    """Random weights, in each of wav2vec2's two arrangements of layer norms."""
    folder = tmp_path_factory.mktemp("model")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = Wav2Vec2Config(conv_dim=[8] * 7, do_stable_layer_norm=request.param, **sizes)
    for part in (Wav2Vec2ForCTC(config), wav2vec2.tokenizer, wav2vec2.extractor):
        part.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("top_layers", [0, 1, None])
def test_the_split_model_and_its_export_equal_the_whole(small_model, top_layers, sample, tmp_path):
    stock = load_recogniser(small_model)
    split = SplitCTC(stock, top_layers)
    torch.testing.assert_close(split.trainable(None)([split.frozen(sample)])[0], stock.log_probs(sample))
    model = split.trainable(load_inventory())
    for parameter in model.parameters():
        parameter.data += 0.01 * torch.randn_like(parameter)
    split.export(model, tmp_path)
    torch.testing.assert_close(model([split.frozen(sample)])[0], load_recogniser(tmp_path).log_probs(sample))


def test_new_units_start_from_their_letters_and_load_in_transcribe(wav2vec2, tagger, tmp_path):
    split = SplitCTC(wav2vec2, 0)
    model = split.trainable(load_inventory())
    unit, letter = (model.vocabulary.tokens.index(text) for text in (" <filled:m> ", "M"))
    assert len(model.added.bias) == 13 and torch.equal(model.added.weight[unit - 32], model.head.weight[letter])
    model.added.bias.data[unit - 32] += 2  # so that it is written in place of each M
    split.export(model, tmp_path)
    result = Transcriber(tmp_path, "tag", tagger).transcribe(SAMPLE)
    assert "<filled:m>" in result.unfiltered and "<" not in result.text and FLUENT[-15:] in result.text
    assert result.tagged.count("<filled:m>") == 1


def test_the_language_model_sees_no_test_sentence():
    texts = ["hold on while i call my assistant", "hold on while i call my operator", "the sky is blue"]
    same, near, other = (SimpleNamespace(tokens=lambda _, text=text: text.split()) for text in texts)
    assert unseen_text([same, near, other], [same]) == [other]
    assert unseen_text([same, other], [SimpleNamespace(tokens=lambda _: ["i", "call"])]) == [other]


@pytest.mark.parametrize("small_model", [False], indirect=True)
def test_the_recipe_runs_under_torchrun_and_resumes(small_model, tmp_path):
    pytest.importorskip("flashlight.lib.text")
    texts = [VERBATIM, "{breath} a different sentence", "um yet another one", "and the last"]
    rows = [f"{index},{SAMPLE},{index % 2},{text}" for index, text in enumerate(texts)]
    (tmp_path / "utterances.csv").write_text("\n".join(["ID,wav,spk_id,wrd", *rows]))
    recipe = [
        ROOT / "recipes/asr/train.py",
        ROOT / "hparams/asr.yaml",
        "--data_folder",
        tmp_path,
        "--output_folder",
        tmp_path,
    ]
    recipe += f"--asr {small_model} --top_layers 1 --test_folds [0] --precision fp32 --tagger thesis".split()
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    subprocess.run([*torchrun, *recipe, "--distributed_backend", "gloo"], check=True, capture_output=True)
    steps = list(csv.DictReader((tmp_path / "steps.csv").read_text().splitlines()))
    assert [row["step"].split()[1] for row in steps] == [
        "recogniser",
        "adaptation",
        "language",
        "pseudo-words",
        "filter",
    ]
    weights = (tmp_path / "model/model.safetensors").read_bytes()
    assert not torch.equal(
        *(load_recogniser(folder).model.lm_head.weight[:32] for folder in (small_model, tmp_path / "model"))
    )

    checkpoints = sorted(tmp_path.glob("save/*/CKPT*"))
    subprocess.run([sys.executable, *recipe], check=True, capture_output=True)
    assert sorted(tmp_path.glob("save/*/CKPT*")) == checkpoints and len(checkpoints) == 3
    assert (tmp_path / "model/model.safetensors").read_bytes() == weights
