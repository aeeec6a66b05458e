"""`disfl ablate`: run an ablation, and write its results, tables, alignments and page."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from disfl_plugin.ablation.comparison import SUBSETS, compare, tables
from disfl_plugin.ablation.conditions import BASELINE, CONDITIONS
from disfl_plugin.ablation.events import corpus_events
from disfl_plugin.ablation.run import TestSet, chosen_conditions, reference_events
from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.report.pages import data_url, render
from disfl_plugin.speechbrain.metric import write_alignments
from disfl_plugin.storage.output import check_outside, open_output, write_text
from disfl_plugin.storage.tables import markdown_table
from disfl_plugin.tagging.tagger import Tagger

_OUTPUTS = ("results.json", "results.md", "report.html", "alignments")


def ablate(
    manifest: str | Path,
    output: str | Path,
    asr: Sequence[str] | Mapping[str, Any] | str = DEFAULT_ASR,
    conditions: Sequence[str] | None = None,
    labels: str | Path | None = None,
    events: str | Path | None = None,
    tagger: Tagger | str | Path = "default",
    language: str = "en",
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
) -> dict[str, Any]:
    """Returns what it writes to ``results.json``. ``asr`` may map names to loaded SpeechBrain recognisers."""
    output, items = Path(output), read_transcribed(manifest, channel, data_root)
    check_outside([manifest, labels, events], [output / name for name in _OUTPUTS])
    load_inventory(language)
    names, reference = chosen_conditions(conditions, bool(labels)), reference_events(items, labels, language)
    test_set = TestSet(items, corpus_events(items, events, tagger, output / "cache", device), reference, language)
    recognisers = asr if isinstance(asr, Mapping) else {name: name for name in ([asr] if isinstance(asr, str) else asr)}

    results: dict[str, Any] = {
        "utterances": len(items),
        "speakers": len({item.speaker for item in items}),
        "recognisers": {},
    }
    results["has_speakers"] = all(item.has_speaker for item in items)
    for number, (name, recogniser) in enumerate(recognisers.items(), 1):
        scores = test_set.decode(recogniser, names, output / "cache", device)
        results["recognisers"][name] = compare(items, scores)
        stem = re.sub(r"[^\w-]+", "_", Path(name).name)
        for condition, run in scores.items():
            with open_output(output / "alignments" / f"{number}-{stem}.{condition}.txt") as file:
                write_alignments(file, [item.id for item in items], run)

    parts = [
        {"name": name, "tables": tables(figures), "plot": _plot(figures), "conditions": figures}
        for name, figures in results["recognisers"].items()
    ]
    write_text(output / "results.json", json.dumps(results, indent=1) + "\n")
    write_text(output / "results.md", markdown(results))
    write_text(output / "report.html", render("ablation.html", results=results, parts=parts, titles=CONDITIONS))
    return results


def markdown(results: Mapping[str, Any]) -> str:
    return "\n".join(
        f"## {name}: {title}\n\n{markdown_table(rows)}"
        for name, figures in results["recognisers"].items()
        for title, rows in tables(figures).items()
    )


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
