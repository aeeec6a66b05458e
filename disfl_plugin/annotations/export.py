"""Writing labelled spans, in the format that the file's name asks for."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from disfl_plugin.annotations.formats.nist import ctm_text, rttm_text
from disfl_plugin.annotations.formats.subtitles import SUBTITLE_SUFFIXES, as_cues, subtitle_text
from disfl_plugin.annotations.formats.textgrid import read_tiers, with_tier
from disfl_plugin.annotations.intervals import RECOGNISED, check_format, read_rows
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Interval
from disfl_plugin.storage.output import write_text
from disfl_plugin.storage.tables import csv_text

WITH_IDS = (".csv", ".tsv", ".ctm", ".rttm", ".jsonl")  # these can hold several recordings
_COLUMNS = {"cuts": "reason", RECOGNISED: "word"}


class Track(NamedTuple):
    """One recording's intervals."""

    id: str
    audio: str
    channel: int | None
    duration_s: float
    intervals: Sequence[Interval]


def check_replaceable(path: str | Path, tier: str) -> None:
    """Labels may replace one recording's labels. Words, or labels with IDs, may be a transcript or a reference."""
    suffix = check_format(path)
    if tier == "cuts" and suffix in (".ctm", ".rttm", *SUBTITLE_SUFFIXES):
        raise DisflError(f"{path}: that format is for speech; end a cut list in .json, .txt, .TextGrid or .csv")
    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    if suffix == ".textgrid":
        read_tiers(path)
        return
    with suppress(DisflError):
        rows = [row for row in read_rows(path) if row.span()]
        if tier != RECOGNISED and not any(row.get(column) for row in rows for column in ("id", "wav", "word")):
            return
    raise DisflError(
        f"{path}: what it holds may be your own work, and would be lost; remove it, or choose another name"
    )


def write_tracks(path: str | Path, tier: str, tracks: Sequence[Track], with_ids: bool = False) -> None:
    """``tier`` names a TextGrid's tier, which keeps its others, and a JSON file's list."""
    suffix, column, first = check_format(path), _COLUMNS.get(tier, "label"), tracks[0]

    def rows(track: Track, with_id: bool) -> list[dict[str, Any]]:
        about = {"id": track.id} if with_id else {}
        return [about | {"start": round(a, 6), "end": round(b, 6), column: label} for a, b, label in track.intervals]

    match suffix:
        case ".textgrid":
            name = tier if first.channel is None else f"{tier} {channel_name(first.channel)}"
            text = with_tier(path, name, first.intervals, first.duration_s)
        case ".json":
            about = {"audio": first.audio, "duration": round(first.duration_s, 6)}
            text = json.dumps(about | {tier: rows(first, False)}, indent=1) + "\n"
        case ".txt":
            text = "".join(f"{a:.6f}\t{b:.6f}\t{' '.join(label.split())}\n" for a, b, label in first.intervals)
        case ".srt" | ".vtt":
            text = subtitle_text(suffix, as_cues(first.intervals) if tier == RECOGNISED else first.intervals)
        case ".jsonl":
            text = "".join(json.dumps(row) + "\n" for track in tracks for row in rows(track, True))
        case ".ctm":
            text = "".join(ctm_text(track.id, track.channel or 0, track.intervals) for track in tracks)
        case ".rttm":
            text = "".join(rttm_text(t.id, t.channel or 0, t.intervals, tier == RECOGNISED) for t in tracks)
        case _:
            table = [row for track in tracks for row in rows(track, with_ids)]
            text = csv_text(table, ["id"] * with_ids + ["start", "end", column], "\t" if suffix == ".tsv" else ",")
    write_text(path, text)
