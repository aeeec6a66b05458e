import subprocess
import sys

import numpy as np
import pytest
import soundfile
import torch

from disfl_plugin import Tagger
from disfl_plugin.events import overlap
from disfl_plugin.tagging.training.corpus import Labeller
from disfl_plugin.tagging.training.examples import augmented
from disfl_plugin.tagging.training.sounds import sped_up, stretched
from disfl_plugin.tagging.training.splices import Splicer
from disfl_plugin.tagging.training.targets import frame_targets
from disfl_plugin.tagging.training.utterance import Token, Utterance
from tests.conftest import ROOT
from tests.speechbrain.test_speechbrain import VERBATIM


@pytest.fixture(scope="module")
def utterance(sample, tmp_path_factory):
    return Utterance("sample", "voice", 0, False, Labeller(tmp_path_factory.mktemp("cache"))(sample, VERBATIM))


def test_a_transcript_is_enough_to_label_speech(utterance, sample, tagger):
    assert np.array_equal(utterance.samples, sample)
    assert " ".join(token.text for token in utterance.tokens if token.text) == VERBATIM
    aligned, heard = (
        [e for e in events if e.label == "FP"] for events in (utterance.events(), tagger.tag(sample).events)
    )
    assert all(overlap(a.span, b.span) > 0.1 for a, b in zip(aligned, heard, strict=True))


@pytest.mark.parametrize("copy", range(8))
def test_augmentation_keeps_labels_on_their_samples(utterance, copy):
    rates = dict.fromkeys(["elongation", "real_filler", "held_filler", "real_word", "meaningful"], 2)
    edited, samples = augmented(utterance, Splicer([utterance], [], rates), copy, 0)
    assert len(samples) == len(edited.samples) and np.isfinite(samples).all()
    assert len(frame_targets(edited)) == -(-len(samples) // 320)
    words = iter(token.text for token in edited.tokens)
    assert all(word in words for word in VERBATIM.split())  # still there, in order
    levels = [
        np.abs(signal[: len(signal) // 800 * 800]).reshape(-1, 800).mean(1) for signal in (samples, edited.samples)
    ]
    assert np.corrcoef(*levels)[0, 1] > 0.6


def test_nothing_is_borrowed_from_another_fold(utterance):
    other = Utterance("other", "other", 1, False, (Token.of(np.ones(8000, np.float32), "erm", "m"),))
    edited = Splicer([utterance, other], [], {"real_filler": 30})(utterance, np.random.default_rng(0))
    assert len(edited.events()) > 10 and "erm" not in [token.text for token in edited.tokens]


def test_stretching_keeps_the_pitch():
    tone = np.sin(2 * np.pi * 150 * np.arange(1600) / 16000).astype(np.float32)
    held = stretched(tone, 1.0, np.random.default_rng(0))
    assert len(held) == 16000 and np.abs(np.fft.rfft(held)).argmax() == pytest.approx(150, abs=2)


def test_the_recipe_trains_from_transcripts_and_resumes(sample, tmp_path):
    rows = ["ID,wav,spk_id,wrd"]
    for speaker, speed in enumerate([0.9, 1.0, 1.1]):
        soundfile.write(tmp_path / f"{speaker}.wav", sped_up(sample.numpy(), speed), 16000)
        rows.append(f"{speaker},{speaker}.wav,{speaker},{VERBATIM}")
    (tmp_path / "all.csv").write_text("\n".join(rows))
    command = [sys.executable, ROOT / "recipes/tagger/train.py", ROOT / "hparams/tagger.yaml"]
    command += f"--data_folder {tmp_path} --output_folder {tmp_path}/out --manifests [{tmp_path}/all.csv]".split()
    command += [
        "--clips",
        "null",
        "--voices",
        "[]",
        "--cross_validate",
        "false",
        "--precision",
        "fp32",
        "--epochs",
        "1",
        "--steps_per_epoch",
        "40",
    ]
    subprocess.run(command, check=True, capture_output=True)
    first = Tagger.load(tmp_path / "out/default")
    assert [event.label for event in first.tag(sample).events].count("FP") == 2
    assert Tagger.load(tmp_path / "out/thesis").tag(sample).events

    checkpoints = sorted((tmp_path / "out/save").glob("*/CKPT*"))
    subprocess.run(command, check=True, capture_output=True)
    assert sorted((tmp_path / "out/save").glob("*/CKPT*")) == checkpoints and len(checkpoints) == 4
    assert torch.equal(Tagger.load(tmp_path / "out/default").source(sample), first.source(sample))

    command[1] = ROOT / "recipes/tagger/distil.py"
    command += ["--unlabelled", f"[{tmp_path}/0.wav]", "--unlabelled_copies", "1", "--lite_epochs", "2"]
    subprocess.run(command, check=True, capture_output=True)
    assert [event.label for event in Tagger.load(tmp_path / "out/lite").tag(sample).events].count("FP") == 2
