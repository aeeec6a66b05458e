import json
import shutil

import numpy as np
import pytest
import soxr
import torch
from transformers import (
    ParakeetCTCConfig,
    ParakeetFeatureExtractor,
    ParakeetForCTC,
    WhisperFeatureExtractor,
    WhisperModel,
)

from disfl_plugin import DisflError, Tagger
from disfl_plugin.audio import decoding
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.encoders.base import SPEECH_RMS
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.encoders.parakeet import ParakeetEncoder
from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.events import overlap
from disfl_plugin.functional import zscore
from disfl_plugin.scoring.events import Detection, score_events
from disfl_plugin.tagging.candidates import Proposer
from disfl_plugin.tagging.decision import Edges
from disfl_plugin.tagging.frames import Frames
from disfl_plugin.tagging.network import FILLER, LOGITS, QUIET, WORD
from disfl_plugin.tagging.tagger import _SHIPPED
from disfl_plugin.tagging.training.sounds import stretched


def labels(events):
    return [event.label for event in events]


def fillers(events):
    return [event for event in events if event.label == "FP"]


def test_finds_the_fillers_and_the_elongation_of_the_sample(tagger, sample):
    tags = tagger.tag(sample)
    assert tags.duration == len(sample) / 16000
    assert [event.sound for event in fillers(tags.events)] == ["a", "m"]
    assert "ELO" in labels(tags.events)
    for event in tags.events:
        assert 0.25 <= event.score <= 1 and set(event.shares) == {*tagger.decision.features, "prior"}
        assert sum(event.shares.values()) >= torch.tensor(event.score).logit() - 1e-3


@pytest.mark.parametrize("change", [lambda x: x * 1e-3, lambda x: x + 0.2, lambda x: torch.stack([x, -x])])
def test_level_offset_and_wiring_change_nothing(sample, change):
    tagger = Tagger.load(precision="fp32")  # in bf16, a rounding can move an edge by a frame
    assert [event.span for event in tagger.tag(change(sample)).events] == [e.span for e in tagger.tag(sample).events]


def test_telephone_bandwidth_finds_the_same_fillers(tagger, data):
    speech = read_audio(data / "mfa/cold_corpus.flac")
    narrow = fillers(tagger.tag(soxr.resample(speech.numpy(), 16000, 8000), 8000).events)
    assert score_events(narrow, tagger.tag(speech).events, "collar200").fillers == Detection(5, 5, 5)


def test_no_event_is_lost_or_doubled_at_a_seam(tagger, sample, monkeypatch):
    once, period_s = fillers(tagger.tag(sample).events), len(sample) / 16000
    events = tagger.tag(sample.repeat(12)).events  # across the seams of both the encoder and the candidates
    expected = [event.shifted(copy * period_s) for copy in range(12) for event in once]
    assert score_events(events, expected, "collar200").fillers == Detection(24, 24, 24)
    monkeypatch.setattr(decoding, "BLOCK", 7919)
    assert tagger.tag(sample.repeat(12)).events == events


@pytest.mark.parametrize("model", ["default", "lite", "thesis"])
@pytest.mark.parametrize("waveform", [torch.zeros(48000), torch.zeros(0), torch.linspace(-1, 1, 160), torch.ones(1)])
def test_silence_and_tiny_clips_have_no_events(model, waveform, tagger):
    assert (tagger if model == "default" else Tagger.load(model)).tag(waveform).events == []


@pytest.mark.parametrize("model", ["default", "lite"])
def test_many_at_once_equal_each_alone(model, sample):
    tagger = Tagger.load(model)
    clips = [sample[start : start + size] for size in (30000, 30100, 90000, 0, 7) for start in range(0, 40000, 5000)]
    *tagged, error = tagger.tag_all([*clips, sample.repeat(3), "missing.wav"])
    alone = [tagger.tag(clip).to_json() for clip in [*clips, sample.repeat(3)]]
    assert [tags.to_json() for tags in tagged] == alone and "no such file" in str(error)
    assert [tags.to_json() for tags in tagger.tag_batch(clips)] == alone[:-1]


def test_bf16_finds_what_fp32_does(sample):
    exact, fast = (Tagger.load(precision=precision).tag(sample).events for precision in ("fp32", "bf16"))
    assert labels(fast) == labels(exact)
    for ours, expected in zip(fast, exact, strict=True):
        assert (*ours.span, ours.score) == pytest.approx((*expected.span, expected.score), abs=0.03)


def test_the_number_of_threads_changes_nothing(tagger, sample):
    before, found = torch.get_num_threads(), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        found.append([tagger.source(sample[cut:]) for cut in range(0, 40_000, 8000)])
    torch.set_num_threads(before)
    torch.testing.assert_close(*found, atol=1e-4, rtol=0)


def test_silence_is_not_encoded_and_a_quiet_word_in_it_is(tagger, sample, monkeypatch):
    hiss, calls, encode = torch.randn(58 * 16000) * 1e-4, [], tagger.source.encoders[0].encode
    monkeypatch.setattr(tagger.source.encoders[0], "encode", lambda *batch: calls.append(1) or encode(*batch))
    assert not tagger.tag(hiss).events and not calls
    hiss[320_000 : 320_000 + len(sample)] += sample / 50
    heard = [(event.label, event.sound) for event in tagger.tag(hiss).events]
    assert heard[-2:] == [("FP", "m"), ("ELO", "i")] and len(calls) == 1


def test_clipping_changes_no_filler(tagger, sample):
    clipped = tagger.tag((sample * 3 / sample.abs().max()).clamp(-1, 1)).events
    assert score_events(clipped, tagger.tag(sample).events, "collar100").fillers == Detection(2, 2, 2)


