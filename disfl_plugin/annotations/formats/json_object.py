"""JSON: an object about one recording. It is a result, a cut list, corrections or Whisper's transcript."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.rows import cells_of, channel_of, entry_in, gathered, span_in
from disfl_plugin.annotations.tiers import CUTS, EVENTS, HITS, WORD_TIERS
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, Event, Span, Word
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import parse_json, read_text

_EVENT_LISTS = (CUTS, "corrections", EVENTS, HITS)
_SEGMENTS = "segments"  # Whisper's
_TRANSCRIPTION = "transcription"  # whisper.cpp's
_CONTENTS = (*_EVENT_LISTS, *WORD_TIERS, _SEGMENTS, _TRANSCRIPTION, "text")
_TAG_FIELDS = ["start", "end", "label", "sound", "score"]
_TAG_TYPES = [float, float, str, str, float]
_WRONG_SHAPE = (TypeError, ValueError, AttributeError, OverflowError, KeyError)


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
    if not isinstance(entries, list):
        raise _not_spans(place)
    spans: list[Event | Word] = []
    for number, entry in enumerate(entries, 1):
        entry_place = f"{place}, entry {number}"
        word_span = _word_span(entry, elongated_words)
        if _is_tag(entry):  # millions of these are read from a corpus, so they are spared the way through text
            spans.append(Event(**entry, word_span=word_span, place=entry_place))
            continue
        row = Row.of_json(entry, entry_place)
        row.pop("shares", None)
        if "query" in record:  # a line of `disfl search`
            row.setdefault("label", Path(record["query"]).name)
        span = span_in(row)
        if isinstance(span, Event) and (word_span or "shares" in entry):
            span = replace(span, word_span=word_span or span.word_span, shares=dict(entry.get("shares", {})))
        spans.append(span)
    return spans


def _word_span(entry: dict[str, Any], elongated_words: Iterator[Any]) -> Span | None:
    """Each ELO has the next of a line's ``elongated_words``."""
    if entry.get("label") != ELO or not (times := next(elongated_words, None)):
        return None
    start, end = times
    return float(start), float(end)


def _is_tag(entry: dict[str, Any]) -> bool:
    """Whether it is a valid event, exactly as a tagger writes one."""
    return (
        list(entry) == _TAG_FIELDS
        and list(map(type, entry.values())) == _TAG_TYPES
        and entry["label"] in (FP, ELO)
        and 0 <= entry["start"] <= entry["end"] < math.inf
        and math.isfinite(entry["score"])
    )


def _words(record: dict[str, Any], place: str) -> list[Event | Word]:
    entries = next((record[name] for name in WORD_TIERS if name in record), None)
    if entries is None:
        segments = record.get(_SEGMENTS) or map(_as_segment, record.get(_TRANSCRIPTION, []))
        entries = [entry for segment in segments for entry in _segment_entries(segment)]
    # Whisper writes segments without text, which must not pass for bare spans.
    return [span_in(row) for row in _rows(entries, place) if row.get("word") or row.get("text")]


def _as_segment(entry: dict[str, Any]) -> dict[str, Any]:
    """whisper.cpp counts in milliseconds."""
    return {"start": entry["offsets"]["from"] / 1000, "end": entry["offsets"]["to"] / 1000, "text": entry["text"]}


def _segment_entries(segment: dict[str, Any]) -> list[dict[str, Any]]:
    """Its words if all are timed, or else itself. WhisperX leaves some words without a time or a speaker."""
    words = segment.get("words")
    if words and all("start" in word and "end" in word for word in words):
        return [{"speaker": segment.get("speaker")} | word for word in words]
    return [segment | {"words": None}]
