import csv
import json
import shutil
import subprocess
import sys

import librosa
import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from disfl_plugin import DisflError, Searcher
from disfl_plugin import transforms as T
from disfl_plugin.audio import decoding
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.functional.dtw import subsequence_dtw
from disfl_plugin.functional.evidence import combine_beliefs
from disfl_plugin.search import searcher as searching
from disfl_plugin.tagging.training.sounds import sped_up
from tests.conftest import ROOT

WINDOW_S, BOOK_S = (5.1, 5.6), (0.95, 1.3)  # two words of the sample
WINDOW, BOOK = (f"{SAMPLE}@{start}-{end}" for start, end in (WINDOW_S, BOOK_S))


def spans(hits):
    return [hit.span for hit in hits]


@given(st.integers(0, 999), st.integers(2, 12), st.integers(30, 60))
def test_dtw_equals_librosa(seed, rows, columns):
    cost = np.random.default_rng(seed).random((rows, columns))
    steps = {"step_sizes_sigma": np.array([[1, 1], [1, 2], [2, 1]]), "weights_mul": np.array([1, 1, 2.0])}
    totals, path = librosa.sequence.dtw(C=cost, subseq=True, **steps)
    ours, starts = subsequence_dtw(torch.from_numpy(cost))
    np.testing.assert_allclose(ours * rows, totals[-1])
    assert starts[ours.argmin()] == path[-1, 1]
    banded, starts = subsequence_dtw(torch.from_numpy(cost), band=0)
    assert (starts == torch.arange(columns) - rows + 1)[banded.isfinite()].all() and (banded >= ours).all()


@given(st.integers(0, 999), st.integers(1, 5))
def test_combination_equals_the_papers_recursion(seed, sources):
    rng = np.random.default_rng(seed)
    beliefs, weights = rng.dirichlet(np.ones(3), sources)[:, :2], rng.dirichlet(np.ones(sources))
    mass, bar, tilde = np.zeros(2), 1.0, 0.0
    for belief, weight in zip(beliefs, weights, strict=True):
        own, own_bar, own_tilde = weight * belief, 1 - weight, weight * (1 - belief.sum())
        k = 1 / (1 - mass[0] * own[1] - mass[1] * own[0])
        mass = k * (mass * own + (bar + tilde) * own + mass * (own_bar + own_tilde))
        bar, tilde = k * bar * own_bar, k * (tilde * own_tilde + bar * own_tilde + own_bar * tilde)
    combined, unassigned = combine_beliefs(torch.from_numpy(beliefs), torch.from_numpy(weights))
    np.testing.assert_allclose([*combined, unassigned], np.r_[mass, tilde] / (1 - bar), atol=1e-9)


def test_spectral_subtraction_raises_the_snr(sample):
    noisy = sample + torch.randn(len(sample)) * sample.std() / 2
    assert (T.SpectralSubtraction()(noisy) - sample).norm() < (noisy - sample).norm() / 1.8


@pytest.mark.parametrize("cue", ["pitch", "centroid"])
def test_silence_goes_and_times_map_back(cue, sample):
    speech = sample[4000:24000]
    sound = torch.cat([torch.zeros(16000), speech, torch.zeros(32000), speech]) + 1e-4 * torch.randn(88000)
    kept, times = T.SpeechFrames(cue=cue).remove_silence(sound)
    assert 1.2 * len(speech) < len(kept) < 2.1 * len(speech)
    origins = np.array([times.to_original(time) for time in np.arange(0.01, len(kept) / 16000, 0.01)])
    assert origins.min() > 0.95 and not ((origins > 2.35) & (origins < 4.2)).any() and origins.max() > 5


def test_the_dynamic_filter_keeps_a_tones_scale_and_drops_the_weak_ones():
    tone = torch.sin(2 * torch.pi * 1500 * torch.arange(4000) / 16000)
    plain, filtered = (T.WaveletEnergies(threshold=threshold)(tone).mean(-1) for threshold in (0, 0.7))
    assert plain.argmax() == filtered.argmax() == 4 and (plain > 0).all() and (filtered == 0).any()  # 1 to 2 kHz


def test_each_occurrence_is_one_hit_across_all_seams(sample, monkeypatch):
    monkeypatch.setattr(searching, "_CONTEXT", 100)
    monkeypatch.setattr(searching, "_WINDOW", 500)
    searcher, period_s = Searcher([WINDOW, BOOK]), len(sample) / 16000
    found = searcher.search(sample.repeat(5))
    for hits, (start, end) in zip(found, (WINDOW_S, BOOK_S), strict=True):
        assert start <= hits[0].start < hits[0].end <= end + 0.05  # the span, less its silence
        start, end = hits[0].span
        assert spans(hits) == [pytest.approx((start + n * period_s, end + n * period_s), abs=0.15) for n in range(5)]
    monkeypatch.setattr(decoding, "BLOCK", 7919)
    assert searcher.search(sample.repeat(5)) == found


