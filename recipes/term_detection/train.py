"""Khan and Kuru's (2017) study: find a keyword in sentences, from one example of it. See docs/search.md."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score, roc_curve
from tqdm import tqdm

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.folds import assign_folds
from disfl_plugin.corpus.manifests import Item, read_manifest
from disfl_plugin.experiment import run_recipe
from disfl_plugin.functional.grid import FRAME_RATE, on_grid
from disfl_plugin.scoring.intervals import bootstrap
from disfl_plugin.search.features import Describer, Features, numbered, without_silence
from disfl_plugin.search.matching import find_places
from disfl_plugin.search.model import SearchModel
from disfl_plugin.search.query import trimmed
from disfl_plugin.search.training import Trials, fit_projection, fit_scoring, phone_frames
from disfl_plugin.storage.cache import FrameCache
from disfl_plugin.storage.output import atomic_path
from disfl_plugin.storage.tables import markdown_table, write_table
from disfl_plugin.tagging.training.corpus import Labeller, load_corpus

DEFAULT, PAPER = ("default", None), ("paper", "pitch")
METHODS = {
    "default": ("encoder", "mfcc", "wavelet"),
    "encoder DTW": ("encoder",),
    "paper": ("mfcc", "wavelet"),
    "mean MFCC": ("mfcc",),
    "wavelet": ("wavelet",),
    "MFCC DTW": ("dtw",),
    "band-limited DTW": ("banded_dtw",),
}
RUNS = [
    (name, silence)
    for name, beliefs in METHODS.items()
    for silence in (None, "pitch", "centroid")[: 2 if "encoder" in beliefs else 3]
]
_APART = 100  # empty rows between sentences, which are searched together


def score_fold(
    queries: list[Item], sentences: list[Item], rows: dict[str, torch.Tensor], run: tuple, into: dict[str, list]
) -> None:
    name, silence = run
    parts = [torch.nn.functional.pad(without_silence(rows[item.id], silence), (0, 0, 0, _APART)) for item in sentences]
    audio, sentence_of = Features.of(torch.cat(parts)), torch.repeat_interleave(torch.tensor(list(map(len, parts))))
    spans = torch.tensor([item.row.span("keyword_start", "keyword_end") for item in sentences]) * FRAME_RATE
    sizes = torch.tensor(list(map(len, parts)))
    first_row, last_row = sizes.cumsum(0) - sizes, sizes.cumsum(0) - _APART - 1
    for query in queries:
        keyword, term = query.row["keyword"], trimmed(rows[query.id], query.audio)
        speech = without_silence(term, silence)
        first, last, beliefs = find_places(Features.of(speech if len(speech) > 1 else term), audio, METHODS[name])
        positive = torch.tensor([item.row["keyword"] == keyword for item in sentences])
        by_chance = torch.tensor([keyword.replace(" ", "") in item.transcript.replace(" ", "") for item in sentences])
        # A match may reach a little into the empty rows. It belongs to the sentence that holds its middle.
        used, owner = positive | ~by_chance, sentence_of[(first + last) // 2]
        inside = (first + last) // 2 <= last_row[owner]
        first, last = first.maximum(first_row[owner]), last.minimum(last_row[owner])
        on_keyword = (audio.frame[first] < spans[owner, 1]) & (audio.frame[last] + 1 > spans[owner, 0])
        counted = used[owner] & (on_keyword | ~positive[owner]) & inside
        into["beliefs"].append(beliefs[counted])
        into["owner"].append((used.cumsum(0) - 1)[owner[counted]] + len(into["positive"]))
        into["positive"] += positive[used].tolist()
        into["same_speaker"] += [
            item.speaker == query.speaker for item, use in zip(sentences, used, strict=True) if use
        ]
        into["speakers"] += [query.speaker] * int(used.sum())
        into["folds"] += [int(query.row["fold"])] * int(used.sum())


def meant_for(trials: Trials, method: str) -> np.ndarray:
    """The trials that set a method's threshold. Without the encoder, it is only of use for one speaker."""
    return trials.same_speaker | ("encoder" in METHODS[method])


def figures(trials: Trials, scores: np.ndarray, found: np.ndarray, among: np.ndarray) -> dict[str, object]:
    positive, found = trials.positive[among], found[among]
    counts = np.c_[positive & found, positive, ~positive & ~found, ~positive].astype(int)
    measures = {
        "sensitivity": lambda n: 100 * n[0] / max(n[1], 1),
        "specificity": lambda n: 100 * n[2] / max(n[3], 1),
        "accuracy": lambda n: 100 * (n[0] + n[2]) / (n[1] + n[3]),
    }
    estimates = {
        name: bootstrap(counts, trials.speakers[among].tolist(), measure) for name, measure in measures.items()
    }
    hit, rejected = estimates["sensitivity"].value, estimates["specificity"].value
    return {name: f"{estimate:.1f}" for name, estimate in estimates.items()} | {
        "LR+": round(hit / (100 - rejected), 1) if rejected < 100 else "inf",
        "LR-": round((100 - hit) / max(rejected, 1e-9), 2),
        "ROC area": round(roc_auc_score(positive, scores[among]), 3),
        "counts": "{} of {} found; {} of {} rejected".format(*counts.sum(0)),
    }


