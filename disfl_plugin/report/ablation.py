"""The page of an ablation's results."""

import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from disfl_plugin.ablation.comparison import SUBSETS, tables
from disfl_plugin.ablation.conditions import BASELINE, CONDITIONS
from disfl_plugin.report.pages import data_url, render


def ablation_page(results: Mapping[str, Any]) -> str:
    """From the content of ``results.json`` to HTML that needs no other file."""
    parts = [
        {"name": name, "tables": tables(figures), "plot": _plot(figures), "conditions": figures}
        for name, figures in results["recognisers"].items()
    ]
    return render("ablation.html", results=results, parts=parts, titles=CONDITIONS)


def _plot(conditions: Mapping[str, Any]) -> str:
    names = [name for name in conditions if name != BASELINE]
    subsets = [key for key in SUBSETS if key in conditions[BASELINE]]
    figure = Figure(figsize=(10, 1.2 + 0.35 * len(names)), layout="constrained")
    for axes, key in zip(figure.subplots(1, len(subsets), sharey=True, squeeze=False)[0], subsets, strict=True):
        axes.axvline(0, color="grey", linewidth=1)
        for row, name in enumerate(names):
            subset = conditions[name][key]
            change = subset["change"]
            colour = "grey" if not subset["significant"] else "#0b6bb5" if change["value"] < 0 else "#c2410c"
            axes.plot([change["low"], change["high"]], [-row, -row], color=colour)
            axes.plot([change["value"]], [-row], "o", color=colour)
        axes.set(title=SUBSETS[key], xlabel="change in WER (points)")
        axes.set_yticks([-row for row in range(len(names))], [CONDITIONS[name] for name in names])
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    return data_url("image/svg+xml", image.getvalue())