def test_an_utterance_that_is_only_um(tagger, sample):
    alone = sample[int(3.58 * 16000) : int(3.92 * 16000)]
    (event,) = tagger.tag(alone).events
    assert (event.label, event.sound) == ("FP", "m") and event.end <= len(alone) / 16000
    assert tagger.is_filler(alone) and not tagger.is_filler(sample[8000:16000])


def test_the_thesis_model_needs_no_hub(sample, monkeypatch):
    monkeypatch.setattr("disfl_plugin.encoders.hub._snapshot", None)
    events = Tagger.load("thesis").tag(sample).events
    assert events and all(set(event.shares) == {"lme", "zcr", "prior"} for event in events)


def test_a_saved_model_tags_alike_with_its_encoder_from_a_folder(tagger, sample, tmp_path):
    tagger.save(tmp_path)
    encoder = model_folder("openai/whisper-base", ["model.safetensors"])
    assert Tagger.load(tmp_path, encoder).tag(sample) == tagger.tag(sample)


def test_other_encoder_weights_are_refused(tmp_path):
    shutil.copytree(_SHIPPED / "default", tmp_path, dirs_exist_ok=True)
    settings = json.loads((tmp_path / "model.json").read_text())
    settings["evidence"]["encoders"][0]["fingerprint"] = "0" * 16
    (tmp_path / "model.json").write_text(json.dumps(settings))
    with pytest.raises(DisflError, match="not the weights"):
        Tagger.load(tmp_path)


@pytest.mark.parametrize(
    ("file", "edit", "cause"),
    [
        ("weights.safetensors", lambda data: data[:-9], "damaged"),
        ("model.json", lambda data: data[:50], "damaged"),
        ("model.json", lambda data: data.replace(b'"format_version": ', b'"format_version": 9'), "upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, file, edit, cause):
    shutil.copytree(_SHIPPED / "thesis", tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_bytes(edit((tmp_path / file).read_bytes()))
    with pytest.raises(DisflError, match=cause):
        Tagger.load(tmp_path)


def test_the_encoder_equals_transformers(sample):
    full = zscore(sample.repeat(6)[: 30 * 16000]) * SPEECH_RMS
    reference = WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    mel = WhisperFeatureExtractor()(full.numpy(), sampling_rate=16000, return_tensors="pt").input_features
    with torch.no_grad():
        ours = (
            WhisperEncoder("openai/whisper-tiny", [4])(full) * reference.layer_norm.weight + reference.layer_norm.bias
        )
        torch.testing.assert_close(ours, reference(mel).last_hidden_state[0], atol=0.02, rtol=0.01)


def test_parakeets_layers_equal_transformers(sample, tmp_path):
    config = ParakeetCTCConfig(encoder_config={"hidden_size": 32, "num_hidden_layers": 3, "intermediate_size": 32})
    reference = ParakeetForCTC(config).eval()
    reference.save_pretrained(tmp_path)
    ParakeetFeatureExtractor().save_pretrained(tmp_path)
    whole = zscore(sample[: 60 * 1280]) * SPEECH_RMS
    features = ParakeetFeatureExtractor()(whole.numpy(), sampling_rate=16000, return_tensors="pt")
    with torch.no_grad():
        states = reference.encoder(**features, output_hidden_states=True).hidden_states
    expected = torch.cat([torch.layer_norm(states[layer][0, :60], [32]) for layer in (1, 2)], 1)
    torch.testing.assert_close(ParakeetEncoder(str(tmp_path), [1, 2])(whole), expected, atol=1e-3, rtol=0)


def test_large_finds_the_samples_events_with_its_encoders_from_folders(sample):
    names = ["nvidia/parakeet-ctc-0.6b", "openai/whisper-base"]
    folders = [model_folder(name, ["config.json", "preprocessor_config.json", "model.safetensors"]) for name in names]
    large = Tagger.load("large", folders)
    clips = [sample, sample[:100], torch.zeros(8000)]
    whole, *tiny = large.tag_batch(clips)
    assert [event.sound for event in fillers(whole.events)] == ["a", "m"] and "ELO" in labels(whole.events)
    assert whole == large.tag(sample) and [tags.events for tags in tiny] == [[], []]
    with pytest.raises(DisflError, match="the tagger needs whisper"):
        Tagger.load("default", folders[0])


@pytest.mark.parametrize(
    ("frames", "word_before", "word_after", "kept"),
    [(20, False, False, (50, 70)), (20, True, False, (52, 70)), (20, False, True, (50, 66)), (5, True, True, (50, 53))],
)
def test_a_filler_stops_short_of_a_word_and_of_nothing_else(frames, word_before, word_after, kept):
    kinds = torch.tensor(
        [WORD if word_before else QUIET] * 50 + [FILLER] * frames + [WORD if word_after else QUIET] * 50
    )
    logits = torch.full((len(kinds), LOGITS), -9.0).scatter(1, kinds[:, None], 9.0)
    candidate = Proposer(Frames(torch.randn(len(kinds), 320), logits)).measure(50, 50 + frames, [])
    assert Edges(lead_frames=2, tail_frames=4).trimmed(candidate) == (kept[0] / 50, kept[1] / 50)


@pytest.mark.parametrize("length_s", [2.4, 3.0])
def test_a_filler_that_lasts_for_seconds_is_covered_whole(tagger, sample, length_s):
    first, last = 28_500, 32_000  # the middle of "uh"
    held = stretched(sample[first:last].numpy(), length_s, np.random.default_rng(0))
    events = fillers(tagger.tag(torch.cat([sample[:first], torch.from_numpy(held), sample[last:]])).events)
    assert overlap(events[0].span, (first / 16000, first / 16000 + length_s)) > 0.95 * length_s
