"""JSON: an object about one recording. It is a result, a cut list, corrections or Whisper's transcript."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.rows import cells_of, channel_of, entry_in, gathered, span_in
from disfl_plugin.annotations.tiers import CUTS, EVENTS, HITS, WORD_TIERS
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, Event, Word
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import parse_json, read_text

_EVENT_LISTS = (CUTS, "corrections", EVENTS, HITS)
_SEGMENTS = "segments"  # Whisper's
_CONTENTS = (*_EVENT_LISTS, *WORD_TIERS, _SEGMENTS, "text")
_WRONG_SHAPE = (TypeError, ValueError, AttributeError, OverflowError)


def read(path: Path) -> list[Annotation]:
    content = read_text(path)
    lines = [line for line in content.split("\n") if line.strip()]
    if len(lines) > 1 and all(line.startswith("{") for line in lines):  # `-o NAME.json` writes JSON lines
        places = (f"{path}, result {number}" for number in range(1, len(lines) + 1))
        results = [from_record(parse_json(line, place), place) for line, place in zip(lines, places, strict=True)]
        return [replace(result, id=result.name) for result in results]
    record = parse_json(content, path)
    if isinstance(record, list):
        return gathered(map(entry_in, _rows(record, str(path))))
    return [from_record(record, str(path))]


def write(annotations: Sequence[Annotation], tier: str) -> str:
    (annotation,) = annotations
    record = annotation.identity_json()
    if math.isfinite(annotation.duration):
        record["duration"] = round(annotation.duration, 6)
    record[tier] = cells_of(annotation, tier)
    return json.dumps(record, indent=1) + "\n"


def from_record(record: Any, place: str) -> Annotation:
    """The reverse of `Annotation.to_json`, and of `write`."""
    if not isinstance(record, dict) or not any(name in record for name in _CONTENTS):
        raise _not_spans(place)
    try:
        spans = [*_events(record, place), *_words(record, place)]
        return Annotation(
            audio=str(record.get("audio") or ""),
            id=_optional_text(record.get("id")) or "",
            channel=_channel(record.get("channel")),
            offset=None if record.get("offset") is None else float(record["offset"]),
            speaker=_optional_text(record.get("speaker")) or "",
            duration=math.inf if record.get("duration") is None else float(record["duration"]),
            events=[span for span in spans if isinstance(span, Event)],
            words=[span for span in spans if isinstance(span, Word)],
            text=_optional_text(record.get("text")),
            tagged=_optional_text(record.get("tagged")),
        )
    except _WRONG_SHAPE as error:
        raise _not_spans(place) from error


def _not_spans(place: str) -> DisflError:
    return DisflError(f'{place}: not a list of spans, which looks like {{"cuts": [{{"start": 1.0, "end": 1.5}}]}}')


def _optional_text(value: object) -> str | None:
    return None if value is None else str(value)


def _channel(value: object) -> int | None:
    """A number counts from 0, as ``--channel`` does."""
    return None if value is None else channel_of(str(value), first_number=0)


def _rows(entries: Any, place: str) -> list[Row]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise _not_spans(place)
    return [Row.of_json(entry, f"{place}, entry {number}") for number, entry in enumerate(entries, 1)]


def _events(record: dict[str, Any], place: str) -> list[Event | Word]:
    entries: Any = next((record[name] for name in _EVENT_LISTS if name in record), [])
    elongated_words = iter(record.get("elongated_words", []))
    spans = []
    for entry, row in zip(entries, _rows(entries, place), strict=True):
        row.pop("shares", None)
        if "query" in record:  # a line of `disfl search`
            row.setdefault("label", Path(record["query"]).name)
        span = span_in(row)
        if isinstance(span, Event) and "shares" in entry:
            span = replace(span, shares=dict(entry["shares"]))
        if isinstance(span, Event) and span.label == ELO and (word_span := next(elongated_words, None)):
            word_start, word_end = map(float, word_span)
            span = replace(span, word_span=(word_start, word_end))
        spans.append(span)
    return spans


def _words(record: dict[str, Any], place: str) -> list[Event | Word]:
    entries = next((record[name] for name in WORD_TIERS if name in record), None)
    if entries is None:
        entries = []
        for segment in record.get(_SEGMENTS, []):
            words = segment.get("words")
            all_timed = words and all("start" in word and "end" in word for word in words)
            entries += words if all_timed else [segment | {"words": None}]
    # Whisper writes segments without text, which must not pass for bare spans.
    return [span_in(row) for row in _rows(entries, place) if row.get("word") or row.get("text")]
