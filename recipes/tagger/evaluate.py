"""Score what train.py and distil.py built, on unseen speakers. Takes the same arguments. See docs/training.md."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.audio.reading import Audio, read_audio
from disfl_plugin.corpus.manifests import Item, find_inputs, read_manifest
from disfl_plugin.events import ELO, FP, WORD, Event, overlap
from disfl_plugin.experiment import run_recipe
from disfl_plugin.scoring.events import score_events
from disfl_plugin.scoring.intervals import paired_difference
from disfl_plugin.scoring.summary import score_tagging
from disfl_plugin.storage.output import write_text
from disfl_plugin.storage.text import read_text
from disfl_plugin.tagging.candidates import EVIDENCE_FEATURES
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training import evaluation
from disfl_plugin.tagging.training.channel import noisy, reverberant, through_mp3
from disfl_plugin.tagging.training.corpus import Labeller, assign_folds
from disfl_plugin.tagging.training.decision import with_features
from disfl_plugin.tagging.training.utterance import Utterance

Events = dict[str, list[Event]]
CHANNELS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "noise at 20 dB": lambda samples, rng: noisy(samples, 20, rng),
    "noise at 10 dB": lambda samples, rng: noisy(samples, 10, rng),
    "reverberation": reverberant,
    "MP3 at 16 kbit/s": lambda samples, _: through_mp3(samples, 16_000),
}


def out_of_fold(items: list[Item], taggers: dict[int, Tagger], channel: str | None = None) -> Events:
    def heard(item: Item) -> Audio:
        rng = np.random.default_rng(zlib.crc32(item.id.encode()))
        return CHANNELS[channel](read_audio(item.clip).numpy(), rng) if channel else item.clip

    folds = zip(tqdm(items, channel, disable=None), assign_folds(items, len(taggers)), strict=True)
    return {item.id: taggers[fold].tag(heard(item)).events for item, fold in folds}


def scores(events: Events, labels: Events, items: list[Item]) -> dict[str, Any]:
    results = [Annotation(id=name, events=found) for name, found in events.items()]
    figures = score_tagging(results, labels, {item.id: item.speaker for item in items}, "widened")
    return {name: figure.to_json() for name, figure in figures.items()}


def gain(events: Events, baseline: Events, labels: Events, items: list[Item]) -> dict[str, Any]:
    speakers = [item.speaker for item in items if item.id in labels]
    both = [
        [score_events(run[item.id], labels[item.id]) for item in items if item.id in labels]
        for run in (events, baseline)
    ]
    return {
        kind: paired_difference(*([getattr(score, kind) for score in run] for run in both), speakers, "f1").to_json()
        for kind in ("fillers", "elongations")
    }


def aligned_labels(items: list[Item], labeller: Labeller) -> Events:
    """Model-labelled times for recordings that have only a transcript beside them."""
    labels = defaultdict(list)
    for item in items:
        tokens = labeller(read_audio(item.clip), read_text(Path(item.clip.path).with_suffix(".lab"))) or ()
        for token, start, end in Utterance(item.id, item.speaker, None, False, tokens).timed_tokens():
            if token.text:
                labels[item.id].append(Event(start, end, FP if token.filler_sound else WORD))
    return labels


def evaluate(model: str, hparams: dict[str, Any]) -> dict[str, Any]:
    data, output = Path(hparams["data_folder"]), Path(hparams["output_folder"])
    taggers = {fold: Tagger.load(output / "folds" / str(fold) / model) for fold in range(hparams["folds"])}
    calls, labels = read_manifest(data / "wuw2/utterances.csv"), read_labels(data / "wuw2/words.csv")
    events, aligned = out_of_fold(calls, taggers), [item for item in calls if item.id in labels]
    lines = [Annotation(audio=item.audio, id=item.id, events=events[item.id]).to_json() for item in calls]
    write_text(output / f"{model}.out-of-fold.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    results: dict[str, Any] = {"wuw2": scores(events, labels, calls)}
    if model == "default":
        reduced = {fold: Tagger(t.source, with_features(t.decision, EVIDENCE_FEATURES)) for fold, t in taggers.items()}
        results["F1 gain from LM-E and ZCR"] = gain(events, out_of_fold(aligned, reduced), labels, calls)
    for channel in CHANNELS if model != "thesis" else []:
        results[f"wuw2 with {channel}"] = scores(out_of_fold(aligned, taggers, channel), labels, aligned)
    results["reliability"] = {label: evaluation.reliability(events, labels, label) for label in (FP, ELO)}

    segments = evaluation.matched_segments(calls, labels)
    in_context = [
        sum(overlap(event.span, segment.event.span) for event in events[segment.item.id] if event.label == FP)
        > segment.length_s / 2
        for segment in segments
    ]
    results["FP or ELO, matched length"] = {
        "cut out": evaluation.by_tagger(segments, taggers).to_json(),
        "in context": evaluation.choices(segments, in_context).to_json(),
        "length only": evaluation.by_length(segments).to_json(),
    }

    read = out_of_fold(read_manifest(data / "librispeech/utterances.csv"), taggers)
    results["false alarms in read speech"] = sum(event.label == FP for found in read.values() for event in found)

    shipped = Tagger.load(output / model)
    meetings, monologues = find_inputs([data / "ami"]), find_inputs([data / "mfa"])
    for name, items, reference in (
        ("ami", meetings, read_labels(data / "ami/words.csv")),
        ("mfa", monologues, aligned_labels(monologues, Labeller(Path(hparams["cache_folder"]) / "alignments"))),
    ):
        results[name] = scores({item.id: shipped.tag(item.clip).events for item in items}, reference, items)
    return results


def main(hparams: dict[str, Any], _: dict[str, Any]) -> None:
    built = [model for model in ("default", "lite", "thesis") if Path(hparams["output_folder"], model).exists()]
    results = {model: evaluate(model, hparams) for model in built}
    write_text(Path(hparams["output_folder"]) / "results.json", json.dumps(results, indent=1))
    for model, parts in results.items():
        for name, part in parts.items():
            print(f"{model}, {name}: {json.dumps(part)}")


if __name__ == "__main__":
    run_recipe(main, record=False)
