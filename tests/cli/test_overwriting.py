"""Every command follows the rule on overwriting."""

import shutil

import pytest
from parselmouth import read
from parselmouth.praat import call

from disfl_plugin import Tagger
from disfl_plugin.cli.options import SAMPLE

MINE = "0.5\t1.0\tmy own work\n"
QUICK = "--model thesis"


@pytest.fixture
def run(disfl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "talk.flac")
    (tmp_path / "m.csv").write_text("ID,wav,wrd\ntalk,talk.flac,book uh a table\n")
    (tmp_path / "list.txt").write_text("1\t2\tfiller\n")
    (tmp_path / "hyp.jsonl").write_text('{"id": "talk", "text": "book a table"}\n')
    return lambda line: disfl(*line.split())


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"tag talk.flac {QUICK} -o labels.txt", "labels.txt"),
        (f"tag talk.flac {QUICK} --export labels.txt", "labels.txt"),
        (f"tag m.csv {QUICK} -o tags/", "tags/tags.jsonl"),
        ("clean talk.flac --apply list.txt --dry-run --cuts cuts.txt", "cuts.txt"),
        ("clean talk.flac --apply list.txt -o out.wav", "out.wav"),
        ("score hyp.jsonl --manifest m.csv -o scores.txt", "scores.txt"),
        ("lexicon m.csv -o lang", "lang/kaldi/lexicon.txt"),
        ("report talk.flac --model lite", "talk.report.html"),
    ],
)
def test_a_command_replaces_its_output_until_it_is_edited(command, output, run, tmp_path):
    assert run(command)[0] == run(command)[0] == 0
    (tmp_path / output).write_text(MINE)
    code, _, err = run(command)
    assert code == 1 and output in err and "--overwrite" in err and (tmp_path / output).read_text() == MINE
    assert run(f"{command} --overwrite")[0] == 0 and (tmp_path / output).read_bytes() != MINE.encode()


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("tag talk.flac --model missing -o out", "out"),
        ("transcribe talk.flac --asr missing -o out", "out"),
        ("search talk.flac -q talk.flac --method missing -o out", "out"),
        ("classify talk.flac --model missing -o out", "out"),
        ("enrich m.csv --asr missing -o out.json", "out.json"),
        ("ablate m.csv --model missing -o out", "out/report.html"),
        ("fit m.csv --model missing -o out", "out/model.json"),
    ],
)
def test_the_refusal_comes_before_any_model_is_loaded(command, output, run, tmp_path):
    (tmp_path / output).parent.mkdir(exist_ok=True)
    (tmp_path / output).write_text(MINE)
    code, _, err = run(command)
    assert code == 1 and "--overwrite" in err and (tmp_path / output).read_text() == MINE


def test_fit_replaces_neither_an_earlier_model_nor_the_one_it_starts_from(run):
    Tagger.load("thesis").save("model")
    assert "--overwrite" in run("fit m.csv -o model")[2]
    assert "an input" in run("fit m.csv --model model -o model --overwrite")[2]


def test_a_kaldi_folders_files_are_inputs(run, tmp_path):
    (tmp_path / "kaldi").mkdir()
    (tmp_path / "kaldi/wav.scp").write_text("talk talk.flac\n")
    (tmp_path / "kaldi/text").write_text("talk book a table\n")
    code, _, err = run(f"tag kaldi {QUICK} -o kaldi/text --overwrite")
    assert code == 1 and "an input" in err and (tmp_path / "kaldi/text").read_text() == "talk book a table\n"


def test_the_rule_holds_for_each_tier_of_a_textgrid(run, tmp_path):
    def edit_in_praat(*action):
        grid = read("talk.TextGrid")
        call(grid, *action)
        call(grid, "Save as short text file", "saved.TextGrid")
        (tmp_path / "saved.TextGrid").replace("talk.TextGrid")

    export = f"tag talk.flac {QUICK} --export talk.TextGrid"
    call(call("Create TextGrid", 0, 6.884, "notes", ""), "Save as text file", "talk.TextGrid")
    assert run(export)[0] == 0
    edit_in_praat("Set interval text", 1, 1, "my note")
    assert run(export)[0] == 0
    edit_in_praat("Set interval text", 2, 1, "my label")
    code, _, err = run(export)
    assert code == 1 and "tier events" in err and "my label" in (tmp_path / "talk.TextGrid").read_text()
    assert run(f"{export} --overwrite")[0] == 0 and "my note" in (tmp_path / "talk.TextGrid").read_text()


