import json
import shutil

import numpy as np
import parselmouth
import pytest
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st

from disfl_plugin import Cleaner, DisflError, Transcriber, read_annotations
from disfl_plugin.annotations.picking import fitted
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.cleaning.block_model import BlockModel
from disfl_plugin.cleaning.blocks import PAPER_FEATURES, Block, find_blocks, measure, propagate
from disfl_plugin.cleaning.cleaner import edited
from disfl_plugin.cleaning.plan import Settings
from disfl_plugin.cleaning.tracks import analyse
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.events import Interval, overlap
from disfl_plugin.transforms import Pitch
from tests.filtering.test_filter import FLUENT
from tests.labelling import read_intervals, write_intervals

GAP_S = 3.3  # between the sample's two sentences
CUTS = [Interval(0.5, 0.8, "filler"), Interval(2.0, 2.25, '=1+1 "x"')]


def with_gap(sample, *parts):
    at = int(GAP_S * 16000)
    sound = torch.cat([sample[:at], *parts, sample[at:]])
    return sound + 3e-4 * torch.randn(len(sound), generator=torch.Generator().manual_seed(0))


def reasons(plan):
    return [cut.label for cut in plan.cuts]


@pytest.fixture(scope="module")
def cleaner(tagger):
    return Cleaner(tagger=tagger)


def test_cleaning_removes_fillers_and_keeps_every_word(disfl, cleaner, wav2vec2, sample, tmp_path):
    assert disfl("clean", SAMPLE, "-o", tmp_path / "out.wav", "--cuts", tmp_path / "cuts.json")[0] == 0
    plan, cuts = cleaner.plan(SAMPLE), json.loads((tmp_path / "cuts.json").read_text())["cuts"]
    assert cuts == [{"start": start, "end": end, "reason": reason} for start, end, reason in plan.cuts]
    assert reasons(plan).count("filler") == 2
    assert soundfile.info(tmp_path / "out.wav").frames == len(sample) - round(plan.removed_s * 16000)
    heard = Transcriber(wav2vec2, "none").transcribe(tmp_path / "out.wav").text
    assert heard.replace("THEE", "THE") == FLUENT.replace("THEE", "THE")


def test_a_long_silence_comes_down_to_a_pause_at_any_gain(cleaner, tagger, sample):
    sound = with_gap(sample, torch.zeros(3 * 16000))
    plan = cleaner.plan(sound)
    assert 2.8 < sum(end - start for start, end, reason in plan.cuts if reason == "silence") < 3.6
    assert cleaner.plan(sound / 10) == plan
    assert set(reasons(Cleaner(Settings(silences=False), tagger).plan(sound))) == {"filler"}
    fillers = [event.span for event in tagger.tag(sound).events]
    kept = Cleaner(Settings(fillers=False), tagger).plan(sound)
    assert reasons(kept) == ["silence"] and not any(overlap(kept.cuts[0].span, span) for span in fillers)


def test_a_block_goes_and_a_quiet_word_stays(cleaner, tagger, sample):
    straining = with_gap(sample, 0.004 * torch.randn(32000) * torch.hann_window(32000))
    assert "block" in reasons(cleaner.plan(straining))
    assert "block" not in reasons(Cleaner(Settings(blocks=False), tagger).plan(straining))
    phrase = sample[3200:22400] / 10  # "I would like to book", 20 dB down
    plan = cleaner.plan(with_gap(sample, torch.zeros(16000), phrase, torch.zeros(16000)))
    assert "silence" in reasons(plan) and not any(overlap(cut.span, (GAP_S + 1.1, GAP_S + 2.1)) for cut in plan.cuts)


def test_an_elongation_is_shortened_only_on_request_and_keeps_its_pitch(cleaner, tagger, sample):
    (held,) = [event for event in tagger.tag(sample).events if event.label == "ELO"]
    assert not any(overlap(cut.span, held.word_span) for cut in cleaner.plan(sample).cuts)
    (cut,) = Cleaner(Settings(False, False, False, True), tagger).plan(sample).cuts
    shorter = torch.cat(list(edited([sample], 16000, [cut])))
    join = round(cut.start * 100)
    before, after = Pitch()(sample)[0, join - 4 : round(cut.end * 100) + 4], Pitch()(shorter)[0, join - 4 : join + 3]
    assert held.start < cut.start < cut.end < held.end and cut.end - cut.start > 0.15
    assert before.min() * 0.97 < after.min() <= after.max() < before.max() * 1.03