def test_a_padded_query_is_found_in_another_voice(sample):
    word = sample[int(WINDOW_S[0] * 16000) : int(WINDOW_S[1] * 16000)]
    query = torch.nn.functional.pad(word, (16000, 24000)) + 1e-4 * torch.randn(48000)
    (hits,) = Searcher([query]).search(sped_up(sample.numpy(), 0.85) / 10)
    assert spans(hits) == [pytest.approx(tuple(time / 0.85 for time in WINDOW_S), abs=0.15)]


def test_the_papers_method_needs_no_hub(monkeypatch):
    monkeypatch.setattr("disfl_plugin.encoders.hub._snapshot", None)
    (hits,) = Searcher([WINDOW], "paper").search(SAMPLE)
    assert max(hits, key=lambda hit: hit.score).span == pytest.approx(WINDOW_S, abs=0.15)


@pytest.mark.parametrize("query", [torch.zeros(16000), 1e-3 * torch.randn(16000), torch.zeros(0)])
def test_a_silent_query_is_refused(query):
    with pytest.raises(DisflError, match="silent"):
        Searcher([query], "paper")


@pytest.mark.parametrize("method", ["default", "paper"])
def test_audio_shorter_than_the_query_has_no_hits(method, sample):
    searcher = Searcher([WINDOW], method, threshold=0)
    assert searcher.search(sample[82000:87000]) == searcher.search(torch.zeros(0)) == [[]]


def test_the_cache_saves_the_encoder_notices_changes_and_mends_itself(tmp_path, sample, monkeypatch):
    recording, cache = shutil.copy(SAMPLE, tmp_path / "a.flac"), tmp_path / "cache"
    expected = Searcher([WINDOW]).search(recording)
    assert Searcher([WINDOW], cache=cache).search(recording) == expected
    for file in cache.iterdir():
        file.write_bytes(file.read_bytes()[:2000] + b"\0\1" * 50 + file.read_bytes()[2100:])
    assert Searcher([WINDOW], cache=cache).search(recording) == expected
    with monkeypatch.context() as patch:
        patch.setattr(searching, "WhisperEncoder", None)
        assert Searcher([WINDOW], cache=cache).search(recording) == expected
    soundfile.write(recording, sample[:48000], 16000)
    assert Searcher([WINDOW], cache=cache).search(recording) == [[]]


def test_the_command_equals_the_call_and_its_hits_can_be_cut(disfl, tmp_path, sample):
    grid = tmp_path / "hesitant.TextGrid"
    assert disfl("tag", SAMPLE, "--export", tmp_path / "{name}.TextGrid")[0] == 0
    code, out, _ = disfl("search", "-q", WINDOW, "-q", BOOK, SAMPLE, "--format", "jsonl", "--export", grid)
    found = Searcher([WINDOW, BOOK]).search(SAMPLE)
    assert code == 0 and list(map(json.loads, out.splitlines())) == [
        {"query": query, "audio": str(SAMPLE), "hits": [hit.to_json() for hit in hits]}
        for query, hits in zip((WINDOW, BOOK), found, strict=True)
    ]
    assert textgrid.openTextgrid(str(grid), False).tierNames == ("events", "hits")
    assert disfl("clean", SAMPLE, "--apply", grid, "-o", tmp_path / "out.wav")[0] == 0
    removed_s = sum(hit.end - hit.start for hits in found for hit in hits)
    assert soundfile.info(tmp_path / "out.wav").frames == len(sample) - round(16000 * removed_s)


def test_the_recipe_on_a_few_real_speakers(data, tmp_path):
    for name in ("queries.csv", "utterances.csv"):
        rows = list(csv.DictReader((data / "wuw2" / name).read_text().splitlines()))
        rows = [
            row | {"wav": data / "wuw2" / row["wav"]} for row in rows if row["session"] in ("00002", "00004", "00006")
        ]
        with (tmp_path / name).open("w") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    recipe = [sys.executable, ROOT / "recipes/term_detection/train.py", ROOT / "hparams/term_detection.yaml"]
    subprocess.run([*recipe, "--data_folder", tmp_path, "--output_folder", tmp_path], check=True, capture_output=True)
    table = list(csv.DictReader((tmp_path / "same_speaker.csv").read_text().splitlines()))
    assert len(table) == 19 and table[0]["method"] == "default" and float(table[0]["ROC area"]) > 0.85
    assert Searcher([WINDOW], tmp_path / "default").search(SAMPLE)[0]
