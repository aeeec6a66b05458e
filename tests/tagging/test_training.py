"""The tagger's recipe and its parts."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from hyperpyyaml import load_hyperpyyaml

from disfl_plugin import DisflError, Tagger
from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.events import Event, overlap
from disfl_plugin.functional.grid import framed, frames_in, frames_of
from disfl_plugin.tagging.network import FILLER, LOGITS, OTHER, WORD, Evidence
from disfl_plugin.tagging.training.augmentation import SPEEDS, augmented
from disfl_plugin.tagging.training.corpus import Labeller
from disfl_plugin.tagging.training.crops import Crops
from disfl_plugin.tagging.training.evaluation import false_alarms, found_between_words
from disfl_plugin.tagging.training.examples import aligned_examples, sound_folds
from disfl_plugin.tagging.training.experiment import TaggerExperiment
from disfl_plugin.tagging.training.head import HeadTrainer
from disfl_plugin.tagging.training.material import Corpora
from disfl_plugin.tagging.training.recipe import TaggerRecipe, taught
from disfl_plugin.tagging.training.sounds import sped_up, stretched
from disfl_plugin.tagging.training.splices import HeldVowels, Splicer
from disfl_plugin.tagging.training.targets import aligned_targets, at_speed, evidence_loss
from disfl_plugin.tagging.training.utterance import Token, Utterance
from tests.conftest import ROOT
from tests.speechbrain.test_speechbrain import VERBATIM

UH, UM = (1.68, 2.12), (3.58, 3.92)


def fillers(events):
    return [event for event in events if event.label == "FP"]


@pytest.fixture(scope="module")
def utterance(sample, tmp_path_factory):
    return Utterance("sample", "voice", 0, Labeller(tmp_path_factory.mktemp("cache"))(sample, VERBATIM))


@pytest.fixture
def voices(sample, tmp_path):
    """A folder with the sample in three voices, and beside it a manifest with their transcripts."""
    (tmp_path / "audio").mkdir()
    rows = ["ID,wav,spk_id,wrd"]
    for speaker, speed in enumerate([0.9, 1.0, 1.1]):
        soundfile.write(tmp_path / f"audio/{speaker}.wav", sped_up(sample.numpy(), speed), 16000)
        rows.append(f"{speaker},audio/{speaker}.wav,{speaker},{VERBATIM}")
    (tmp_path / "all.csv").write_text("\n".join(rows))
    return tmp_path / "audio"


def test_a_transcript_is_enough_to_label_speech(utterance, sample):
    assert np.array_equal(utterance.samples, sample)
    assert " ".join(token.text for token in utterance.tokens if token.text) == VERBATIM
    assert [event.span for event in fillers(utterance.events())] == [pytest.approx(span, abs=0.15) for span in (UH, UM)]


@pytest.mark.parametrize("speed", sorted(set(SPEEDS)))
def test_augmentation_keeps_labels_on_their_samples(utterance, sample, speed):
    targets = at_speed(aligned_targets(utterance)[None], speed)
    heard = augmented(framed(sample).view(1, -1), targets.shape[1])
    power = framed(heard[0]).var(1)
    kinds = Evidence.of(targets[0]).kind.argmax(1)
    assert len(power) == len(kinds) == round(frames_in(len(sample)) / speed)
    assert power[kinds == FILLER].median() > 3 * power[kinds == 0].median()


def test_a_sound_that_is_played_faster_is_held_for_less_time(utterance):
    targets = aligned_targets(utterance)
    faster, slower = (Evidence.of(at_speed(targets, speed)).held.mean() for speed in (1.18, 0.85))
    assert faster < Evidence.of(targets).held.mean() < slower


@pytest.mark.parametrize("seed", range(6))
def test_edits_keep_every_word_and_label_what_they_add(utterance, seed):
    tone = np.sin(np.arange(64000) / 5).astype(np.float32)
    splicer = Splicer([utterance], {0: [tone]}, dict.fromkeys(["elongation", "long_filler", "meaningful", "sound"], 6))
    edited = splicer(utterance, np.random.default_rng(seed))
    words = iter(token.text for token in edited.tokens)
    assert all(word in words for word in VERBATIM.split())  # still there, in order
    assert max(event.end - event.start for event in fillers(edited.events())) > 0.7
    kinds = Evidence.of(aligned_targets(edited)).kind.argmax(1)
    assert (kinds == OTHER).sum() > 25
    agreements = [(start, end) for token, start, end in edited.timed_tokens() if token.text == "uh-huh"]
    assert agreements and all((kinds[frames_of(span)] == WORD).all() for span in agreements)


def test_a_held_vowel_becomes_one_more_filler(utterance):
    edited = HeldVowels([utterance])(utterance, np.random.default_rng(0))
    assert len(fillers(edited.events())) == 3 and len(edited.samples) > len(utterance.samples) + 3000


def test_nothing_is_borrowed_from_another_fold(utterance):
    other = Utterance("other", "other", 1, (Token.of(np.ones(8000, np.float32), "erm", "m"),))
    edited = Splicer([utterance, other], {}, {"long_filler": 30})(utterance, np.random.default_rng(0))
    assert len(edited.events()) > 10 and "erm" not in [token.text for token in edited.tokens]


def test_stretching_keeps_the_pitch():
    tone = np.sin(2 * np.pi * 150 * np.arange(1600) / 16000).astype(np.float32)
    held = stretched(tone, 1.0, np.random.default_rng(0))
    assert len(held) == 16000 and np.abs(np.fft.rfft(held)).argmax() == pytest.approx(150, abs=2)


def test_unknown_targets_teach_nothing(utterance):
    targets = aligned_targets(utterance)
    targets[50:100] = torch.nan
    logits = torch.randn(len(targets), LOGITS, requires_grad=True)
    evidence_loss(logits, targets).backward()
    assert (logits.grad[50:100] == 0).all() and (logits.grad[:50, :FILLER] != 0).all()


def test_a_third_of_the_crops_or_more_hold_a_filler(utterance):
    examples = list(aligned_examples(utterance, "sample", "transcribed"))
    crops = Crops(examples, lambda _, frames: torch.zeros(frames.stop - frames.start, 1), {"transcribed": 1}, 300, 5, 0)
    share = np.mean([crops[number][1][:, FILLER].max() for number in range(300)])
    assert examples[0].targets[:, FILLER].mean() < 0.15 and share > 0.33


def test_a_transcribed_word_outranks_the_teacher_and_an_aligners_filler_does_not(voices, tagger, tmp_path):
    (tmp_path / "times.csv").write_text(f"ID,start,end,label\n1,{UH[0]},{UH[1]},word\n1,0.6,1.0,FP\n")

    def chances(**label_files):
        _, examples = Corpora(unlabelled=[str(voices)], **label_files).read(tmp_path)
        example = taught(examples, [tagger.source])[1]
        return [round(float(example.targets[frames_of(span), FILLER].median())) for span in (UH, UM, (0.6, 1.0))]

    assert chances() == [1, 1, 0]
    assert chances(words=[str(tmp_path / "times.csv")]) == [0, 1, 0]
    assert chances(labels=[str(tmp_path / "times.csv")]) == [0, 1, 1]
    (tmp_path / "times.csv").write_text("ID,start,end,label\nelsewhere,1,2,word\n")
    with pytest.raises(DisflError, match="none of its IDs"):
        chances(words=[str(tmp_path / "times.csv")])


def test_takes_of_one_sound_share_a_fold(tmp_path):
    for name in ("dog_1-A", "dog_1-B", "dog_2-A", "singing_high", "singing_low"):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(160), 16000)
    assert sound_folds(find_inputs([tmp_path]), 5) == [0, 0, 1, 2, 2]


def test_no_changed_setting_or_example_resumes_a_checkpoint(utterance):
    trainer = HeadTrainer(encoders=["whisper"], mix={"transcribed": 1}, epochs=1, seed=0)
    (example,) = aligned_examples(utterance, "sample", "transcribed")
    network = torch.nn.Linear(1, 1)
    settings = [{}, {"lr": 0.1}, {"copies": 2}, {"epochs": 2}, {"mix": {"transcribed": 2}}, {"seed": 1}]
    names = [replace(trainer, **change).checkpoint_name([example], network) for change in settings]
    for change in ({"samples": example.samples / 2}, {"targets": example.targets / 2}, {"origin": "edited"}):
        names.append(trainer.checkpoint_name([replace(example, **change)], network))
    assert len(set(names)) == len(names) and names[0] == trainer.checkpoint_name([example], network)


def test_neither_a_tested_network_nor_its_teachers_see_the_test_fold(utterance, tagger, tmp_path, monkeypatch):
    (example,) = aligned_examples(utterance, "sample", "transcribed")
    unknown = replace(example, origin="taught", targets=example.targets * torch.nan)
    examples = [replace(own, fold=fold) for own in (example, unknown) for fold in range(3)]
    seen = []

    def train(trainer, examples, *_):
        seen.append((trainer.seed, {own.fold for own in examples}, len(examples)))
        return tagger.source

    monkeypatch.setattr(HeadTrainer, "train", train)
    trainer = HeadTrainer(encoders=[], mix={"transcribed": 1, "taught": 1}, epochs=1, seed=0)
    trainers = {"first": replace(trainer, mix={"transcribed": 1}), "large": trainer, "default": trainer}
    TaggerRecipe(examples, trainers, [["first"]], {}, None, None, [1], [], None, tmp_path, {}).source("default", 1)
    assert seen == [(0, {0, 2}, 2), (0, {0, 2}, 4), (0, {0, 2}, 4)]


def test_a_filler_is_found_only_between_its_own_two_words():
    labels = {"a": [Event(0, 1, "word"), Event(1.2, 1.3, "FP"), Event(2, 3, "word"), Event(3.1, 3.2, "FP")]}
    result = Annotation(id="a", duration=60, events=[Event(1.6, 1.9, "FP"), Event(2.2, 2.6, "FP"), Event(4, 5, "ELO")])
    counts = found_between_words([result], labels, {"a": "speaker"}).counts
    assert (counts.matched, counts.expected) == (1, 2)
    assert false_alarms([result]) == {"fillers": 2, "minutes": 1, "per 10 min": 20}


def test_the_recipe_trains_from_transcripts_resumes_and_evaluates(voices, sample, tmp_path):
    """With Whisper's encoder in Parakeet's place, which would take minutes here."""
    small = {"encoders": ["whisper"], "epochs": 1, "copies": 0, "batch_size": 8, "channels": 32}
    overrides = {
        "data_folder": str(tmp_path),
        "output_folder": str(tmp_path / "out"),
        "models": ["large", "default", "thesis"],
        "manifests": [str(tmp_path / "all.csv")],
        "unlabelled": [str(voices)],
        "sounds": [],
        "words": [],
        "folds": 3,
        "test_folds": [0, 1, 2],
        "edited_utterances": 1,
        "steps_per_epoch": 30,
        "clips": None,
        "voices": [],
        "finishing": {"large": {"epochs": 1}},
        "rounds": [["plain"]],
        "trainers": dict.fromkeys(["plain", "large", "default"], small),
    }
    with (ROOT / "hparams/tagger.yaml").open() as file:
        hparams = load_hyperpyyaml(file, json.dumps(overrides))
    options = {"device": "cpu", "noprogressbar": True}
    TaggerExperiment(hparams, options).train()
    first = Tagger.load(tmp_path / "out/default")
    assert [bool(overlap(event.span, UH)) for event in fillers(first.tag(sample).events)] == [True, False]

    checkpoints = sorted((tmp_path / "out/save").glob("*/*/CKPT*"))
    TaggerExperiment(hparams, options).train()
    assert sorted((tmp_path / "out/save").glob("*/*/CKPT*")) == checkpoints and len(checkpoints) == 5 * 4
    assert torch.equal(Tagger.load(tmp_path / "out/default").source(sample), first.source(sample))

    make = hparams["evaluation_sets"]["mfa"]
    hparams["evaluation_sets"] = {"own": lambda: make(audio=str(tmp_path / "all.csv"), in_training=True)}
    figures = TaggerExperiment(hparams, options).evaluate()
    found = figures["default"]["own"]["widened"]["filler_f1"]
    assert found["expected"] == 6 and found["matched"] >= 5
    assert json.loads((tmp_path / "out/results.json").read_text()) == figures
    assert len((tmp_path / "out/events/thesis.own.jsonl").read_text().splitlines()) == 3


def test_a_folder_without_labels_is_enough(voices, sample, tmp_path):
    command = [sys.executable, ROOT / "recipes/tagger/train.py", ROOT / "hparams/tagger_unlabelled.yaml"]
    command += ["--data_folder", voices, "--output_folder", tmp_path / "out", "--teacher", "default"]
    subprocess.run([*command, "--epochs", "1", "--steps_per_epoch", "5"], check=True, capture_output=True)
    for model in ("default", "lite"):
        trained = Tagger.load(tmp_path / "out" / model)
        assert not torch.equal(trained.source(sample), Tagger.load(model).source(sample))
        assert "m" in [event.sound for event in fillers(trained.tag(sample).events)]
        assert trained.decision.stored()[0] == Tagger.load(model).decision.stored()[0]  # six fillers fit no other


def test_one_speaker_is_refused_before_any_training(voices, tmp_path):
    (tmp_path / "one.csv").write_text("ID,wav,spk_id\n" + "".join(f"{n},audio/{n}.wav,same\n" for n in range(3)))
    with (ROOT / "hparams/tagger_unlabelled.yaml").open() as file:
        hparams = load_hyperpyyaml(file, {"data_folder": str(tmp_path / "one.csv"), "output_folder": str(tmp_path)})
    with pytest.raises(DisflError, match="give more speakers"):
        TaggerExperiment(hparams, {"device": "cpu"}).train()


def test_the_recipes_aligner_times_only_what_is_written(sample, tmp_path):
    soundfile.write(tmp_path / "talk.wav", sample, 16000)
    (tmp_path / "talk.txt").write_text("D: " + VERBATIM.replace(" um ", " "))
    subprocess.run([sys.executable, ROOT / "recipes/tagger/align.py", tmp_path, tmp_path / "words.csv"], check=True)
    labels = read_labels(tmp_path / "words.csv")["talk"]
    assert len(labels) == len(VERBATIM.split()) - 1
    assert [bool(overlap(label.span, UH)) for label in fillers(labels)] == [True]
