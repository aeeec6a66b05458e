"""What `disfl fit` gains: a learning curve on unseen speakers, and Korean fillers for a model that heard none."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from disfl_plugin import Event, Tagger
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.scoring.events import score_events, total
from disfl_plugin.storage.tables import markdown_table
from disfl_plugin.tagging.training.adaptation import adapt
from disfl_plugin.tagging.training.lessons import Lesson


def curve(tagger: Tagger, lessons: list[Lesson], sizes: list[int], tests: dict[str, list[Lesson]]) -> None:
    rows = []
    for size in sizes:
        taught, start = lessons[:size], time.perf_counter()
        model = adapt(tagger, taught).tagger if size else tagger
        row = {
            "minutes": f"{sum(len(lesson.waveform) for lesson in taught) / 16000 / 60:.1f}",
            "fillers": sum(label.label == "FP" for lesson in taught for label in lesson.labels),
            "seconds to fit": f"{time.perf_counter() - start:.0f}",
        }
        for name, held_out in tests.items():
            scores = [score_events(model.tag(lesson.waveform).events, lesson.labels) for lesson in held_out]
            found, words = total([score.fillers for score in scores]), total([score.words for score in scores])
            row[name] = (
                f"F1 {found.f1:.2f} ({found.matched} of {found.expected}); {words.damaged} of {words.words} words damaged"
            )
        rows.append(row)
    print(markdown_table(rows), flush=True)


def calls(data: Path, fold: str) -> list[Lesson]:
    labels = read_labels(data / "wuw2/words-revised.csv")
    items = [
        item for item in read_manifest(data / "wuw2/utterances.csv") if item.id in labels and item.row["fold"] == fold
    ]
    return [Lesson(read_audio(item.clip), labels[item.id], True, item.speaker) for item in items]


def korean(data: Path) -> list[Lesson]:
    """The clips in random order, ten to a recording, with pauses of faint noise between them."""
    rng, items, lessons = np.random.default_rng(0), read_manifest(data / "korean/clips.csv"), []
    for group in rng.permutation(len(items))[:700].reshape(-1, 10):
        parts, labels = [], []
        for item in (items[index] for index in group):
            parts += [torch.zeros(int(rng.integers(1600, 6400))), read_audio(item.clip)]
            edges = sum(map(len, parts[:-1])) / 16000, sum(map(len, parts)) / 16000
            labels.append(Event(*edges, "word" if item.row["label"] == "other" else "FP"))
        sound = torch.cat([*parts, torch.zeros(3200)])
        lessons.append(
            Lesson(sound + torch.from_numpy(rng.normal(0, 5e-4, len(sound))).float(), labels, True, "unknown")
        )
    return lessons


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_folder", type=Path, required=True)
    parser.add_argument("--without_fold_0", type=Path, help="the tagger recipe's OUT/folds/0/default")
    parser.add_argument("--without_korean", type=Path, help="a tagger from that recipe, trained with --clips null")
    args = parser.parse_args()
    if args.without_fold_0:
        fold = calls(args.data_folder, "0")
        taught = [fold[index] for index in np.random.default_rng(0).permutation(len(fold))]
        curve(Tagger.load(args.without_fold_0), taught, [0, 10, 25, 50], {"the fold's other calls": taught[50:]})
    if args.without_korean:
        recordings = korean(args.data_folder)
        curve(Tagger.load(args.without_korean), recordings, [0, 3, 10, 40], {"300 other clips": recordings[40:]})
