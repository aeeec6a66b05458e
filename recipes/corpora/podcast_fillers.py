"""Prepare PodcastFillers (Zhu, Caceres and Salamon 2022; labels for non-commercial research). See docs/corpora.md."""

import argparse
from collections import defaultdict
from pathlib import Path

from preparation import Table, run

from disfl_plugin.events import FP, WORD
from disfl_plugin.storage.tables import read_table

# The other labels are noises, overlapping voices, and "like" and "you know", which may or may not be fillers.
LABELS = {"uh": FP, "um": FP, "words": WORD, "repetitions": WORD, "agree": WORD}
_COLUMNS = ("clip_name", "clip_split_subset", "podcast_filename", "event_start_inclip", "event_end_inclip")


def prepare(args: argparse.Namespace) -> dict[str, Table]:
    tables: dict[str, Table] = defaultdict(list)
    for row in read_table(args.data_folder / "metadata" / "PodcastFillers.csv", _COLUMNS):
        word = row.text("fullvoc_label" if "fullvoc_label" in row else "label_full_vocab").lower()
        split, name = Path(row.text("clip_split_subset")).name, row.text("clip_name")
        audio = args.data_folder.resolve() / "audio" / "clip_wav" / split / name
        if word not in LABELS or not audio.is_file():
            continue
        # An event may be longer than its clip of 1 s.
        span = {"start": max(0.0, row.number("event_start_inclip")), "end": min(1.0, row.number("event_end_inclip"))}
        about = {"ID": audio.stem, "wav": audio, "spk_id": row["podcast_filename"].partition("_")[0]}
        tables[f"{split}/clips"].append(about | span | {"label": word})
        tables[f"{split}/utterances"].append(about | {"duration": 1.0})
        tables[f"{split}/words"].append({"ID": audio.stem} | span | {"label": LABELS[word]})
    return tables


if __name__ == "__main__":
    run(prepare, __doc__)
