import io
import json

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from speechbrain.utils.metric_stats import ErrorRateStats

from disfl_plugin import DisfluencyStats, Transcriber, ablate
from disfl_plugin.ablation.comparison import verdict
from disfl_plugin.audio.reading import Clip
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.scoring.disfluent import SplitErrors, score_utterance, summarise
from tests.speechbrain.test_speechbrain import VERBATIM

ENGLISH = load_inventory("en")
sentences = st.lists(st.sampled_from(["a", "b", "c", "um"]), max_size=8)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5))
def test_counts_equal_jiwer_and_speechbrain(pairs):
    targets, predictions = [["z", *target] for target, _ in pairs], [prediction for _, prediction in pairs]
    ids, fluent = list(map(str, range(len(pairs)))), [[word for word in row if word != "um"] for row in targets]
    ours, theirs = DisfluencyStats(), ErrorRateStats()
    ours.append(ids, predictions, targets)
    theirs.append(ids, predictions, fluent)
    counts, expected = (
        ours.summarize("all"),
        jiwer.process_words(*([" ".join(r) for r in rows] for rows in (fluent, predictions))),
    )
    kinds = ("substitutions", "deletions", "insertions")
    assert [counts[kind] for kind in kinds] == [getattr(expected, kind) for kind in kinds]
    assert sum(counts[kind] for kind in kinds) == theirs.summarize("num_edits")
    assert ours.summarize("WER") == pytest.approx(theirs.summarize("WER"), abs=1e-3)


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [("book a table", (0, 0)), ("book a a table", (0, 1)), ("book um a table", (0, 1)), ("look a a table now", (2, 1))],
)
def test_errors_are_split_by_whether_a_filler_caused_them(hypothesis, expected):
    assert score_utterance("Book, uh, a table.", hypothesis, ENGLISH).split == SplitErrors(
        expected[0], 3, expected[1], 1
    )


def test_verbatim_wer_takes_any_filler_for_any_other():
    assert score_utterance("ah yes {breath}", "yes", ENGLISH, "<filled:m> yes <pause>").verbatim.errors == 0
    assert score_utterance("ah yes", "yes", ENGLISH).verbatim.deletions == 1


def test_a_reference_of_only_fillers_is_scored():
    stats, file = DisfluencyStats(), io.StringIO()
    stats.append(["x"], ["a"], ["um"])
    stats.write_stats(file)
    assert stats.summarize("all")["insertions"] == 1 and stats.summarize("disfluent_error_rate") == 100


@pytest.mark.parametrize(
    ("helped", "speakers", "expected"), [(1, 20, "not significant"), (15, 20, "better"), (2, 2, "cannot tell")]
)
def test_significance_is_stated(helped, speakers, expected):
    before = [score_utterance("uh yes", "a yes", ENGLISH)] * speakers
    after = [score_utterance("uh yes", "yes", ENGLISH)] * helped + before[helped:]
    assert verdict(summarise(after, list(map(str, range(speakers))), before)["all"]).startswith(expected)


def test_ablation_equals_transcribe_and_resumes_from_its_cache(tmp_path, disfl, wav2vec2, tagger, monkeypatch):
    rows = f"ID,wav,start,end,spk_id,wrd\n<script>,{SAMPLE},,,s,{VERBATIM}\nb,{SAMPLE},0,1.1,t,i would like to\n"
    (tmp_path / "test.csv").write_text(rows)
    (tmp_path / "labels.csv").write_text("ID,start,end,label\n<script>,1.68,2.12,FP\n")
    code, out, _ = disfl("ablate", tmp_path / "test.csv", "-o", tmp_path, "--labels", tmp_path / "labels.csv")
    results = json.loads((tmp_path / "results.json").read_text())
    (figures,) = results["recognisers"].values()
    inserted = {name: figure["with_fillers"]["insertions"] for name, figure in figures.items()}
    assert code == 0 and out.strip() == (tmp_path / "results.md").read_text().strip()
    assert inserted == {"none": 2, "deletion": 1, "mask": 0, "cut": 0, "mute": 0, "elo": 0, "reference": 0}
    assert figures["elo"]["all"]["wer"]["value"] > figures["mask"]["all"]["wer"]["value"]
    direct = Transcriber(wav2vec2, tagger=tagger).transcribe(SAMPLE).text.lower()
    assert figures["mask"]["most_helped"][0]["filtered"] == direct
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page and "http" not in page
    assert "%WER" in next((tmp_path / "alignments").glob("*.mask.txt")).read_text()

    monkeypatch.setattr(type(wav2vec2), "log_probs", None)
    monkeypatch.setattr(type(tagger), "tag", None)
    assert ablate(tmp_path / "test.csv", tmp_path, labels=tmp_path / "labels.csv") == results
    ablate(tmp_path / "test.csv", tmp_path, conditions=["mask"])
    assert sorted(file.suffixes[-2] for file in (tmp_path / "alignments").iterdir()) == [".mask", ".none"]


def test_all_faults_of_a_manifest_are_reported_before_decoding(tmp_path, disfl):
    (tmp_path / "test.csv").write_text(f"ID,wav\na,{SAMPLE}\na,{SAMPLE}\nb,gone.wav\n")
    code, _, err = disfl("ablate", tmp_path / "test.csv", "-o", tmp_path / "out", "--asr", "not-a-model")
    assert code == 1 and not (tmp_path / "out").exists()
    assert all(
        cause in err
        for cause in ("no transcripts in a column", "row 3: the ID a is used twice", "gone.wav: no such file")
    )


def test_a_kaldi_folder_is_a_manifest_and_its_commands_are_not_run(tmp_path, disfl):
    files = {
        "wav.scp": f"r {SAMPLE}\n",
        "segments": "a r 0.5 2\n\nb\tr 2 -1\n",
        "text": "a um yes\nb\n",
        "utt2spk": "a s\nb s\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    items = [(item.id, item.clip, item.transcript, item.speaker) for item in read_manifest(tmp_path)]
    assert items == [("a", Clip(str(SAMPLE), 0.5, 2), "um yes", "s"), ("b", Clip(str(SAMPLE), 2), "", "s")]
    (tmp_path / "wav.scp").write_text("r ./decode.sh a.wav |\n")
    code, _, err = disfl("tag", tmp_path)
    assert code == 1 and "commands are not run" in err
