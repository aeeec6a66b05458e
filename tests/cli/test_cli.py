import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
import torch

from disfl_plugin import Transcriber
from disfl_plugin.cli.options import SAMPLE


def test_help_loads_no_heavy_library():
    code = "import sys; from disfl_plugin.cli.main import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "av", "tqdm"} & set(loaded)


def test_tag_equals_the_call(disfl, tagger):
    code, out, err = disfl("tag", SAMPLE, "--format", "jsonl")
    assert (code, err) == (0, "")
    assert json.loads(out) == {"audio": str(SAMPLE)} | tagger.tag(SAMPLE).to_json()
    assert set(json.loads(out)["events"][0]) == {"start", "end", "label", "sound", "score"}


def test_transcribe_equals_the_call(disfl, tagger, wav2vec2, tmp_path):
    assert disfl("transcribe", SAMPLE, "-o", tmp_path / "out.jsonl") == (0, "", "")
    expected = Transcriber(wav2vec2, tagger=tagger).transcribe(SAMPLE).to_json()
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"audio": str(SAMPLE)} | expected


def test_bad_files_get_a_line_each_and_the_rest_is_done(disfl, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.wav").write_text("not sound\n" * 99)
    bad = [tmp_path / name for name in ("missing.wav", "empty.wav", "notes.wav")]
    code, out, err = disfl("tag", "--model", "thesis", "--format", "jsonl", *bad, SAMPLE)
    assert code == 1 and json.loads(out)["audio"] == str(SAMPLE)
    for line, path, cause in zip(err.splitlines(), bad, ["no such file", "empty", "not an audio"], strict=True):
        assert str(path) in line and cause in line


def test_no_input_or_earlier_result_is_overwritten(disfl, tmp_path):
    recording, earlier = shutil.copy(SAMPLE, tmp_path / "a.flac"), tmp_path / "out.jsonl"
    earlier.write_text("earlier")
    assert disfl("tag", tmp_path, "-o", recording)[0] == disfl("tag", "-o", recording, SAMPLE)[0] == 1
    assert disfl("tag", "missing.wav", "-o", earlier)[0] == disfl("tag", SAMPLE, "--model", "x", "-o", earlier)[0] == 1
    assert recording.read_bytes() == SAMPLE.read_bytes() and earlier.read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_an_unreachable_hub_says_what_to_do(tmp_path):
    with socket.socket() as closed:  # bound but not listening, so connections are refused
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path),
            "HF_ENDPOINT": "http://{}:{}".format(*closed.getsockname()),
        }
        command = [sys.executable, "-m", "disfl_plugin", "tag", "--sample"]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | hub)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "hf download openai/whisper-base" in result.stderr and "--encoder" in result.stderr


def start_live_tagging():
    command = [sys.executable, "-m", "disfl_plugin", "tag", "-"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)


@pytest.mark.parametrize("ending", ["ctrl-c", "closed pipe"])
def test_events_come_while_the_pipe_is_open_and_any_ending_is_quiet(ending, sample):
    raw = (sample * 32767).short().numpy().tobytes()
    with start_live_tagging() as process:
        process.stdin.write(raw[: 3 * 32000])
        assert b"FP" in process.stdout.readline()
        if ending == "ctrl-c":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            with suppress(BrokenPipeError):
                process.stdin.write(raw)
        assert process.stderr.read() == b"" and process.wait() == (130 if ending == "ctrl-c" else 141)


def test_a_missing_extra_is_named(disfl, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    (tmp_path / "a.lab").write_text("book uh a table")
    code, _, err = disfl("fit", shutil.copy(SAMPLE, tmp_path / "a.flac"), "-o", tmp_path / "model")
    assert code == 1 and "[train]" in err


@pytest.mark.parametrize(
    "command", ["tag", "transcribe", "clean", "report", "fit", "search", "ablate", "enrich", "classify"]
)
def test_every_command_with_a_model_checks_its_device(command, disfl, tmp_path):
    (manifest := tmp_path / "m.csv").write_text(f"ID,wav,wrd\na,{SAMPLE},book\n")
    arguments = [manifest if command in ("ablate", "enrich") else SAMPLE, "-o", tmp_path / "out.json"]
    arguments += {"search": ["-q", SAMPLE], "classify": ["--model", tmp_path]}.get(command, [])
    code, _, err = disfl(command, *arguments, "--device", "cuda:99", "--threads", torch.get_num_threads())
    assert code == 1 and "no such device" in err


def test_a_label_format_is_not_written_by_the_wrong_option(disfl, tmp_path):
    code, _, err = disfl("tag", SAMPLE, "-o", tmp_path / "a.TextGrid")
    assert code == 1 and "use --export" in err
