"""What default cleaning does to real speech: damaged words, WER, clicks, and its cost beside tagging."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import torch
from timing import real_speech
from tqdm import tqdm

from disfl_plugin import Cleaner, Tagger, TimeMap, Transcriber
from disfl_plugin.ablation.caching import cached_recogniser
from disfl_plugin.asr.loading import load_recogniser
from disfl_plugin.editing.cleaner import edited
from disfl_plugin.io.audio import read_audio
from disfl_plugin.io.manifests import read_manifest
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.labels import read_labels
from disfl_plugin.scoring.disfluent import score_utterance
from disfl_plugin.scoring.events import damage, total
from disfl_plugin.scoring.intervals import paired_difference
from disfl_plugin.scoring.summary import Figure


def sharpest_bend(sound: torch.Tensor, time_s: float) -> float:
    """The largest second difference within the crossfade's reach. A click is a bend that the original does not have."""
    at = round(time_s * 16000)
    return float(sound[max(0, at - 90) : at + 90].diff(n=2).abs().max()) + 1e-5


def quality(args: argparse.Namespace) -> None:
    labels, english = read_labels(args.data_folder / "wuw2/words.csv"), load_inventory("en")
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
        damages.append(damage([event.span for event in labels[item.id] if event.label != "FP"], spans))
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


def speed(data: Path) -> None:
    tagger, speech = Tagger.load(), real_speech(data, 600)
    cleaner = Cleaner(tagger=tagger)
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(loud := Path(folder, "loud.wav"), speech, 16000, "FLOAT")
        tagger.tag(speech[:160000])
        times = [time.perf_counter()]
        for work in (lambda: tagger.tag(loud), lambda: cleaner.clean(loud, Path(folder, "out.wav"))):
            plan = work()
            times.append(time.perf_counter())
    tagging, cleaning = np.diff(times)
    print(
        f"10 min: tagging {600 / tagging:.0f}x real time, cleaning {600 / cleaning:.0f}x, {cleaning / tagging:.2f}x the time"
    )
    print(
        f"20 dB quieter: {len(set(cleaner.plan(speech / 10).cuts) & set(plan.cuts))} of {len(plan.cuts)} cuts are the same"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_folder", type=Path, required=True)
    parser.add_argument(
        "--taggers", type=Path, help="the tagger recipe's output folder; without it, only speed is measured"
    )
    parser.add_argument("--cache", type=Path, default=Path("results/cache"), help="for the recogniser's passes")
    args = parser.parse_args()
    if args.taggers:
        quality(args)
    else:
        speed(args.data_folder)
