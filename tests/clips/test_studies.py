import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from disfl_plugin import ClipClassifier, DisflError
from disfl_plugin.classify import LSSVM
from disfl_plugin.classify.ranking import boruta
from disfl_plugin.classify.rules import THESIS_RULES, Rule
from disfl_plugin.classify.validation import Validation
from disfl_plugin.clips.features import FookVector, vectors
from disfl_plugin.corpus.clips import read_clips
from disfl_plugin.storage.tables import write_table
from tests.conftest import ROOT


def make_clips(folder, steady, pulsed):
    """Six speakers with a pitch each, in one folder per class: a held tone, and the same tone in pulses."""
    rng, time = np.random.default_rng(0), np.arange(8000) / 16000
    for speaker, take in np.ndindex(6, 2):
        tone = sum(np.sin(2 * np.pi * (100 + 20 * speaker) * harmonic * time) / harmonic for harmonic in range(1, 9))
        for label, gate in ((steady, 1), (pulsed, np.sin(2 * np.pi * (5 + take) * time) > 0)):
            (folder / label / str(speaker)).mkdir(parents=True, exist_ok=True)
            sound = 0.2 * tone * gate + rng.normal(0, 0.003, len(time))
            soundfile.write(folder / label / str(speaker) / f"{take}.wav", sound, 16000)


def run_recipe(name, data, output, *options):
    command = [sys.executable, ROOT / f"recipes/{name}/train.py", ROOT / f"hparams/{name}.yaml"]
    return subprocess.run(
        [*command, "--data_folder", data, "--output_folder", output, *options], capture_output=True, text=True
    )


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_lssvm_is_an_estimator_that_solves_its_system():
    assert all(check["status"] in ("passed", "skipped") for check in check_estimator(LSSVM(), on_skip=None))
    X, signs = np.random.default_rng(0).normal(size=(30, 3)), np.tile([1, -1, -1], 10)
    kernel = np.exp(-np.square(X[:, None] - X).sum(-1) / 0.9)
    system = np.block([[np.zeros((1, 1)), np.ones((1, 30))], [np.ones((30, 1)), kernel + np.eye(30) / 90]])
    bias, *alpha = np.linalg.solve(system, np.r_[0, signs])
    np.testing.assert_allclose(LSSVM().fit(X, signs).decision_function(X), kernel @ alpha + bias)


def test_boruta_confirms_signal_and_rejects_noise():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    signal, noise, constant = boruta(np.c_[rng.normal(2 * y), rng.normal(size=200), np.ones(200)], y, 12, 25)
    assert (signal.decision, constant.decision) == ("confirmed", "rejected") and noise.decision != "confirmed"


def test_rules_lie_where_the_densities_cross():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(0, 1, 4000), rng.normal(0, 3, 4000)]
    rule = Rule.derive("x", values, ["FP"] * 4000 + ["ELO"] * 4000)
    assert rule.ranges[0] == pytest.approx((-1.57, 1.57), abs=0.15) and len(rule.ranges) == 1
    assert THESIS_RULES["ZCR"].predict([14.2, 22, 30]).tolist() == ["ELO", "FP", "ELO"]


def test_a_model_that_only_knows_voices_fails_with_speakers_apart():
    rng, speakers = np.random.default_rng(0), np.arange(400) // 10
    X, labels = rng.normal(size=(40, 8))[speakers] + rng.normal(0, 0.05, (400, 8)), (speakers % 2).astype(str)
    scores = []
    for by_speaker in (False, True):
        validation = Validation(labels, speakers.astype(str), by_speaker)
        scores.append(validation.figures(validation.run(X, [KNeighborsClassifier(1)]).predicted)["balanced"])
    assert scores[0] == 100 and scores[1] < 70


def test_choosing_among_noise_stays_at_chance():
    rng, labels = np.random.default_rng(0), np.tile(["a", "b"], 60)
    validation = Validation(labels, labels, False, folds=4)
    runs = {index: validation.run(rng.normal(size=(120, 2)), [KNeighborsClassifier(1)]) for index in range(40)}
    luckiest = max(validation.figures(run.predicted)["balanced"] for run in runs.values())
    assert validation.figures(validation.best_of(runs).predicted)["balanced"] < luckiest


def test_a_small_class_and_an_unknown_label_are_named(tmp_path):
    with pytest.raises(DisflError, match="class rare has 4 examples, fewer than the 10 folds"):
        Validation(["rare"] * 4 + ["common"] * 40, list(map(str, range(44))), False)
    (tmp_path / "clips.csv").write_text("wav,label\na.wav,Prolongation\nb.wav,block\n")
    with pytest.raises(DisflError, match="row 3: unknown label 'block'"):
        read_clips(tmp_path, {"prolongation": []})


def test_labels_stay_text_in_tables(tmp_path):
    write_table(tmp_path / "t", [{"label": "=1+1", "note": "<script>|", "value": -1.5}])
    assert table(tmp_path / "t.csv") == [{"label": "'=1+1", "note": "<script>|", "value": "-1.5"}]
    assert r"\<script>\|" in (tmp_path / "t.md").read_text()


def test_fp_elo_recipe_and_classify(tmp_path, disfl):
    make_clips(tmp_path / "clips", "fp", "ELO")
    assert run_recipe("fp_elo", tmp_path / "clips", tmp_path, "--boruta_rounds", "2").returncode == 0
    assert len(table(tmp_path / "single_features.csv")) == 9 and len(table(tmp_path / "fusion.csv")) == 16
    assert float(table(tmp_path / "summary.csv")[-2]["accuracy (speakers apart)"]) > 90
    assert all((tmp_path / name).stat().st_size for name in ("densities.png", "rules.md", "ranking.md", "endpoints.md"))
    clip = tmp_path / "clips/fp/0/0.wav"
    code, out, _ = disfl("classify", clip, "--model", tmp_path / "model", "--format", "jsonl")
    expected = ClipClassifier.load(tmp_path / "model").classify(clip)
    assert code == 0 and json.loads(out) == {"audio": str(clip)} | expected.to_json() and expected.label == "FP"


def test_stutter_recipe_and_classify(tmp_path):
    make_clips(tmp_path / "clips", "prolongation", "word_repetition")
    small = ["--frames_ms", "[20]", "--folds", "3", "--neighbours", "[1,3]"]
    assert run_recipe("stutter_types", tmp_path / "clips", tmp_path, *small).returncode == 0
    assert len(table(tmp_path / "grid.csv")) == 20 * 3
    result = ClipClassifier.load(tmp_path / "model").classify(tmp_path / "clips/word_repetition/1/0.wav")
    assert result.label == "repetition" and set(result.scores) == {"prolongation", "repetition"}
    three = run_recipe("stutter_types", tmp_path / "clips", tmp_path, "--three_classes", "true")
    assert three.returncode == 1 and "syllable_repetition has no examples" in three.stderr


@pytest.mark.parametrize("estimator", [LSSVM(1, 20, True), KNeighborsClassifier(3)], ids=str)
def test_a_saved_classifier_scores_alike(estimator, tmp_path, sample):
    clips, vector = list(sample[:90000].split(9000)), FookVector("PLP", 8, 30)
    model = ClipClassifier(vector, estimator, vectors(vector, clips), list("abcabcabca"))
    model.save(tmp_path)
    for clip in (sample, sample * 0, sample[:5]):
        result = ClipClassifier.load(tmp_path).classify(clip)
        assert result == model.classify(clip) and sum(result.scores.values()) == pytest.approx(1)
    with pytest.raises(DisflError, match="30 s at most"):
        model.classify(sample.repeat(9))
