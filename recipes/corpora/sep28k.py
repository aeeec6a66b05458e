"""Prepare SEP-28k (Lea et al. 2021; labels CC BY-NC 4.0) for the stutter study. See docs/corpora.md."""

import argparse

from preparation import Table, run

from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.storage.tables import read_table

TYPES = {"prolongation": "prolongation", "soundrep": "syllable_repetition", "wordrep": "word_repetition"}
_FAULTS = ("unsure", "pooraudioquality", "music", "nospeech")
_MAJORITY = 2  # of three annotators


def prepare(args: argparse.Namespace) -> dict[str, Table]:
    folder, clips = args.data_folder.resolve(), []
    for row in read_table(folder / "SEP-28k_labels.csv", ["show", "epid", "clipid", "start", "stop", *TYPES, *_FAULTS]):
        agreed = [column for column in (*TYPES, *_FAULTS) if row.number(column) >= _MAJORITY]
        if len(agreed) != 1 or agreed[0] not in TYPES:
            continue
        show, episode = row["show"], row["epid"]
        name, (start, stop) = f"{show}_{episode}_{row['clipid']}", row.span("start", "stop", "samples")
        sources = [
            (folder / "clips" / show / episode / f"{name}.wav", 0, stop - start),
            (folder / "wavs" / show / f"{episode}.wav", start, stop),
        ]
        for audio, first, last in [source for source in sources if source[0].is_file()][:1]:
            # No speakers are named, and a host is heard in every episode, so a whole show is held out.
            about = {"ID": name, "wav": audio, "spk_id": show, "label": TYPES[agreed[0]]}
            clips.append(about | {"start": first / SAMPLE_RATE, "end": last / SAMPLE_RATE})
    return {"clips": clips}


if __name__ == "__main__":
    run(prepare, __doc__)