@pytest.mark.parametrize("sound", [torch.zeros(0), torch.zeros(160), torch.zeros(48000), torch.randn(160)])
def test_silence_and_tiny_clips_have_valid_plans(cleaner, sound):
    assert all(0 < start < end < len(sound) / 16000 for start, end, _ in cleaner.plan(sound).cuts)


@given(st.integers(1, 3000), st.booleans())
def test_joins_have_no_click_at_any_read_size(size, mute):
    tone = torch.sin(torch.arange(24000) * 0.0837)[None]
    whole, streamed = (torch.cat(list(edited(tone.split(n, 1), 8000, CUTS, mute)), 1) for n in (10**6, size))
    assert torch.equal(whole, streamed) and whole.shape[1] == (24000 if mute else 24000 - 4400)
    assert whole.diff().abs().max() < 1.1 * tone.diff().abs().max()


@pytest.mark.parametrize(
    ("suffix", "subtype", "rate", "channels"),
    [
        ("wav", "PCM_U8", 8000, 1),
        ("wav", "ULAW", 8000, 1),
        ("wav", "PCM_16", 44100, 2),
        ("wav", "PCM_24", 96000, 6),
        ("wav", "PCM_32", 48000, 2),
        ("wav", "FLOAT", 48000, 2),
        ("flac", "PCM_24", 48000, 2),
        ("flac", "PCM_16", 22050, 1),
        ("aiff", "PCM_16", 44100, 2),
    ],
)
def test_the_format_and_the_samples_away_from_cuts_are_kept(cleaner, tmp_path, suffix, subtype, rate, channels):
    source, output = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    soundfile.write(source, np.random.default_rng(0).uniform(-0.9, 0.9, (2 * rate, channels)), rate, subtype)
    (tmp_path / "cuts.txt").write_text("0.5\t1.0\n")
    cleaner.clean(source, output, apply=tmp_path / "cuts.txt")
    (before, _), (after, _), info = soundfile.read(source), soundfile.read(output), soundfile.info(output)
    assert (info.subtype, info.samplerate, info.channels, info.frames) == (subtype, rate, channels, rate * 3 // 2)
    away = round(0.49 * rate)
    assert np.array_equal(after[:away], before[:away]) and np.array_equal(after[-2 * away :], before[-2 * away :])


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "opus"])
def test_lossy_formats_are_written(cleaner, sample, tmp_path, suffix):
    soundfile.write(tmp_path / "in.wav", np.outer(soxr.resample(sample.numpy(), 16000, 44100), [1, 0.5]), 44100)
    (tmp_path / "cuts.txt").write_text("1\t3\n")
    cleaner.clean(tmp_path / "in.wav", tmp_path / f"out.{suffix}", apply=tmp_path / "cuts.txt")
    found = read_audio(tmp_path / f"out.{suffix}")
    assert len(found) == pytest.approx(len(sample) - 32000, abs=800)
    assert np.corrcoef(found[17000:47000], sample[49000:79000])[0, 1] > 0.95


@pytest.mark.parametrize("name", ["cuts.json", "cuts.txt", "cuts.TextGrid", "cuts.csv"])
def test_a_cut_list_round_trips(name, tmp_path):
    write_intervals(tmp_path / name, "cuts", CUTS, 3)
    first, second = read_intervals(tmp_path / name, ["cuts"])
    assert [first, second] == CUTS
    if name.endswith("Grid"):
        assert (
            parselmouth.praat.call(parselmouth.read(str(tmp_path / name)), "Get label of interval", 1, 4)
            == CUTS[1].label
        )
    with pytest.raises(
        DisflError, match=r"(row 3|line 2|label 2): ends at 2.25 s, after the audio|made for a recording of 3"
    ):
        fitted(read_annotations(tmp_path / name)[0], 1, name)


def test_corrections_overrule_the_tagger_and_their_words_are_never_cut(cleaner, tmp_path):
    verdicts = [{"start": 1.68, "end": 2.12, "label": "word"}, {"start": 5.1, "end": 5.5, "label": "FP"}]
    (tmp_path / "c.json").write_text(json.dumps({"corrections": verdicts}))
    cuts = cleaner.clean(SAMPLE, corrections=tmp_path / "c.json").cuts
    assert [cut.span for cut in cuts] == [pytest.approx(span, abs=0.1) for span in [(3.58, 3.92), (5.1, 5.5)]]
    (tmp_path / "c.txt").write_text("1 3 filler\n2 2.5 word\n4 5 ELO\n")
    assert cleaner.clean(SAMPLE, apply=tmp_path / "c.txt").cuts == [(1, 2, "filler"), (2.5, 3, "filler")]


