"""Arbajian et al.'s block removal, with labels from transcripts. See docs/cleaning.md."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from disfl_plugin.classify.voting import Vote, members
from disfl_plugin.cleaning.block_model import BlockModel, Linear
from disfl_plugin.cleaning.blocks import PAPER_FEATURES, SETTINGS, WORD_FEATURES, find_blocks, measure
from disfl_plugin.cleaning.tracks import analyse
from disfl_plugin.cleaning.training import label_blocks, with_quiet_word
from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.errors import DisflError
from disfl_plugin.experiment import run_recipe
from disfl_plugin.scoring.intervals import bootstrap
from disfl_plugin.storage.cache import cached_json, weights_id
from disfl_plugin.storage.tables import markdown_table, write_table
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.corpus import Labeller, load_corpus
from disfl_plugin.tagging.training.utterance import Utterance


@dataclass
class Candidates:
    rows: list[dict[str, Any]]

    def __getitem__(self, name: str) -> np.ndarray:
        return np.array([row[name] for row in self.rows])

    def table(self, features: list[str]) -> np.ndarray:
        return np.column_stack([self[name] for name in features])

    def scores(self, deleted: np.ndarray, among: np.ndarray | None = None) -> dict[str, object]:
        """Specificity is the share of the candidates with a word that are kept."""
        among = np.ones(len(deleted), bool) if among is None else among
        truth, result = self["label"] == "delete", {}
        for name, kind in (("specificity", ~truth & among), ("sensitivity", truth & among)):
            counts = np.c_[(deleted == truth) & kind, kind].astype(int)
            estimate = bootstrap(
                counts, self["speaker"].tolist(), lambda total: 100 * total[0] / total[1] if total[1] else np.nan
            )
            result |= {name: estimate, f"{name} counts": "{} of {}".format(*counts.sum(0))}
        return result


def measured(utterance: Utterance, tagger: Tagger) -> list[dict[str, Any]]:
    analysis = analyse(utterance.samples, tagger, with_voice=True)
    blocks = find_blocks(analysis)
    labels = label_blocks(blocks, [(start, end) for token, start, end in utterance.timed_tokens() if token.is_word])
    return [
        {name: float(value) for name, value in measure(block, analysis).items()}
        | {"label": label, "settings": [SETTINGS.index(s) for s in block.settings]}
        for block, label in zip(blocks, labels, strict=True)
    ]


def collect(hparams: dict[str, Any]) -> Candidates:
    folder, rng = Path(hparams["cache_folder"]), np.random.default_rng(hparams["seed"])
    items = {item.id: item for item in read_transcribed(hparams["manifest"])}
    corpus = load_corpus(hparams["manifest"], Labeller(folder / "alignments"), hparams["folds"])
    words, rows = defaultdict(list), []
    for utterance in corpus:
        words[utterance.speaker] += [
            token for token in utterance.tokens if token.is_word and 2400 <= len(token.samples) <= 9600
        ]
    if "{fold}" not in hparams["tagger"]:
        print("One tagger serves all folds. If it learnt from these speakers, the linear models' figures are too good.")
    load = cache(lambda name: (tagger := Tagger.load(name), weights_id(tagger.source).encode()))
    for utterance in tqdm(corpus, "Measuring", disable=None):
        if rng.random() < hparams["hard_cases"] and words[utterance.speaker]:
            utterance = with_quiet_word(utterance, words[utterance.speaker], rng)
        tagger, key = load(hparams["tagger"].format(fold=utterance.fold))
        about = {"speaker": utterance.speaker, "fold": utterance.fold}
        about |= {name: items[utterance.id].row.number(name) for name in hparams["metadata"]}
        found = cached_json(
            folder / "blocks", key + utterance.samples.tobytes(), lambda u=utterance, t=tagger: measured(u, t)
        )
        rows += [row | about for row in found]
    return Candidates(rows)


def fit_linear(X: np.ndarray, delete: np.ndarray, measure: str, percent: float) -> Linear:
    """With its threshold where the training candidates have that ``specificity`` or ``sensitivity``."""
    spread = X.std(0) + 1e-6
    weights = LogisticRegression(C=0.1, max_iter=1000).fit((X - X.mean(0)) / spread, delete).coef_[0] / spread
    scores = X @ weights
    threshold = (
        np.percentile(scores[~delete], percent)
        if measure == "specificity"
        else np.percentile(scores[delete], 100 - percent)
    )
    return Linear(np.r_[weights, -threshold])


def main(hparams: dict[str, Any], _: dict[str, Any]) -> None:
    output, everything = Path(hparams["output_folder"]), collect(hparams)
    data = Candidates([row for row in everything.rows if row["label"] != "skip"])
    delete, folds = data["label"] == "delete", data["fold"]
    print(
        f"{delete.sum()} candidates to delete, {(~delete).sum()} to keep, {len(everything.rows) - len(delete)} not used"
    )
    if any(len(set(folds[delete == kind])) < 2 for kind in (False, True)):
        raise DisflError("both labels, delete and keep, must occur in two folds or more: add recordings")

    def out_of_fold(features: list[str], predict: Any) -> np.ndarray:
        X, order = data.table(features), np.argsort(np.argsort(folds, kind="stable"))
        parts = [predict(X[folds != fold], delete[folds != fold], X[folds == fold]) for fold in np.unique(folds)]
        return np.concatenate(parts)[order]

    def write(name: str, rows: list[dict[str, object]]) -> None:
        shown = [
            {key: format(value, ".1f" if key.endswith("ity") else "") for key, value in row.items()} for row in rows
        ]
        write_table(output / name, shown)
        if name == "models":
            print(markdown_table(shown))

    paper = [*PAPER_FEATURES, *hparams["metadata"]]
    ballots = out_of_fold(paper, lambda X, y, test: Vote().fit(X, y).ballots(test))
    voted = ballots.sum(1) >= hparams["votes"]
    write(
        "classifiers",
        [{"classifier": name} | data.scores(own) for name, own in zip(members(0), ballots.T, strict=True)],
    )
    write(
        "votes", [{"votes": votes} | data.scores(ballots.sum(1) >= votes) for votes in range(1, ballots.shape[1] + 1)]
    )
    found_by = [np.array([index in row["settings"] for row in data.rows]) for index in range(len(SETTINGS))]
    write(
        "settings",
        [
            {"level": f"{share:.0%}", "seconds": s} | data.scores(voted, among)
            for (share, s), among in zip(SETTINGS, found_by, strict=True)
        ],
    )
    BlockModel.ensemble(paper, np.c_[data.table(paper), delete], hparams["votes"]).save(output / "ensemble")

    def linear(features: list[str], measure: str, percent: float) -> dict[str, Any]:
        deleted = out_of_fold(features, lambda X, y, test: fit_linear(X, y, measure, percent).predict(test))
        return {"model": f"linear, {len(features)} features", "set for": f"{measure} {percent}"} | data.scores(deleted)

    ladder = [list(WORD_FEATURES[:size]) for size in (1, 3, len(WORD_FEATURES))] + [[*WORD_FEATURES, *PAPER_FEATURES]]
    rows = [linear(features, "sensitivity", hparams["sensitivity"]) for features in ladder]
    shortfalls = [max(0, hparams["specificity"] - row["specificity"].value) for row in rows]
    features = ladder[int(np.argmin(shortfalls))]
    # Losing a word is worse than leaving a block, so the model that is saved is set by its specificity.
    saved = "specificity", hparams["saved_specificity"]
    ensemble = {"model": "the paper's features, 14 classifiers", "set for": f"{hparams['votes']} votes"} | data.scores(
        voted
    )
    write("models", [*rows, linear(features, *saved), ensemble])
    BlockModel(features, fit_linear(data.table(features), delete, *saved)).save(output / "default")
    print(f"Saved {output / 'default'} ({len(features)} features) and {output / 'ensemble'}")


if __name__ == "__main__":
    run_recipe(main)
