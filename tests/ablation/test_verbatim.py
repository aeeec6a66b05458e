import runpy
import shutil

from hyperpyyaml import load_hyperpyyaml

from disfl_plugin import Event, Word
from disfl_plugin.ablation.placement import badly_timed, fillers_put_back, keyword_span
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.lexicon.inventory import load_inventory
from tests.conftest import ROOT


def words(text):
    return [Word(word, index, index + 1, label="FP" * (word == "uh")) for index, word in enumerate(text.split())]


def test_a_filler_counts_only_between_the_same_words_and_only_once():
    reference = "Um, so this is uh uh it".split()
    assert fillers_put_back(reference, words("uh so that is uh it"), load_inventory()) == (2, 3)
    assert fillers_put_back(reference, words("so uh this uh is it"), load_inventory()) == (0, 3)


def test_badly_timed_words_and_keywords():
    assert badly_timed([Word("a", 0, 0), Word("b", 0, 2), Word("c", 2, 3)], [Event(1.0, 2.1, "FP")]) == 2
    assert keyword_span(words("call Think Engine, please"), "think engine") == (1, 3)
    assert keyword_span(words("operator operator"), "operator") is None


def test_the_recipe_runs(tmp_path):
    text = "I would like to book uh a table for two um near the window if you have one"
    for folder in ("osce", "mfa"):
        (tmp_path / folder).mkdir()
        shutil.copy(SAMPLE, tmp_path / folder / "talk.flac")
        (tmp_path / folder / "talk.txt").write_text(text)
    manifest = tmp_path / "clips.csv"
    columns = "ID,wav,fold,label,keyword,keyword_start,keyword_end,wrd"
    manifest.write_text(f"{columns}\ntalk,mfa/talk.flac,1,word_repetition,table,2.3,2.8,{text}\n")
    overrides = {
        "data_folder": str(tmp_path),
        "output_folder": str(tmp_path / "out"),
        "whisper": "openai/whisper-tiny",
        "whisper_interviews": ["talk"],
        "repetitions_asr": "facebook/wav2vec2-base-960h",
        **dict.fromkeys(["calls", "stuttered", "read_speech"], str(manifest)),
    }
    hparams = load_hyperpyyaml((ROOT / "hparams/verbatim.yaml").read_text(), overrides)
    runpy.run_path(str(ROOT / "recipes/verbatim/evaluate.py"))["main"](hparams, {})
    tables = {path.stem: path.read_text() for path in (tmp_path / "out").glob("*.csv")}
    assert "Interviews: fillers in place,100.0,2,2,1" in tables["transcripts"]
    assert "Whisper: badly timed words,0.0,0," in tables["whisper"]
    assert len(tables["keywords"].splitlines()) == 4 and "marked,0.0,0,1,1" in tables["repetitions"]
