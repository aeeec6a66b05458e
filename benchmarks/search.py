"""Matching against librosa's subsequence DTW on the same features; false alarms in read speech."""

import tempfile
from pathlib import Path

import librosa
import soundfile
import torch
from timing import best_time, data_folder

from disfl_plugin import Searcher
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.search.features import Features
from disfl_plugin.search.matching import warped_belief

data = data_folder(__doc__)
terms = [item.clip for item in read_manifest(data / "wuw2/queries.csv") if item.row["keyword_start"]][:100]
sentences = read_manifest(data / "librispeech/utterances.csv")

with tempfile.TemporaryDirectory() as folder:
    soundfile.write(
        reading := Path(folder, "reading.wav"), torch.cat([read_audio(item.clip) for item in sentences]), 16000
    )
    hours, searcher = soundfile.info(reading).duration / 3600, Searcher(terms, cache=folder)
    hits = sum(map(len, searcher.search(reading)))
    print(
        f"{hits} false alarms from {len(terms)} queries in {60 * hours:.0f} min: {hits / len(terms) / hours:.1f} an hour for each"
    )

    one = Searcher(terms[:1], cache=folder)
    print(f"A cached search of that audio for one query: {best_time(lambda: one.search(reading)):.2f} s")
    frames = Features.of(torch.cat(list(one._rows(reading)))).encoder[:6000].contiguous()
    for count in (1, 100):
        queries = [query.encoder.contiguous() for query in searcher.queries[:count]]
        own = best_time(lambda queries=queries: [warped_belief(query, frames) for query in queries])
        peer = best_time(
            lambda queries=queries: [
                librosa.sequence.dtw(query.T.numpy(), frames.T.numpy(), metric="cosine", subseq=True, backtrack=False)
                for query in queries
            ]
        )
        print(f"Matching {count} in 2 min of frames: {peer / own:.1f}x librosa ({1000 * own:.1f} ms)")
