"""`disfl align`, `stats`, `enrich` and `--verbatim`, with the real models."""

import copy
import csv
import io
import json
import shutil

import pytest
import torch
from speechbrain.dataio.dataio import load_data_csv
from speechbrain.dataio.dataio import read_audio as speechbrain_audio

from disfl_plugin import Aligner, AudioError, Cleaner, DisflError, Event, Transcriber, Word, stats, write_utterances
from disfl_plugin.ablation.placement import fillers_put_back
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.cleaning.plan import Settings
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.rewrite import from_pseudo_words

TEXT = "A: I would like to book a table for 2.\nB: Near the window, if you have one."
FLUENT = "I would like to book a table for 2. Near the window, if you have one."


@pytest.fixture(scope="module")
def aligner(tagger):
    return Aligner(tagger=tagger)


@pytest.fixture(scope="module")
def aligned(aligner):
    return aligner.align(SAMPLE, TEXT, verbatim=True)


@pytest.fixture
def talk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "talk.flac")
    (tmp_path / "talk.txt").write_text(TEXT)
    return tmp_path


def test_fillers_go_back_between_the_right_words(aligned):
    assert [word.word for word in aligned.words if word.label != "FP"] == FLUENT.split()
    assert [index for index, word in enumerate(aligned.words) if word.label == "FP"] == [5, 10]
    assert [(event.speaker, event.word) for event in aligned.events if event.label == "ELO"] == [("B", "the")]
    assert aligned.fit > 0.8 and not aligned.doubtful


def test_the_command_equals_the_call_and_its_manifest_opens_in_speechbrain(disfl, talk, aligned):
    arguments = "talk.flac --verbatim -o out.jsonl --export out.srt --utterances out.csv".split()
    assert disfl("align", *arguments)[0] == 0
    assert json.loads((talk / "out.jsonl").read_text()) == {"audio": "talk.flac"} | aligned.to_json()
    assert " book uh a table " in (talk / "out.srt").read_text()
    assert [row["spk_id"] for row in load_data_csv("out.csv").values()] == ["talk-A", "talk-B"]

    write_utterances("out.json", [("talk.flac", aligned.utterances)])
    entries = json.loads((talk / "out.json").read_text()).values()
    for entry, item in zip(entries, read_manifest("out.csv"), strict=True):
        assert torch.allclose(speechbrain_audio(entry["wav"]), read_audio(item.clip), atol=1e-4)
        assert entry["wrd"] == item.transcript

    table = list(csv.DictReader(io.StringIO(disfl("stats", "out.jsonl", "--export", "events.csv")[1])))
    events = csv.DictReader(io.StringIO((talk / "events.csv").read_text()))
    assert ("talk", "ELO", "B", "the") in [(row["id"], row["label"], row["speaker"], row["word"]) for row in events]
    assert [(row["speaker"], row["words"]) for row in table] == [("A", "9"), ("B", "7")]
    assert stats("out.jsonl", "recording") == stats("talk.flac", "recording")


def test_the_transcript_is_never_replaced(disfl, talk):
    code, _, error = disfl("align", "talk.flac", "--export", "talk.txt", "--overwrite")
    assert code == 1 and "input" in error and (talk / "talk.txt").read_text() == TEXT


def test_a_text_that_does_not_fit_is_refused(aligner):
    with pytest.raises(AudioError, match="does not fit"):
        aligner.align(SAMPLE, "The quick brown fox jumps over the lazy dog and then runs far into the dark forest.")
    with pytest.raises(AudioError, match="lacks the letters"):
        aligner.align(SAMPLE, "窓の近く")


def test_a_files_name_is_not_taken_for_the_text(aligner, talk):
    with pytest.raises(DisflError, match="as a Path"):
        aligner.align(SAMPLE, "talk.txt")


def test_a_manifest_without_utterances_is_written_with_a_warning(disfl, talk):
    (talk / "talk.txt").write_text("The quick brown fox jumps")
    _, _, error = disfl("align", "talk.flac", "--utterances", "out.csv")
    assert "no utterances" in error and (talk / "out.csv").read_text().split() == [
        "ID,duration,wav,start,stop,spk_id,wrd"
    ]


def test_the_sample_has_its_transcript(disfl):
    assert "book uh a table" in disfl("align", "--sample", "--verbatim")[1]


def test_an_aligner_of_unknown_language_keeps_what_may_be_a_word(aligner, tagger):
    model = copy.copy(aligner.model)
    model.language = None
    unknown = Aligner(model, tagger)
    text = FLUENT.replace("Near", "um Near")
    assert unknown.align(SAMPLE, text, events=[]).text == text
    assert unknown.align(SAMPLE, text, events=[Event(3.5, 3.95, "FP", "m")]).text == FLUENT
    assert aligner.align(SAMPLE, text, events=[]).text == FLUENT


def test_enrich_leaves_a_text_in_another_script_as_it_is(aligner):
    assert aligner.enrich(SAMPLE, "窓の近く") == "窓の近く"


def test_whispers_words_hold_no_filler(tagger):
    result = Transcriber("openai/whisper-tiny", tagger=tagger).transcribe(SAMPLE, verbatim=True)
    labels = {word.word.lower().strip(",."): index for index, word in enumerate(result.words)}
    fillers = [index for index, word in enumerate(result.words) if word.label == "FP"]
    assert fillers == [labels["book"] + 1, labels["near"] - 1]
    times = [time_s for word in result.words for time_s in word.span]
    assert times == sorted(times) and all(word.start < word.end for word in result.words)


def test_cleaning_drops_a_repeated_word_only_on_request(tagger, wav2vec2, sample, aligned):
    start, end = (round(16000 * time_s) for time_s in next(w.span for w in aligned.words if w.word == "table"))
    stuttered = torch.cat([sample[:end], torch.zeros(2400), sample[start:]])
    assert "repetition" not in {cut.label for cut in Cleaner(tagger=tagger).plan(stuttered).cuts}
    cuts = Cleaner(Settings(repetitions=True), tagger, asr=wav2vec2).plan(stuttered).cuts
    (cut,) = [cut for cut in cuts if cut.label == "repetition"]
    assert cut.span == pytest.approx((start / 16000, end / 16000 + 0.15), abs=0.08)


def test_enrich_puts_real_fillers_where_a_person_did(aligner, data):
    verbatim = (data / "mfa/cold_corpus.lab").read_text().split()
    fluent = " ".join(word for word in verbatim if word not in ("uh", "um"))
    found = from_pseudo_words(aligner.enrich(data / "mfa/cold_corpus.flac", fluent), load_inventory()).split()
    words = [Word(word, 0, 0, label="FP" * (word in ("uh", "um", "er"))) for word in found]
    assert [word.word for word in words if not word.label] == fluent.split()
    hits, written = fillers_put_back(verbatim, words, load_inventory())
    assert written == 5 and hits >= 4 and len(found) <= len(verbatim) + 1
