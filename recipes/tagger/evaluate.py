"""Score what train.py built, on speakers that it never saw. Takes the same arguments. See docs/training.md."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from disfl_plugin.events import ELO, FP, WORD, Event, overlap
from disfl_plugin.io.audio import read_audio, read_blocks
from disfl_plugin.io.manifests import Item, find_inputs, read_manifest
from disfl_plugin.io.output import write_text
from disfl_plugin.io.results import Result
from disfl_plugin.io.text import read_text
from disfl_plugin.lexicon.labels import read_labels
from disfl_plugin.scoring.events import score_events
from disfl_plugin.scoring.intervals import paired_difference
from disfl_plugin.scoring.summary import score_tagging
from disfl_plugin.tagging.candidates import find_candidates
from disfl_plugin.tagging.evidence import frame_rows
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.training import evaluation
from disfl_plugin.training.corpus import Labeller, assign_folds
from disfl_plugin.training.experiment import run_recipe
from disfl_plugin.training.utterance import Utterance

Events = dict[str, list[Event]]
EVIDENCE_ONLY = ["filler", "held", "length"]


def out_of_fold(items: list[Item], taggers: dict[int, Tagger]) -> tuple[Events, Events]:
    """Events with all features, and (for the default model) without LM-E and ZCR."""
    reduced = {
        fold: evaluation.with_features(tagger.decision, EVIDENCE_ONLY)
        for fold, tagger in taggers.items()
        if "filler" in tagger.decision.features
    }
    events, without = {}, {}
    for item, fold in zip(tqdm(items, disable=None), assign_folds(items, len(taggers)), strict=True):
        with torch.inference_mode():
            candidates = list(find_candidates(frame_rows(read_blocks(item.clip), taggers[fold].source)))
        events[item.id] = taggers[fold].decision.events(candidates)
        if reduced:
            without[item.id] = reduced[fold].events(candidates)
    return events, without


def scores(events: Events, labels: Events, items: list[Item]) -> dict[str, Any]:
    results = [Result(name, found) for name, found in events.items()]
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
    events, without = out_of_fold(calls, taggers)
    lines = [{"id": item.id, "audio": item.audio, "events": [e.to_json() for e in events[item.id]]} for item in calls]
    write_text(output / f"{model}.out-of-fold.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    results: dict[str, Any] = {"wuw2": scores(events, labels, calls)}
    if without:
        results["wuw2 without LM-E and ZCR"] = scores(without, labels, calls)
        results["F1 gain from LM-E and ZCR"] = gain(events, without, labels, calls)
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

    read, _ = out_of_fold(read_manifest(data / "librispeech/utterances.csv"), taggers)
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
    results = {model: evaluate(model, hparams) for model in ("default", "thesis")}
    write_text(Path(hparams["output_folder"]) / "results.json", json.dumps(results, indent=1))
    for model, parts in results.items():
        for name, part in parts.items():
            print(f"{model}, {name}: {json.dumps(part)}")


if __name__ == "__main__":
    run_recipe(main, record=False)
