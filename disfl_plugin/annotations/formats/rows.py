"""What the formats share: events and words as rows of named cells, and rows gathered into annotations."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.tiers import CUTS, EVENTS, HITS, WORD_TIERS, spans_of
from disfl_plugin.audio.channels import SIDES
from disfl_plugin.events import ELO, FP, Event, Word
from disfl_plugin.storage.tables import Row

SPEECH = "speech"  # the label of a speaker's turn
_UNLABELLED = "unlabelled"  # a row with only an audio file and times, as a manifest has them
_UNKNOWN_CHANNEL = -1  # one with a name such as "agent", which no side of a recording may take for its own
_TEXT_COLUMNS = ("word", "text", "wrd", "words", "transcript")
_AUDIO_COLUMNS = ("wav", "audio", "file")
_SPEAKER_COLUMNS = ("speaker", "spk_id", "speaker_id")
_KNOWN_COLUMNS = ("id", "channel", "side", "start", "end", *_AUDIO_COLUMNS, *_SPEAKER_COLUMNS)
OPTIONAL_COLUMNS = ("channel_index", "word_start", "word_end", *_SPEAKER_COLUMNS)
_CHANNEL_NUMBER = re.compile(r"(?:ch|channel)?[ _]?([0-9]{1,3})(?:[.,]0+)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+\d.,:]*")


class Entry(NamedTuple):
    """A span of a label file, with the ID and the channel that the file gives it."""

    span: Event | Word
    id: str = ""
    channel: str = ""


def spoken(text: str, start: float, end: float, place: str, speaker: str = "") -> Event | Word:
    """A word, unless it is a tag that was exported to a format that has only words."""
    if text in (FP, ELO):
        return Event(start, end, text, speaker=speaker, place=place)
    return Word(text, start, end, speaker=speaker, place=place)


def span_in(row: Row) -> Event | Word:
    """The word or the event in a row of a table, or in a JSON object."""
    start, end = row.span()
    label = row.get("label") or row.get("reason", "")
    text = row.first(_TEXT_COLUMNS)
    speaker = row.first(_SPEAKER_COLUMNS)
    if text and not label:
        return spoken(text, start, end, row.place, speaker)
    if text and "sound" not in row and not row.get("reason"):
        return Word(text, start, end, label=label, speaker=speaker, place=row.place)
    return Event(
        start,
        end,
        label or _other_text(row),
        sound=row.get("sound", ""),
        score=row.number("score") if row.get("score") else 1.0,
        word_span=row.span("word_start", "word_end") if row.get("word_start") else None,
        speaker=speaker,
        word=text,
        place=row.place,
    )


def _other_text(row: Row) -> str:
    """What a row says under a heading that we do not know. It must not pass for a bare span, which is cut."""
    cells = [cell for column, cell in row.items() if column not in _KNOWN_COLUMNS and not _NUMBER.fullmatch(cell)]
    if cells:
        return " ".join(cells)
    if row.first(_AUDIO_COLUMNS):
        return _UNLABELLED
    return SPEECH if row.first(_SPEAKER_COLUMNS) else ""


def entry_in(row: Row) -> Entry:
    channel = row.get("channel", "")
    if not channel and row.get("side", "").lower() in SIDES:
        channel = row["side"]
    if row.get("channel_index"):
        channel = str(int(row.number("channel_index")) + 1)
    if "id" in row:
        return Entry(span_in(row), row.text("id"), channel)
    # Without IDs, a column of audio files still tells one recording's rows from another's.
    audio = row.first(_AUDIO_COLUMNS)
    return Entry(span_in(row), PureWindowsPath(audio).name if audio else "", channel)  # it splits at either slash


def gathered(entries: Iterable[Entry]) -> list[Annotation]:
    """One annotation for each ID and channel. Numbered channels count from 1, unless one of them is 0."""
    entries = list(entries)
    channel_names = {entry.channel for entry in entries}
    first_number = 0 if any(_channel_number(name) == 0 for name in channel_names) else 1
    channels = {name: channel_of(name, first_number) for name in channel_names}
    annotations: dict[tuple[str, int | None], Annotation] = {}
    for entry in entries:
        key = entry.id, channels[entry.channel]
        if key not in annotations:
            annotations[key] = Annotation(id=entry.id, channel=channels[entry.channel])
        if isinstance(entry.span, Word):
            annotations[key].words.append(entry.span)
        else:
            annotations[key].events.append(entry.span)
    return list(annotations.values())


def channel_of(name: str, first_number: int = 1) -> int | None:
    """The index from 0 of a channel as label files name it."""
    name = name.lower()
    if name in ("", "na", "<na>"):
        return None
    if (number := _channel_number(name)) is not None:
        return number - first_number
    return SIDES.get(name, _UNKNOWN_CHANNEL)


def _channel_number(name: str) -> int | None:
    """From ``2``, ``ch2``, or the ``2.0`` that pandas writes in a column with a gap."""
    parts = _CHANNEL_NUMBER.fullmatch(name)
    return int(parts[1]) if parts else None


def columns_of(tier: str) -> list[str]:
    """They depend on the tier alone, so that the tables of two runs can be joined."""
    if tier in WORD_TIERS:
        return ["start", "end", "word", "label", "speaker"]
    columns = {
        EVENTS: ["start", "end", "label", "sound", "score", "speaker", "word", "word_start", "word_end"],
        HITS: ["start", "end", "label", "score"],
        CUTS: ["start", "end", "reason"],
    }
    return columns.get(tier, ["start", "end", "label"])


def cells_of(annotation: Annotation, tier: str) -> list[dict[str, Any]]:
    """A row for each span, without its empty cells."""
    columns = columns_of(tier)
    rows = []
    for span in spans_of(annotation, tier):
        cells = {
            "start": round(span.start, 6),
            "end": round(span.end, 6),
            "label": span.label,
            "reason": span.label,
            "word": span.word,
            "speaker": span.speaker or annotation.speaker,
        }
        if isinstance(span, Event):
            cells["sound"] = span.sound
            cells["score"] = round(span.score, 3)
            if span.word_span:
                cells["word_start"] = round(span.word_span[0], 6)
                cells["word_end"] = round(span.word_span[1], 6)
        # Every event has a sound, even an empty one: that tells it from a labelled word.
        rows.append({name: cells[name] for name in columns if cells.get(name, "") != "" or name == "sound"})
    return rows
