"""What users stored with release 0.2.0 (commit 3ece803) opens whole.

That release wrote the files in `0.2.0/`, from the bundled synthetic sample. `expected.json` has what it gave for them.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from disfl_plugin import Cleaner, ClipClassifier, DisflError, build_lexicon, read_annotations, tag_corpus
from disfl_plugin.annotations.results import read_results
from disfl_plugin.cleaning.block_model import BlockModel
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.lexicon.lexicon import Lexicon
from disfl_plugin.search.model import SearchModel
from disfl_plugin.storage.journal import Journal
from disfl_plugin.tagging import corpus
from disfl_plugin.tagging.corpus import CorpusRun

STORED = Path(__file__).parent / "0.2.0"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    shutil.copy(SAMPLE, tmp_path / "talk.flac")
    return tmp_path


def test_a_corpus_folder_is_read_with_its_channels_and_protected_words():
    whole, part = read_results(STORED / "corpus")
    assert (whole.id, whole.channel, part.id, part.channel) == ("whole", None, "part", 0)
    assert [event.word_span for event in part.events] == [(0.0, 0.26), None, (0.94, 1.74)]
    assert (whole.events[0].span, whole.events[0].sound, whole.events[0].score) == ((1.68, 2.12), "a", 0.915)


def test_the_same_model_and_files_find_their_work_in_its_journal(monkeypatch):
    then = EXPECTED["corpus"]
    status = SimpleNamespace(st_size=then["size"], st_mtime_ns=then["mtime_ns"])
    monkeypatch.setattr(corpus, "file_status", lambda _: status)
    monkeypatch.setattr(Path, "resolve", Path.absolute)  # the folder is a link on some systems
    items = read_manifest(STORED / "corpus.csv", data_root=then["folder"])[:2]
    keys = [corpus._key(item, (then["model_id"], False)) for item in items]
    assert keys == [key for key, _ in Journal(STORED / "corpus/journal").entries()]


def test_a_corpus_folder_is_taken_up_again_without_a_flag(copy):
    assert tag_corpus(copy / "corpus.csv", copy / "corpus", "thesis") == CorpusRun(2, 0, 1)
    assert tag_corpus(copy / "corpus.csv", copy / "corpus", "thesis").reused == 2


def test_a_corpus_folder_that_was_edited_is_kept(copy):
    tags = copy / "corpus/tags.jsonl"
    tags.write_text(edited := tags.read_text().replace("1.68", "1.7"))
    with pytest.raises(DisflError, match="--overwrite"):
        tag_corpus(copy / "corpus.csv", copy / "corpus", "thesis")
    assert tags.read_text() == edited


@pytest.mark.parametrize("name", ["cuts.json", "cuts.txt", "cuts.TextGrid", "cuts.csv"])
def test_a_cut_list_gives_its_cuts(name):
    assert Cleaner().clean(SAMPLE, apply=STORED / name).cuts == [(1.66, 2.12, "filler"), (3.56, 3.9, "filler")]


def test_search_hits_are_cut():
    assert Cleaner().clean(SAMPLE, apply=STORED / "hits.txt").cuts == [(5.1, 5.52, "talk.flac@5.1-5.6")]


def test_corrections_keep_their_verdicts(tagger):
    (corrections,) = read_annotations(STORED / "talk.corrections.json")
    assert [event.label for event in corrections.events] == ["word", "FP", "ELO"]
    cuts = Cleaner(tagger=tagger).clean(SAMPLE, corrections=STORED / "talk.corrections.json").cuts
    assert [cut.span for cut in cuts if cut.label == "filler"] == [pytest.approx((3.58, 3.92), abs=0.1)]


def test_a_lexicon_folder_is_what_is_written_today(copy):
    assert {"book", "a", "table"} <= set(Lexicon.read(STORED / "lexicon/torchaudio/lexicon.txt").words)
    build_lexicon(copy / "sentences.txt", copy / "new", orders=[2])
    old, new = (
        {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}
        for folder in (copy / "lexicon", copy / "new")
    )
    assert len(old) == 17 and old == new


@pytest.mark.parametrize("name", ["classifier-lssvm", "classifier-kde"])
def test_a_clip_classifier_gives_its_scores(name, sample):
    result = ClipClassifier.load(STORED / name).classify(sample[20000:36000])
    assert result.label == EXPECTED[name]["label"]
    assert result.scores == pytest.approx(EXPECTED[name]["scores"], abs=0.01)


@pytest.mark.parametrize("name", ["block-ensemble", "block-linear"])
def test_a_block_model_gives_its_verdicts(name):
    verdicts = BlockModel.load(STORED / name).classifier.predict(np.array(EXPECTED[name]["points"], float))
    assert verdicts.tolist() == EXPECTED[name]["deleted"]


def test_a_search_model_keeps_its_threshold():
    assert SearchModel.load(STORED / "search-paper").scoring.threshold == EXPECTED["search-paper"]["threshold"]
