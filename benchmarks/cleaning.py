"""What default cleaning does to real speech: damaged words, WER, clicks, and whether level matters."""

import argparse
from pathlib import Path

import numpy as np
import torch
from timing import real_speech
from tqdm import tqdm

from disfl_plugin import Cleaner, TimeMap, Transcriber
from disfl_plugin.ablation.caching import cached_recogniser
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.cleaning.cleaner import edited
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.recognisers.loading import load_recogniser
from disfl_plugin.scoring.disfluent import score_utterance
from disfl_plugin.scoring.events import damage, total
from disfl_plugin.scoring.intervals import paired_difference
from disfl_plugin.scoring.summary import Figure


def sharpest_bend(sound: torch.Tensor, time_s: float) -> float:
    """The largest second difference within the crossfade's reach. A click is a bend that the original does not have."""
    at = round(time_s * 16000)
    return float(sound[max(0, at - 90) : at + 90].diff(n=2).abs().max()) + 1e-5


def quality(args: argparse.Namespace) -> None:
    labels, english = read_labels(args.data_folder / "wuw2/words-revised.csv"), load_inventory("en")
    items = [item for item in read_manifest(args.data_folder / "wuw2/utterances.csv") if item.id in labels]
    cleaners = {
        fold: Cleaner(tagger=args.taggers / "folds" / fold / "default") for fold in {item.row["fold"] for item in items}
    }
    recogniser = Transcriber(cached_recogniser(load_recogniser(), args.cache, "en"), "none")
    damages, before, after, clicks, removed = [], [], [], [], np.zeros(2)
    for item in tqdm(items, disable=None):
        sound = read_audio(item.clip)
        plan = cleaners[item.row["fold"]].plan(sound)
        spans, cleaned = [cut.span for cut in plan.cuts], torch.cat(list(edited([sound], 16000, plan.cuts)))
        damages.append(damage([event.span for event in labels[item.id] if event.label in ("word", "ELO")], spans))
        for errors, audio in ((before, sound), (after, cleaned)):
            errors.append(score_utterance(item.transcript, recogniser.transcribe(audio).text, english).errors)
        times = TimeMap(spans)
        clicks += [
            sharpest_bend(cleaned, times.to_edited(start)) / max(sharpest_bend(sound, start), sharpest_bend(sound, end))
            for start, end in times.cuts
        ]
        removed += plan.removed_s, plan.duration
    speakers = [item.speaker for item in items]
    print(f"Removed {removed[0] / removed[1]:.1%}. Damaged words per 1,000: {Figure.of(damages, speakers, 'per_1000')}")
    print(
        f"WER {total(before).wer:.2f} to {total(after).wer:.2f}: {paired_difference(after, before, speakers, 'wer'):+.2f}"
    )
    print(
        f"{len(clicks)} joins; sharpest bend over the original's: median {np.median(clicks):.2f}, most {max(clicks):.2f}"
    )


def quieter(data: Path) -> None:
    cleaner, speech = Cleaner(), real_speech(data, 600)
    loud, quiet = (set(cleaner.plan(speech * gain).cuts) for gain in (1, 0.1))
    print(f"10 min, 20 dB quieter: {len(loud & quiet)} of {len(loud)} cuts are the same")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_folder", type=Path, required=True)
    parser.add_argument(
        "--taggers", type=Path, help="the tagger recipe's output folder; without it, only level is tried"
    )
    parser.add_argument("--cache", type=Path, default=Path("results/cache"), help="for the recogniser's passes")
    args = parser.parse_args()
    if args.taggers:
        quality(args)
    quieter(args.data_folder)