def report(runs: dict[tuple, Trials], hparams: dict[str, Any]) -> None:
    output, tables, figure = Path(hparams["output_folder"]), defaultdict(list), Figure((11, 4.5), layout="constrained")
    plots = dict(zip(("same_speaker", "across_speakers"), figure.subplots(1, 2), strict=True))
    for (name, silence), trials in runs.items():
        scores, found = np.zeros(len(trials.folds)), np.zeros(len(trials.folds), bool)
        for fold in np.unique(trials.folds):
            scoring, own = (
                fit_scoring(
                    trials,
                    (trials.folds != fold) & meant_for(trials, name),
                    METHODS[name],
                    silence,
                    hparams["miss_cost"],
                ),
                trials.folds == fold,
            )
            scores[own] = 1 / (1 + np.exp(-(scoring.slope * trials.best(scoring.weights)[own] + scoring.bias)))
            found[own] = scores[own] >= scoring.threshold
        for (table, axes), among in zip(plots.items(), (trials.same_speaker, ~trials.same_speaker), strict=True):
            if len(set(trials.positive[among])) == 2:
                tables[table].append(
                    {"method": name, "silence removal": silence or "none"} | figures(trials, scores, found, among)
                )
                if silence == (None if "encoder" in METHODS[name] else "pitch"):
                    axes.plot(*roc_curve(trials.positive[among], scores[among])[:2], label=name)
                    axes.set(title=table.replace("_", " "), xlabel="1 - specificity", ylabel="sensitivity")
    figure.axes[0].legend()
    with atomic_path(output / "roc.png") as temporary:
        figure.savefig(temporary, dpi=110)
    for table, rows in tables.items():
        write_table(output / table, rows)
        print(table, markdown_table(rows), sep="\n")


@torch.inference_mode()
def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    cache, encoder, fold_of = Path(hparams["cache_folder"]), hparams["encoder"].to(run_opts.get("device", "cpu")), {}
    corpus = load_corpus(hparams["sentences"], Labeller(cache / "alignments"), hparams["folds"], fold_of)
    sentences, queries = (read_manifest(hparams[name]) for name in ("sentences", "queries"))
    encode, describe, plain, frames = FrameCache(encoder, cache / "frames", encoder.model_id), Describer(), {}, {}
    for item in tqdm([*sentences, *queries], "Features", disable=None):
        (item.row["fold"],), waveform = map(str, assign_folds([item], hparams["folds"], fold_of)), read_audio(item.clip)
        plain[item.id] = torch.cat(list(numbered(describe.rows([waveform]))))
        frames[item.id] = torch.cat([values for _, values in on_grid([waveform], encode)]).half()
    terms = {word for item in queries for word in item.row["keyword"].split()}
    labelled = [(utterance.fold, phone_frames(utterance, frames[utterance.id], terms)) for utterance in corpus]

    collected: dict[tuple, dict[str, list]] = {run: defaultdict(list) for run in RUNS}
    for fold in tqdm(sorted(set(fold_of.values())), "Folds", disable=None):
        project = fit_projection(encoder, (part for own, part in labelled if own != fold), hparams["dimensions"])
        own = [
            [item for item in items if item.row["fold"] == str(fold) and item.row["keyword_start"]]
            for items in (queries, sentences)
        ]
        rows = {item.id: torch.cat([plain[item.id], project(frames[item.id])], 1) for items in own for item in items}
        for run in RUNS if all(own) else []:
            score_fold(*own, rows, run, collected[run])
    runs = {
        run: Trials(
            torch.cat(parts.pop("beliefs")),
            torch.cat(parts.pop("owner")),
            **{name: np.array(values) for name, values in parts.items()},
        )
        for run, parts in collected.items()
    }
    report(runs, hparams)

    projection = fit_projection(encoder, (part for _, part in labelled), hparams["dimensions"])
    for (name, silence), project in ((DEFAULT, projection), (PAPER, None)):
        trials = runs[name, silence]
        scoring = fit_scoring(trials, meant_for(trials, name), METHODS[name], silence, hparams["miss_cost"])
        SearchModel(scoring, project).save(Path(hparams["output_folder"]) / name)


if __name__ == "__main__":
    run_recipe(main)
