"""The JSON lines that `disfl tag` and `disfl transcribe` write."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, WORD, Event, Span
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import numbered_lines, parse_json

CORPUS_RESULTS = "tags.jsonl"  # in the folder of a corpus run
_WORDS = "elongated_words"
_OURS = re.compile(rb'\{"audio": |[^\[{\n][^\n]*\n  ')  # JSON lines, or a name above indented lines
_LABELS = {"fp": FP, "elo": ELO, "word": WORD}


@dataclass(frozen=True)
class Result:
    """Only a line from `disfl transcribe` has ``text``."""

    id: str
    events: list[Event]
    text: str | None = None
    duration: float = math.inf
    channel: int | None = None


def _event(row: Row) -> Event:
    label = _LABELS.get(row.text("label").lower())
    if label is None:
        raise row.error(f"the label {row['label']!r} is not FP, ELO or word")
    return Event(*row.span(), label, row.get("sound", ""), row.number("score") if row.get("score") else 1.0)


def words_to_json(events: Sequence[Event]) -> dict[str, list[list[float]]]:
    """What a corpus run adds to a line: the word around each ELO, so that a filter spares as much as with a tagger."""
    return {_WORDS: [[round(time_s, 3) for time_s in event.word_span] for event in events if event.word_span]}


def _with_words(events: Sequence[Event], words: Sequence[Span]) -> list[Event]:
    spans = iter(words)
    return [replace(event, word_span=next(spans, None)) if event.label == ELO else event for event in events]


def check_results_output(path: str | Path, audio_files: Iterable[str]) -> None:
    """``-o`` is easily taken for ``--export``, and must not cost a transcript, labels or a manifest."""
    target, suffix = Path(path), Path(path).suffix.lower()
    if suffix in (".textgrid", ".ctm", ".rttm", ".srt", ".vtt"):
        raise DisflError(f"{path}: -o writes text or JSON lines; for this format, use --export")
    if not target.is_file():
        return
    with target.open("rb") as file:
        start = file.read(4096)
    precious = (
        suffix in (".lab", ".csv", ".tsv")
        or re.search(rb'"(wav|recording|start)"\s*:', start)
        or (suffix == ".txt" and any(Path(audio).stem == target.stem for audio in audio_files))
    )
    if start and precious and not _OURS.match(start):
        raise DisflError(f"{path}: it holds something other than results, which would be lost; choose another output")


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
            words = [(float(start), float(end)) for start, end in record.get(_WORDS, [])]
            channel = int(record["channel"]) if "channel" in record else None
            duration = float(record.get("duration", math.inf))
        except (DisflError, ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise DisflError(f"{place}: not a result; make this file with --format jsonl") from error
        if name in results:
            raise DisflError(f"{place}: a second result for {name}; tag from a manifest that gives each an ID")
        results[name] = Result(
            name, _with_words(list(map(_event, rows)), words), None if text is None else str(text), duration, channel
        )
    if not results:
        raise DisflError(f"{path}: the file holds no results")
    return list(results.values())
