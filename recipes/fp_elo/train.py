"""Hamzah's (2016) study: is a cut segment a filled pause or an elongation? See docs/studies.md."""

from dataclasses import replace
from typing import Any

import numpy as np

from disfl_plugin.audio.reading import native_rate, stated_duration
from disfl_plugin.classify import KDEBayes
from disfl_plugin.classify.ranking import boruta
from disfl_plugin.classify.rules import THESIS_RULES, Rule
from disfl_plugin.clips.classifier import ClipClassifier
from disfl_plugin.clips.features import ThesisVector, vectors
from disfl_plugin.clips.study import Study
from disfl_plugin.corpus.clips import read_clips
from disfl_plugin.experiment import run_recipe
from disfl_plugin.report.densities import plot_densities
from disfl_plugin.transforms import ThesisFeatures

NAMES = ThesisFeatures.NAMES
STANDARD = tuple(name for name in NAMES if name != "LM-E")
EXPERIMENTS = {
    "single": [(name,) for name in NAMES],
    "1": [("LM-E", name) for name in STANDARD],
    "2": [("ZCR", name) for name in STANDARD if name != "ZCR"],
    "3": [STANDARD],
}
# Accuracy on Malay, from the thesis's Tables 6.9 and 6.10.
PUBLISHED = {
    **{(name,): value for name, value in zip(NAMES, (65, 68, 62, 40, 41, 67, 53, 74, 74), strict=True)},
    **{("LM-E", name): value for name, value in zip(STANDARD, (75, 77, 75, 73, 74, 77, 73, 81), strict=True)},
}


def chosen(X: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    return X[:, [NAMES.index(name) for name in names]]


def compare_detectors(study: Study, vector: ThesisVector, options: list[KDEBayes]) -> None:
    rows = []
    for detector in (None, "energy", "energy_zcr", "energy_hod"):
        variant = replace(vector, detector=detector)
        kept = sum(len(variant.trimmed(clip)) for clip in study.clips) / sum(map(len, study.clips))
        X = vectors(variant, study.clips)
        for names in (("LM-E", "ZCR"), NAMES):
            about = {
                "detector": detector or "none",
                "audio removed": round(100 * (1 - kept), 1),
                "features": " + ".join(names),
            }
            rows.append(about | study.columns(study.run(chosen(X, names), options)))
    study.write("endpoints", rows)


def rank(study: Study, X: np.ndarray, rounds: int, seed: int) -> None:
    rows = [
        {
            "feature": name,
            **{f"{f.__name__} Z": round(float(f(result.z_scores)), 1) for f in (np.mean, np.median, np.min, np.max)},
            "hits": result.hits,
            "decision": result.decision,
        }
        for name, result in zip(NAMES, boruta(X, study.labels, rounds, seed=seed), strict=True)
    ]
    study.write("ranking", sorted(rows, key=lambda row: -row["mean Z"]))


def rules(study: Study, X: np.ndarray) -> None:
    """The rule shown is from all the data; its score is from rules derived inside each training fold."""
    labels, rows = np.array(study.labels), []
    for name, values in zip(NAMES, X.T, strict=True):
        row: dict[str, object] = {"feature": name, "derived rule": str(Rule.derive(name, values, labels))}
        for way, validation in study.validations.items():
            predicted = labels.copy()
            for train, test in validation.outer:
                predicted[test] = Rule.derive(name, values[train], labels[train]).predict(values[test])
            row[f"balanced ({way})"] = validation.figures(np.searchsorted(validation.classes, predicted))["balanced"]
        published = np.searchsorted(validation.classes, THESIS_RULES[name].predict(values))
        rows.append(
            row | {"published rule": str(THESIS_RULES[name]), "its balanced": validation.figures(published)["balanced"]}
        )
    study.write("rules", rows)


def main(hparams: dict[str, Any], _: dict[str, Any]) -> None:
    items = read_clips(hparams["data_folder"], hparams["classes"], hparams["ignore"])
    items = [item for item in items if (stated_duration(item.clip) or np.inf) >= hparams["shortest_s"] - 1e-6]
    study = Study(items, hparams["output_folder"], hparams["folds"], hparams["seed"])
    ceiling_hz = hparams["ceiling_hz"] or min(5500, *((native_rate(item.clip.path) or 0) / 2 for item in items))
    vector = ThesisVector(NAMES, hparams["detector"], ceiling_hz)
    options = [KDEBayes(bandwidth_scale=scale) for scale in hparams["bandwidth_scales"]]
    X = vectors(vector, study.clips)

    compare_detectors(study, vector, options)
    rank(study, X, hparams["boruta_rounds"], hparams["seed"])
    rules(study, X)
    plot_densities(X, study.labels, NAMES, study.folder / "densities.png")

    runs = {names: study.run(chosen(X, names), options) for sets in EXPERIMENTS.values() for names in sets}
    rows = [
        {"experiment": experiment, "features": " + ".join(names), "thesis": PUBLISHED.get(names, "")}
        | study.columns(runs[names], per_class=True)
        for experiment, sets in EXPERIMENTS.items()
        for names in sets
    ]
    study.write("single_features", rows[: len(NAMES)])
    study.write("fusion", rows[len(NAMES) :])

    best = study.best_of(runs)
    names = best[study.strictest].favourite
    summary = {
        **{" + ".join(key): (PUBLISHED.get(key, ""), runs[key]) for key in [("LM-E",), ("ZCR",), ("LM-E", "ZCR")]},
        "all but LM-E": ("", runs[STANDARD]),
        f"best set in each training fold (saved: {' + '.join(names)})": ("", best),
        "length alone": ("", study.length_alone()),
    }
    study.write(
        "summary",
        [{"features": name, "thesis": paper} | study.headline(run) for name, (paper, run) in summary.items()],
        show=True,
    )
    estimator = runs[names][study.strictest].favourite
    ClipClassifier(replace(vector, names=names), estimator, chosen(X, names), study.labels).save(study.folder / "model")


if __name__ == "__main__":
    run_recipe(main)
