"""Each page's `sh` and `python` examples run, in order, in a folder with the files that they name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from functools import partial

import pytest
import torch
from hyperpyyaml import load_hyperpyyaml
from speechbrain.dataio.dataset import DynamicItemDataset
from speechbrain.decoders import ctc_greedy_decode
from speechbrain.inference.ASR import EncoderASR

from disfl_plugin.cli.main import build_parser
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.lexicon.inventory import load_inventory
from tests.conftest import ROOT
from tests.speechbrain.test_speechbrain import VERBATIM, Wav2Vec2CTC, letters  # noqa: F401
from tests.tagging.test_streaming import streaming_asr  # noqa: F401

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links_lead_somewhere(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if section:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], section


@each_page
def test_examples_that_need_a_corpus_name_real_scripts_and_options(page):
    for block in re.findall(r"```text\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        for line in block.replace("\\\n", "").splitlines():
            if line.startswith("disfl "):
                build_parser().parse_args(shlex.split(line)[1:])
            elif call := re.search(r" ((?:recipes|benchmarks)/\S+\.py)(?: (hparams/\S+))?(.*)", line):
                if call[2]:
                    known = (ROOT / call[2]).read_text() + "\ndistributed_backend:"
                    assert (ROOT / call[1]).exists()
                    assert all(f"\n{option}:" in known for option in re.findall(r"--(\w+)", call[3])), line
                else:
                    usage = subprocess.check_output([sys.executable, ROOT / call[1], "--help"], text=True)
                    assert all(option in usage for option in re.findall(r"--\w+", call[3])), line


def test_the_readmes_picture_can_be_drawn(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/draw_tags.py", SAMPLE, tmp_path / "a.png"], check=True)
    assert (tmp_path / "a.png").stat().st_size == pytest.approx((ROOT / "docs/tagged.png").stat().st_size, rel=0.3)


@each_page
def test_examples_run(page, tmp_path, monkeypatch, disfl, sample, wav2vec2, letters, streaming_asr):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "talk.flac")
    (tmp_path / "test.csv").write_text(f"ID,wav,spk_id,wrd\ntalk,talk.flac,s1,{VERBATIM}\n")
    (tmp_path / "labels.csv").write_text("ID,start,end,label\ntalk,1.68,2.12,FP\n")
    hparams = {"tokenizer": letters, "decoding_function": partial(ctc_greedy_decode, blank_id=0)}
    names = {
        "asr": EncoderASR({"encoder": Wav2Vec2CTC(wav2vec2)}, hparams),
        "dataset": DynamicItemDataset({"talk": {"wav": "talk.flac", "wrd": VERBATIM}}),
        "streaming_asr": streaming_asr,
        "wavs": sample[None],
        "wav_lens": torch.ones(1),
    }
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                if line.startswith("disfl "):
                    assert disfl(*shlex.split(line)[1:])[0] == 0, line
                elif not line.startswith("pip "):
                    line = line.replace("--standalone", "--standalone --local-addr 127.0.0.1")
                    subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": SCRIPTS})
        elif language == "yaml" and "!new" in code:
            assert load_hyperpyyaml(code)["compute_features"](sample[None]).shape[-1] == 15
        elif language == "yaml":
            (tmp_path / "language.yaml").write_text(code, encoding="utf-8")
            assert load_inventory("language.yaml").fillers


def test_the_readme_shows_what_its_command_prints(disfl):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command = re.search(r"&& disfl (.*)", readme)[1]
    shown = re.search(r"```text\n.*?\n(.*?)```", readme, re.DOTALL)[1]
    code, out, _ = disfl(*shlex.split(command))
    assert code == 0 and re.sub(r"\d", "0", out.split("\n", 1)[1]) == re.sub(r"\d", "0", shown)
