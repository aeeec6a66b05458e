"""The inputs of entry_points.py: real speech with its transcripts and labels, in three sizes."""

import json
import shutil
from pathlib import Path

import numpy as np
import soundfile
import soxr

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.events import SAMPLE_RATE, to_samples
from disfl_plugin.storage.tables import csv_text, read_table

SIZES = {"short": "One clip, 5 s", "clips": "1,000 clips", "long": "10 min"}


def _write(folder: Path, clips: list[tuple[np.ndarray, list[dict]]]) -> None:
    """``folder`` gets the audio, ``m.csv``, ``words.csv`` and, for scoring, ``said.jsonl``."""
    folder.mkdir()
    rows, labels, results = [], [], []
    for number, (samples, words) in enumerate(clips):
        soundfile.write(folder / f"{number}.wav", samples, SAMPLE_RATE)
        text = " ".join(word["word"] for word in words)
        rows.append({"ID": number, "wav": f"{number}.wav", "spk_id": number % 20, "wrd": text})
        labels += [word | {"ID": number} for word in words]
        events = [word for word in words if word["label"] != "word"]
        results.append(
            {"id": str(number), "audio": f"{number}.wav", "text": text.replace("the", "a"), "events": events}
        )
    (folder / "m.csv").write_text(csv_text(rows, list(rows[0])))
    (folder / "words.csv").write_text(csv_text(labels, ["ID", "start", "end", "word", "label"]))
    (folder / "said.jsonl").write_text("".join(json.dumps(result) + "\n" for result in results))


def _moved(words: list[dict], by_s: float) -> list[dict]:
    return [word | {key: round(word[key] + by_s, 3) for key in ("start", "end")} for word in words]


def build(data: Path, folder: Path) -> None:
    words: dict[str, list[dict]] = {}
    for row in read_table(data / "wuw2/words.csv", ["id"]):
        words.setdefault(row["id"], []).append(row | dict(zip(("start", "end"), row.span(), strict=True)))
    sentences = [
        (read_audio(item.clip).numpy(), words[item.id])
        for item in read_manifest(data / "wuw2/utterances.csv")
        if item.id in words
    ]
    _write(folder / "short", [min(sentences, key=lambda sentence: abs(len(sentence[0]) - 5 * SAMPLE_RATE))])

    pairs = [(samples, own[first : first + 2]) for samples, own in sentences for first in range(0, len(own) - 1, 2)]
    _write(
        folder / "clips",
        [
            (samples[to_samples(a["start"]) : to_samples(b["end"])], _moved([a, b], -a["start"]))
            for samples, (a, b) in pairs[:1000]
        ],
    )

    starts = np.cumsum([0, *(len(samples) for samples, _ in sentences)]) / SAMPLE_RATE
    first = [(*sentence, start) for sentence, start in zip(sentences, starts, strict=False) if start < 597]
    long = np.concatenate([samples for samples, *_ in first])
    _write(folder / "long", [(long, [word for _, own, start in first for word in _moved(own, float(start))])])
    for size in ("short", "long"):
        soundfile.read(folder / size / "0.wav", dtype="int16")[0].tofile(folder / size / "raw")
    shutil.copy(folder / "clips/1.wav", folder / "query.wav")
    narrow = soxr.resample(long, SAMPLE_RATE, 8000)
    (folder / "hours").mkdir()
    with soundfile.SoundFile(folder / "hours/0.wav", "w", 8000, 1, "ULAW") as file:
        for _ in range(60):
            file.write(narrow)
