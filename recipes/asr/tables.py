"""The paper's two tables, and the steps from the stock recogniser to the whole system."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.lexicon.lexicon import to_units
from disfl_plugin.recognisers.training.corpus import Sentence, without_pseudo_words
from disfl_plugin.scoring.events import total
from disfl_plugin.scoring.intervals import paired_difference
from disfl_plugin.scoring.wer import WordErrors, word_errors
from disfl_plugin.storage.output import write_text
from disfl_plugin.storage.tables import markdown_table, write_table

Hypotheses = dict[str, dict[str, list[str]]]  # by system, then by utterance
SUBSETS: dict[str, Callable[[Sentence], bool]] = {
    "all": lambda _: True,
    "with fillers": lambda sentence: sentence.has("<filled"),
    "with a filler or noise": lambda sentence: sentence.has("<filled", "<noise"),
    "the rest": lambda sentence: not sentence.has("<filled", "<noise"),
}


def errors(
    sentences: Sequence[Sentence], hypotheses: dict[str, list[str]], scored: bool = False, spell: Callable = list
) -> list[WordErrors]:
    """With pseudo-words ``scored``, or removed from both sides before alignment."""
    keep = list if scored else without_pseudo_words
    return [word_errors(spell(keep(s.tagged)), spell(keep(hypotheses[s.item.id]))) for s in sentences]


def write_tables(
    sentences: Sequence[Sentence], hypotheses: Hypotheses, inventory: Inventory, hparams: dict[str, Any]
) -> None:
    measure, orders = "alignment_error_rate" if hparams["paper_denominator"] else "wer", hparams["orders"]
    subsets = {name: chosen for name, wanted in SUBSETS.items() if (chosen := list(filter(wanted, sentences)))}

    def rate(
        system: str, among: Sequence[Sentence] = sentences, scored: bool = False, spell: Callable = list
    ) -> object:
        if scored and system.startswith("plain"):
            return ""
        return round(getattr(total(errors(among, hypotheses[system], scored, spell)), measure), 2)

    def change(system: str, baseline: str, among: Sequence[Sentence]) -> str:
        runs = errors(among, hypotheses[system]), errors(among, hypotheses[baseline])
        return f"{paired_difference(*runs, [sentence.item.speaker for sentence in among], measure):.2f}"

    def units(tokens: list[str]) -> list[str]:
        return [unit for unit in to_units(tokens, inventory) if unit != " "]

    systems = {"plain": "without pseudo-words", "pseudo": "with pseudo-words"}
    kinds = {"scored": True, "removed": False}
    k = orders[len(orders) // 2]
    steps = {
        "stock recogniser": "stock",
        "plus adaptation": "plain",
        f"plus language model (k = {k})": f"plain {k}",
        "plus pseudo-words": f"pseudo {k}",
        "plus filter": f"pseudo {k} filtered",
    }
    gains = {
        **{f"pseudo-words, k = {order}": (f"pseudo {order}", f"plain {order}") for order in orders},
        f"filter alone, k = {k}": (f"plain {k} filtered", f"plain {k}"),
        f"pseudo-words and filter, k = {k}": (f"pseudo {k} filtered", f"plain {k}"),
    }
    titles = {f"{name} ({len(among)})": among for name, among in subsets.items()}
    tables = {
        "unit_errors": [
            {"trained": title}
            | {f"pseudo-words {kind}": rate(system, scored=scored, spell=units) for kind, scored in kinds.items()}
            for system, title in systems.items()
        ],
        "word_errors": [
            {"trained": title}
            | {
                f"{kind}, k = {order}": rate(f"{system} {order}", scored=scored)
                for kind, scored in kinds.items()
                for order in orders
            }
            for system, title in systems.items()
        ],
        "steps": [
            {"step": step} | {title: rate(system, among) for title, among in titles.items()}
            for step, system in steps.items()
        ],
        "gains": [
            {"change in WER": name} | {title: change(*pair, among) for title, among in titles.items()}
            for name, pair in gains.items()
        ],
    }
    output = Path(hparams["output_folder"])
    write_text(
        output / "hypotheses.json", json.dumps({"reference": {s.item.id: s.tagged for s in sentences}} | hypotheses)
    )
    for name, rows in tables.items():
        write_table(output / name, rows)
        print(markdown_table(rows))