@pytest.mark.parametrize(("output", "results"), [("tags/", "tags/tags.jsonl"), ("tags.jsonl", "tags.jsonl")])
@pytest.mark.parametrize("fault", ["a wrong root", "one file gone"])
def test_a_failed_run_leaves_the_earlier_results(fault, output, results, run, tmp_path):
    (tmp_path / "m.csv").write_text(f"ID,wav\ntalk,talk.flac\ntwin,{shutil.copy(SAMPLE, 'twin.flac')}\n")
    command = f"tag m.csv {QUICK} -o {output}"
    assert run(command)[0] == 0
    before = (tmp_path / results).read_text()
    (tmp_path / "twin.flac").unlink()
    assert run(command + " --data-root elsewhere" * (fault == "a wrong root"))[0] == 1
    assert (tmp_path / results).read_text() == before and before.count("\n") == 2
    assert run(f"{command} --overwrite")[0] == 1 and (tmp_path / results).read_text().count("\n") == 1


def test_a_copied_corpus_folder_resumes_with_no_state_folder(run, tmp_path, monkeypatch):
    run(f"tag m.csv {QUICK} -o tags/")
    shutil.copytree("tags", "copy", copy_function=shutil.copyfile)
    monkeypatch.setenv("DISFL_STATE_DIR", str(tmp_path / "another machine"))
    code, _, err = run(f"tag m.csv {QUICK} -o copy/")
    assert code == 0 and "1 already done" in err


def test_a_lexicon_that_fails_halfway_leaves_the_earlier_one(run, tmp_path, monkeypatch):
    def disk_fills(*_):
        raise OSError(28, "No space left on device")

    def files():
        return {file: file.read_bytes() for file in (tmp_path / "lang").rglob("*") if file.is_file()}

    run("lexicon m.csv -o lang")
    before = files()
    (tmp_path / "m.csv").write_text("ID,wav,wrd\ntalk,talk.flac,other words\n")
    monkeypatch.setattr("disfl_plugin.lexicon.folder.arpa", disk_fills)
    assert run("lexicon m.csv -o lang")[0] == 1 and files() == before != {}


def test_a_lexicon_with_fewer_orders_drops_its_other_models_unless_they_were_edited(run, tmp_path):
    run("lexicon m.csv -o lang")
    (tmp_path / "lang/lm/fluent.4.arpa").write_text(MINE)
    code, _, err = run("lexicon m.csv -o lang --orders 2 --overwrite")
    models = sorted(file.name for file in (tmp_path / "lang/lm").glob("*.arpa"))
    assert code == 0 and models == ["fluent.2.arpa", "fluent.4.arpa", "pseudo.2.arpa"] and "fluent.4.arpa" in err


def test_a_replaced_tier_keeps_its_place(run, tmp_path):
    export = f"tag talk.flac {QUICK} --export talk.TextGrid"
    run(export)
    run("clean talk.flac --apply list.txt --dry-run --cuts talk.TextGrid")
    assert run(export)[0] == 0
    assert [call(read("talk.TextGrid"), "Get tier name", number) for number in (1, 2)] == ["events", "cuts"]


def test_overwrite_replaces_a_file_that_is_no_textgrid_but_not_the_tiers_of_a_damaged_one(run, tmp_path):
    export = f"tag talk.flac {QUICK} --export talk.TextGrid"
    (grid := tmp_path / "talk.TextGrid").write_text(MINE)
    assert "--overwrite" in run(export)[2] and grid.read_text() == MINE
    assert run(f"{export} --overwrite")[0] == 0
    grid.write_text(damaged := grid.read_text()[:250])
    assert "truncated" in run(f"{export} --overwrite")[2] and grid.read_text() == damaged
