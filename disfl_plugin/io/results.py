"""The JSON lines that `disfl tag` and `disfl transcribe` write."""

import math
from dataclasses import dataclass
from pathlib import Path

from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, WORD, Event
from disfl_plugin.io.limits import MANIFEST_BYTES
from disfl_plugin.io.tables import Row
from disfl_plugin.io.text import numbered_lines, parse_json

CORPUS_RESULTS = "tags.jsonl"  # in the folder of a corpus run
_LABELS = {"fp": FP, "elo": ELO, "word": WORD}


@dataclass(frozen=True)
class Result:
    """Only a line from `disfl transcribe` has ``text``."""

    id: str
    events: list[Event]
    text: str | None = None
    duration: float = math.inf


def _event(row: Row) -> Event:
    label = _LABELS.get(row.text("label").lower())
    if label is None:
        raise row.error(f"the label {row['label']!r} is not FP, ELO or word")
    return Event(*row.span(), label, row.get("sound", ""), row.number("score") if row.get("score") else 1.0)


def read_results(path: str | Path) -> list[Result]:
    """``path`` may be the folder of a corpus run."""
    if Path(path).is_dir() and not (path := Path(path) / CORPUS_RESULTS).exists():
        raise DisflError(f"{path}: no such file; if disfl tag was writing this folder, run it again to finish")
    results: dict[str, Result] = {}
    for line, place in numbered_lines(path, MANIFEST_BYTES):
        try:
            record = parse_json(line, place)
            rows = [Row.of_json(event, place) for event in record["events"]]
            name, text = str(record.get("id") or Path(record["audio"]).stem), record.get("text")
            duration = float(record.get("duration", math.inf))
        except (DisflError, ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise DisflError(f"{place}: not a result; make this file with --format jsonl") from error
        if name in results:
            raise DisflError(f"{place}: a second result for {name}; tag from a manifest that gives each an ID")
        results[name] = Result(name, [_event(row) for row in rows], None if text is None else str(text), duration)
    if not results:
        raise DisflError(f"{path}: the file holds no results")
    return list(results.values())
