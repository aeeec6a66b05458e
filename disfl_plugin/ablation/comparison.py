"""The conditions' figures side by side, and what can be concluded from them."""

from collections.abc import Mapping, Sequence
from typing import Any

from disfl_plugin.ablation.conditions import BASELINE, CONDITIONS
from disfl_plugin.ablation.run import Scores
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.scoring.disfluent import summarise
from disfl_plugin.scoring.intervals import FEWEST_SPEAKERS
from disfl_plugin.storage.tables import markdown_table

SUBSETS = {"all": "all utterances", "with_fillers": "with fillers", "without_fillers": "without fillers"}
_EXAMPLES = 5


def compare(items: Sequence[Item], scores: Scores) -> dict[str, Any]:
    """One recogniser's part of ``results.json``."""
    speakers, results = [item.speaker for item in items], {}
    for name, run in scores.items():
        results[name] = summarise(run, speakers, None if name == BASELINE else scores[BASELINE])
        changed = [
            {
                "id": item.id,
                "transcript": item.transcript,
                "no_filter": " ".join(before.hypothesis),
                "filtered": " ".join(after.hypothesis),
                "errors_added": after.errors.errors - before.errors.errors,
            }
            for item, before, after in zip(items, scores[BASELINE], run, strict=True)
            if after.errors.errors != before.errors.errors
        ]
        for key, sign in (("helped", -1), ("harmed", 1)):
            rows = sorted((row for row in changed if _added(row) * sign > 0), key=lambda row: -abs(_added(row)))
            results[name] |= {key: len(rows), f"most_{key}": rows[:_EXAMPLES]}
    return results


def _added(row: Mapping[str, Any]) -> int:
    return int(row["errors_added"])


def verdict(subset: Mapping[str, Any]) -> str:
    change = subset.get("change")
    if not change or change["value"] is None:
        return ""
    if change["low"] is None:
        return f"cannot tell with fewer than {FEWEST_SPEAKERS} speakers"
    if not subset["significant"]:
        return "not significant"
    return "better" if change["value"] < 0 else "worse"


def _number(value: float | None, spec: str = ".2f") -> str:
    return "n/a" if value is None else format(value, spec)


def tables(conditions: Mapping[str, Any]) -> dict[str, list[dict[str, str]]]:
    """The rows of each table, by its title."""
    result: dict[str, list[dict[str, str]]] = {}
    for key, title in SUBSETS.items():
        for name, figures in conditions.items():
            if subset := figures.get(key):
                change = subset.get("change")
                bounds = change and change["low"] is not None and f" ({change['low']:+.2f} to {change['high']:+.2f})"
                row = {
                    "condition": CONDITIONS[name],
                    "WER": _number(subset["wer"]["value"]),
                    **{kind[:3]: str(subset[kind]) for kind in ("substitutions", "deletions", "insertions")},
                    "change (95% interval)": _number(change["value"], "+.2f") + (bounds or "") if change else "",
                    "verdict": verdict(subset),
                }
                result.setdefault(
                    f"WER, {title} ({subset['utterances']} utterances, {subset['words']} words)", []
                ).append(row)
    result["Other measures, all utterances"] = [
        {
            "condition": CONDITIONS[name],
            "verbatim WER": _number(figures["verbatim_wer"]),
            "fluent error rate": _number(figures["fluent_error_rate"]),
            "disfluent error rate": _number(figures["disfluent_error_rate"]),
            "utterances helped": str(figures["helped"]),
            "harmed": str(figures["harmed"]),
        }
        for name, figures in conditions.items()
    ]
    return result


def markdown(results: Mapping[str, Any]) -> str:
    """Every recogniser's tables, from the content of ``results.json``."""
    return "\n".join(
        f"## {name}: {title}\n\n{markdown_table(rows)}"
        for name, figures in results["recognisers"].items()
        for title, rows in tables(figures).items()
    )
