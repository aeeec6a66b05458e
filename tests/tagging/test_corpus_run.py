"""`disfl tag MANIFEST -o DIR`: in one process or several, killed or not, the result is the same."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import soundfile
import torch

from disfl_plugin import tag_corpus
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.tagging.corpus import CorpusRun
from disfl_plugin.tagging.distributed import Team

COMMAND = ["-m", "disfl_plugin", "tag"]


def write_corpus(folder, sample, count):
    soundfile.write(folder / "long.wav", sample.repeat(4), 16000)
    (folder / "bad.wav").write_text("not sound")
    rows = [f"u{n},long.wav,{n % 7 / 2},{n % 7 / 2 + 2 + n % 19}" for n in range(count)]
    (folder / "m.csv").write_text("\n".join(["ID,wav,start,end", *rows[:3], "bad,bad.wav,,", *rows[3:]]))
    return folder / "m.csv"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def journalled(folder):
    return [
        line.split('"')[1]
        for path in folder.glob("journal/*")
        for line in path.read_text().splitlines()
        if line[-1] == "]"
    ]


def test_a_run_equals_the_call_and_sets_bad_files_aside(tmp_path, sample, disfl, tagger):
    manifest, out = write_corpus(tmp_path, sample, 8), tmp_path / "out"
    code, _, err = disfl("tag", manifest, "-o", out)
    good = [item for item in read_manifest(manifest) if item.id != "bad"]
    for line, item in zip(lines(out / "tags.jsonl"), good, strict=True):
        assert line.items() >= (item.to_json() | tagger.tag(item.clip).to_json()).items()
    (failure,) = lines(out / "failed.jsonl")
    assert code == 1 and "1 set aside" in err and failure["id"] == "bad" and "not an audio file" in failure["error"]

    shutil.copy(SAMPLE, tmp_path / "bad.wav")
    assert tag_corpus(manifest, out, tagger) == CorpusRun(tagged=1, reused=8, failed=0)
    assert len(lines(out / "tags.jsonl")) == 9 and not lines(out / "failed.jsonl")
    assert tag_corpus(manifest, out, "thesis").reused == 0


def test_two_processes_resume_after_one_is_killed(tmp_path, sample):
    manifest, out = write_corpus(tmp_path, sample, 90), tmp_path / "out"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        team = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    team |= {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    command = [*COMMAND, manifest, "-o", out]
    first, second = (
        subprocess.Popen([sys.executable, *command], env=os.environ | team | {"RANK": rank}, stderr=subprocess.PIPE)
        for rank in "01"
    )
    while second.poll() is None and sum(path.stat().st_size > 0 for path in out.glob("journal/*")) < 2:
        time.sleep(0.01)
    second.send_signal(signal.SIGKILL)
    second.communicate()
    assert b"run the same command to resume" in first.communicate(timeout=300)[1] and first.returncode == 1
    assert 0 < len(journalled(out)) < 90 and not (out / "tags.jsonl").exists()

    torchrun = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2".split()
    subprocess.run([sys.executable, *torchrun, *command], capture_output=True, timeout=300)
    assert len(journalled(out)) == len(set(journalled(out))) == 90
    tag_corpus(manifest, tmp_path / "alone")
    for name in ("tags.jsonl", "failed.jsonl"):
        assert (out / name).read_text() == (tmp_path / "alone" / name).read_text()


def test_work_is_dealt_out_by_duration():
    durations = [100, *torch.rand(200).tolist(), 60, 40]
    shares = [Team(rank, 3).share(durations) for rank in range(3)]
    loads = [sum(durations[index] for index in share) for share in shares]
    assert sorted(index for share in shares for index in share) == list(range(203)) and max(loads) - min(loads) < 5
