"""How much of a filler that lasts for seconds is tagged?

    python benchmarks/long_fillers.py --data_folder DATA --taggers OUT

Real fillers that a person timed are lengthened in their sentences by Praat's overlap-add, which is not the method that
training uses. OUT is the tagger recipe's output folder, and each clip goes to the tagger that never saw its fold.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from disfl_plugin import Tagger
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.events import FP, SAMPLE_RATE, Event, Span, overlap, to_samples

LENGTHS_S = (2.4, 3.0)
SHORTEST_S = 0.4  # a shorter filler has no steady middle to hold
CONTEXT_S = 2.5


def lengthened(samples: np.ndarray, filler: Event, length_s: float) -> tuple[np.ndarray, Span]:
    """The filler with its middle half held, between some seconds of its sentence, and its new span."""
    quarter_s = (filler.end - filler.start) / 4
    first, last = to_samples(filler.start + quarter_s), to_samples(filler.end - quarter_s)
    held = parselmouth.Sound(samples[first:last], SAMPLE_RATE)
    while (factor := (length_s - 2 * quarter_s) / held.duration) > 1.01:
        held = call(held, "Lengthen (overlap-add)", 60, 400, min(factor, 2.5))  # Praat stops at three times
    before = samples[max(0, first - to_samples(CONTEXT_S)) : first]
    start_s = len(before) / SAMPLE_RATE - quarter_s
    joined = np.concatenate([before, held.values[0], samples[last : last + to_samples(CONTEXT_S)]])
    return joined.astype(np.float32), (start_s, start_s + length_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_folder", type=Path, required=True)
    parser.add_argument("--taggers", type=Path, required=True)
    parser.add_argument("--models", nargs="+", default=["large", "default", "lite"])
    parser.add_argument("--fillers", type=int, default=40)
    args = parser.parse_args()

    labels = read_labels(args.data_folder / "croatian/fillers.csv")
    chosen = []
    for item in read_manifest(args.data_folder / "croatian/clips.csv"):
        chosen += [(item, own) for own in labels.get(item.id, []) if own.end - own.start >= SHORTEST_S][:1]
    for model in args.models:
        load = cache(lambda fold, model=model: Tagger.load(args.taggers / "folds" / fold / model))
        covered = []
        for number, (item, filler) in enumerate(chosen[: args.fillers]):
            length_s = LENGTHS_S[number % len(LENGTHS_S)]
            samples, span = lengthened(read_audio(item.clip).numpy(), filler, length_s)
            events = load(item.row["fold"]).tag(samples).events
            covered.append(sum(overlap(event.span, span) for event in events if event.label == FP) / length_s)
        whole = sum(share >= 0.9 for share in covered)
        print(f"{model}: {np.mean(covered):.0%} of their time is tagged; {whole} of {len(covered)} are covered to 90%")


if __name__ == "__main__":
    main()
