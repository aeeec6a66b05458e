"""Score erm's cuts by the tagger's rules, on the same speech, and time it beside `disfl clean`."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import soundfile
import torch
from timing import best_time, real_speech
from tqdm import tqdm

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.events import FP, SAMPLE_RATE, Event
from disfl_plugin.scoring.summary import score_tagging

SETTINGS = {"by default": [], "from its word list alone": ["--no-detect-gaps"]}


def by_speaker(data: Path) -> Iterator[tuple[str, torch.Tensor, list[Event]]]:
    """Each speaker's aligned utterances as one recording, because erm loads its model anew for each file."""
    labels, items = read_labels(data / "wuw2/words.csv"), defaultdict(list)
    for item in read_manifest(data / "wuw2/utterances.csv"):
        if item.id in labels:
            items[item.speaker].append(item)
    for speaker, own in tqdm(items.items(), disable=None):
        sound, words = torch.zeros(0), []
        for item in own:
            words += [word.shifted(len(sound) / SAMPLE_RATE) for word in labels[item.id]]
            sound = torch.cat([sound, read_audio(item.clip)])
        yield speaker, sound, words


def run(command: list[str], folder: Path) -> None:
    (folder / "out.wav").unlink(missing_ok=True)
    subprocess.run(command, cwd=folder, capture_output=True, check=True)


def accuracy(erm: list[str], data: Path, folder: Path) -> None:
    results, labels = defaultdict(list), {}
    for speaker, sound, words in by_speaker(data):
        labels[speaker] = words
        soundfile.write(folder / "in.wav", sound, SAMPLE_RATE)
        for name, options in SETTINGS.items():
            run([*erm, "--dry-run", *options], folder)
            cuts = json.loads((folder / "cuts.json").read_bytes())["cuts"]
            results[name].append(Annotation(id=speaker, events=[Event(cut["start"], cut["end"], FP) for cut in cuts]))
    for name, own in results.items():
        print(f"erm, {name}")
        for title, figure in score_tagging(own, labels, {}, "widened").items():
            print(f"  {title}: {figure}")


def speed(erm: list[str], data: Path, folder: Path) -> None:
    commands = {f"erm, {name}": [*erm, *options] for name, options in SETTINGS.items()}
    commands["disfl clean"] = [sys.executable, "-m", "disfl_plugin", "clean", "in.wav"]
    for seconds in (5, 600):
        soundfile.write(folder / "in.wav", real_speech(data, seconds), SAMPLE_RATE)
        for name, command in commands.items():
            took_s = best_time(lambda command=command: run([*command, "-o", "out.wav"], folder))
            print(f"{name}, {seconds} s of speech: {took_s:.3g} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_folder", type=Path, required=True, help="holds librispeech/, malay/ and wuw2/")
    parser.add_argument("--erm", default="erm", help="its command, as an absolute path if it is not on PATH")
    parser.add_argument("--model", default="base", help="a faster-whisper model, by name or absolute path")
    args = parser.parse_args()
    erm = [args.erm, "in.wav", "--model", args.model, "--json", "cuts.json"]
    with tempfile.TemporaryDirectory() as name:
        accuracy(erm, args.data_folder, Path(name))  # first, so that erm's compiled code is cached when it is timed
        speed(erm, args.data_folder, Path(name))
