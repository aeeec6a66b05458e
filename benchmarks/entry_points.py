"""Time every command and Python entry point on three sizes of input, with peak memory. Prints Markdown tables."""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from calls import CALLS
from sklearn.linear_model import LogisticRegression
from workloads import SIZES, build

from disfl_plugin import ClipClassifier
from disfl_plugin.clips.features import EncoderVector
from disfl_plugin.storage.tables import markdown_table

STOCK = "stock wav2vec2"
# Each runs in its size's folder. A function that is named beside a command is all that the command calls.
COMMANDS = {
    "disfl tag": "tag m.csv",
    "disfl tag --model lite": "tag m.csv --model lite",
    "disfl tag -o DIR (tag_corpus)": "tag m.csv -o out/",
    "disfl tag -": "tag -",
    "disfl transcribe": "transcribe m.csv",
    "disfl clean": "clean 0.wav -o out/a.wav",
    "disfl report (review)": "report 0.wav -o out/a.html",
    "disfl search": "search m.csv -q ../query.wav",
    "disfl classify": "classify m.csv --model ../classifier",
    "disfl fit (fit)": "fit m.csv --labels words.csv -o out",
    "disfl score (score_files)": "score said.jsonl --labels words.csv --manifest m.csv",
    "disfl ablate (ablate)": "ablate m.csv -o out --conditions mask",
    "disfl enrich (enrich_manifest)": "enrich m.csv -o out/a.json",
    "disfl lexicon (build_lexicon)": "lexicon m.csv -o out",
}
# These take one recording, more than 10 s, or at most 30 s.
UNSUITED = {"clips": ("tag -$", "disfl clean", "disfl report"), "short": ("disfl fit",), "long": ("[cC]lassif",)}
# A small parent, because a child's peak memory counts from its parent's.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, *output.split()[-1:])
"""


def measure(arguments: list[str], folder: Path) -> list[str]:
    """Seconds, peak kilobytes, and the last word printed."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    raw = (folder / "raw").read_bytes() if arguments[-1] == "-" else b""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *arguments]
    result = subprocess.run(command, cwd=folder, input=raw, capture_output=True)
    if result.returncode:
        sys.exit(f"{arguments} failed:\n{result.stderr.decode()}")
    return result.stdout.decode().split()


def time_one(name: str, folder: Path) -> tuple[float, int]:
    """A command is timed whole. A call is timed with its models loaded and warm."""
    if name in COMMANDS:
        seconds, peak, *_ = measure(["-m", "disfl_plugin", *shlex.split(COMMANDS[name])], folder)
    else:
        _, peak, seconds = measure([str(Path(__file__).resolve().with_name("calls.py")), name, str(folder)], folder)
    print(f"{name}, {folder.name}: {float(seconds):.3f} s", file=sys.stderr)
    return float(seconds), int(peak) >> 10


def table(names: list[str], work: Path) -> str:
    rows, stock = [], {}
    for name in names:
        row, peaks = {"": name}, []
        for size, title in SIZES.items():
            if not any(re.search(pattern, name) for pattern in UNSUITED[size]):
                seconds, peak = time_one(name, work / size)
                stock |= {size: seconds} if name == STOCK else {}
                row[title] = f"{seconds:.3g} s" + (
                    f" ({stock[size] / seconds:.3g}x)" if stock and name != STOCK else ""
                )
                peaks.append(peak)
        rows.append({"": name} | dict.fromkeys(SIZES.values(), "") | row | {"Peak MB": max(peaks)})
    return markdown_table(rows)


def memory(work: Path) -> str:
    rows = []
    for model in ("default", "lite"):
        row = {"disfl tag": model}
        for title, size in (("10 min", "long"), ("10 hours", "hours")):
            seconds, peak, *_ = measure(["-m", "disfl_plugin", "tag", "0.wav", "--model", model], work / size)
            row[title] = f"{float(seconds):.3g} s, {int(peak) >> 10} MB"
        rows.append(row)
    return markdown_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_folder", type=Path, required=True, help="holds wuw2/")
    parser.add_argument("--only", default="", metavar="PATTERN", help="time only the rows that match, or 'hours'")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        build(args.data_folder, work := Path(name))
        points = np.random.default_rng(0).normal(size=(600, 1536))  # the size of the stutter study's model
        ClipClassifier(EncoderVector().load(), LogisticRegression(), points, ["a", "b"] * 300).save(work / "classifier")
        for names in (CALLS, COMMANDS):
            if chosen := [name for name in names if re.search(args.only, name)]:
                print(table(chosen, work), flush=True)
        if re.search(args.only, "hours"):
            print(memory(work))
