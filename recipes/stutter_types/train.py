"""Fook et al.'s (2013) study: is a stutter a prolongation or a repetition? See docs/studies.md."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from disfl_plugin.classify import LSSVM
from disfl_plugin.clips.classifier import ClipClassifier
from disfl_plugin.clips.features import EncoderVector, FookVector, vectors
from disfl_plugin.clips.study import Study
from disfl_plugin.corpus.clips import read_clips
from disfl_plugin.experiment import run_recipe


def classifiers(hparams: dict[str, Any], study: Study, features: int) -> dict[str, list[BaseEstimator]]:
    classes = len(set(study.labels))
    fewest = min(len(train) for way in study.validations.values() for inner in way.inner for train, _ in inner)
    return {
        "kNN": [KNeighborsClassifier(k, algorithm="brute") for k in hparams["neighbours"] if k <= fewest],
        "LDA": [LinearDiscriminantAnalysis(priors=[1 / classes] * classes)],
        "LS-SVM": [LSSVM(gamma, sigma2 * features, balanced=True) for gamma, sigma2 in hparams["gamma_sigma2"]],
    }


def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    classes = hparams["finer_classes" if hparams["three_classes"] else "classes"]
    items = read_clips(hparams["data_folder"], classes, hparams["ignore"])
    study = Study(items, hparams["output_folder"], hparams["folds"], hparams["seed"])
    encoder = hparams["encoder"] and EncoderVector(hparams["encoder"], hparams["encoder_layers"])
    if encoder:
        encoder.load(device=run_opts.get("device", "cpu"))

    grid = [
        FookVector(feature, order, frame_ms)
        for feature, orders in hparams["orders"].items()
        for order in orders
        for frame_ms in hparams["frames_ms"]
    ]
    points = {vector: vectors(vector, study.clips) for vector in tqdm(grid, "Features", disable=None)}
    cells = {
        (vector, name): options
        for vector, X in points.items()
        for name, options in classifiers(hparams, study, X.shape[1]).items()
    }
    jobs = (
        delayed(way.run)(points[vector], options)
        for (vector, _), options in cells.items()
        for way in study.validations.values()
    )
    done = iter(
        tqdm(Parallel(-1, return_as="generator")(jobs), "Grid", len(cells) * len(study.validations), disable=None)
    )
    runs = {cell: {way: next(done) for way in study.validations} for cell in cells}
    rows = [
        {"feature": vector.feature, "order": vector.order, "frame ms": vector.frame_ms, "classifier": name}
        | study.columns(run)
        for (vector, name), run in runs.items()
    ]
    study.write("grid", rows)

    summary = {
        f"{feature}, best in each training fold": study.best_of(
            {cell: run for cell, run in runs.items() if cell[0].feature == feature}
        )
        for feature in hparams["orders"]
    }
    summary["whole grid, best in each training fold"] = study.best_of(runs)
    if encoder:
        points["encoder"] = vectors(encoder, study.clips)
        options = [LogisticRegression(C=c, class_weight="balanced", max_iter=1000) for c in hparams["logistic_c"]]
        summary["encoder"] = runs["encoder", "logistic"] = study.run(points["encoder"], options)
    summary["length alone"] = study.length_alone()
    study.write("summary", [{"model": name} | study.headline(run) for name, run in summary.items()], show=True)

    key, name = study.best_of(runs)[study.strictest].favourite
    estimator = runs[key, name][study.strictest].favourite
    ClipClassifier(encoder if key == "encoder" else key, estimator, points[key], study.labels).save(
        study.folder / "model"
    )
    print(f"Saved {study.folder / 'model'}: {key}, {estimator}")


if __name__ == "__main__":
    run_recipe(main)
