"""Each feature's density under each class."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from disfl_plugin.classify import KDEBayes
from disfl_plugin.storage.output import atomic_path


def plot_densities(X: np.ndarray, labels: Sequence[str], names: Sequence[str], path: str | Path) -> None:
    model = KDEBayes().fit(X, labels)
    grid = np.linspace(X.min(0), np.percentile(X, 99, axis=0), 400)
    densities = np.exp(model.log_likelihoods(grid))
    figure = Figure(figsize=(11, 2.7 * -(-len(names) // 3)), layout="constrained")
    for index, name in enumerate(names):
        axes = figure.add_subplot(-(-len(names) // 3), 3, index + 1, xlabel=name, ylabel="density")
        for label, density, style in zip(model.classes_, densities[:, index].T, ["-", "--", ":"], strict=False):
            axes.plot(grid[:, index], density, style, label=label)
            axes.fill_between(grid[:, index], density, alpha=0.15)
    figure.axes[0].legend()
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=110)