def test_lists_that_are_not_this_recordings_cuts_are_refused(cleaner, tmp_path):
    for tier in ("words", "phones"):
        write_intervals(tmp_path / "a.TextGrid", tier, CUTS, 7)
    write_intervals(tmp_path / "a.json", "cuts", CUTS, 30)
    (tmp_path / "a.csv").write_text("ID,start,end\nother,1,2\n")
    for name, cause in [
        ("a.TextGrid", "which of its tiers"),
        ("a.json", "a recording of 30"),
        ("a.csv", "no row has the ID"),
    ]:
        with pytest.raises(DisflError, match=cause):
            cleaner.clean(SAMPLE, apply=tmp_path / name)
    (tmp_path / "a.txt").write_text("my transcript")
    with pytest.raises(DisflError, match="choose another name"):
        cleaner.clean(SAMPLE, cuts_file=tmp_path / "a.txt")


def test_nothing_is_overwritten_or_left_half_written(disfl, tmp_path, monkeypatch):
    recording = shutil.copy(SAMPLE, tmp_path / "a.flac")
    code, _, err = disfl("clean", recording, "-o", recording)
    assert code == 1 and "input of the run" in err and recording.read_bytes() == SAMPLE.read_bytes()
    code, out, _ = disfl("clean", recording, "-o", tmp_path / "b.wav", "--dry-run")
    assert code == 0 and out.count("filler") == 2

    def disk_fills(blocks, *_):
        yield next(blocks)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("disfl_plugin.cleaning.cleaner.edited", disk_fills)
    code, _, err = disfl("clean", recording, "-o", tmp_path / "b.wav")
    assert code == 1 and "No space left" in err and list(tmp_path.iterdir()) == [recording]


def test_candidates_follow_the_eight_settings_and_labels_pass_inwards(tagger):
    tone = torch.sin(torch.arange(16000) * 0.1)
    analysis = analyse(
        torch.cat([tone, tone[:14400] * 0.01, tone, tone * 0.45, tone[:6400] * 0.45, tone]), tagger, True
    )
    around, quiet, softer = find_blocks(analysis)
    assert set(around.settings) == {(0.95, 0.6), (0.95, 0.8)}
    assert set(quiet.settings) == {(0.9, 0.6), (0.9, 0.8)} and quiet.span == pytest.approx((1, 1.9), abs=0.03)
    assert {share for share, _ in softer.settings} == {0.95} and len(softer.settings) == 4
    assert measure(softer, analysis)["pitch_median"] == pytest.approx(0.1 * 16000 / (2 * np.pi), rel=0.01)
    blocks = [Block(span, ()) for span in [(0, 3), (1, 2), (4, 7), (5, 6)]]
    assert propagate(blocks, ["delete", None, "keep", None]) == ["delete", "delete", "keep", None]


def test_the_ensemble_loads_with_another_vote_and_asks_for_its_metadata(disfl, tmp_path):
    points = np.random.default_rng(0).normal(size=(80, len(PAPER_FEATURES) + 2))
    points[:, -1] = points[:, 0] > 0
    BlockModel.ensemble([*PAPER_FEATURES, "age"], points, 13).save(tmp_path)
    strict, lax = (BlockModel.load(tmp_path, votes).classifier.predict(points[:, :-1] * 0.2).sum() for votes in (14, 2))
    assert strict < lax
    assert "--meta age=" in disfl("clean", SAMPLE, "--dry-run", "--block-model", tmp_path)[2]
    assert disfl("clean", SAMPLE, "--dry-run", "--block-model", tmp_path, "--votes", "9", "--meta", "age=30")[0] == 0


@pytest.mark.parametrize("name", ["music_jazz", "singing_vocalset_female1_vibrato"])
def test_most_music_between_two_sentences_is_taken_for_no_block(name, tagger, sample, data):
    music = read_audio(data / f"sounds/{name}.ogg")[: 10 * 16000]
    sound = torch.cat([sample, music * sample.std() / music.std() / 3, sample])
    span = len(sample) / 16000, (len(sample) + len(music)) / 16000
    blocks = [cut.span for cut in Cleaner(tagger=tagger).plan(sound).cuts if cut.label == "block"]
    assert sum(overlap(block, span) for block in blocks) < 2.5
