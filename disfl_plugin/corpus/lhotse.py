"""Lhotse's cuts and recordings. Lhotse itself is not needed, and would run the commands that they may name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.corpus.commands import Source, command_source
from disfl_plugin.corpus.rows import first_existing
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.tables import Row

_KEEPS_TIMES = ("Resample", "Volume", "LoudnessNormalization")
_ROUNDING_S = 0.002
_SAVE_FIRST = "save its audio first (CutSet.save_audios)"

Entry = dict[str, Any]


def is_lhotse(entry: Entry) -> bool:
    is_cut = isinstance(entry.get("recording"), dict) or str(entry.get("type")).endswith("Cut")
    return is_cut or ("sampling_rate" in entry and "sources" in entry)


def cut_row(entry: Entry, place: str, folders: Sequence[Path]) -> Row:
    """The row for a cut, or for a whole recording. ``folders`` are where relative paths may start."""
    if entry.get("type") in ("MixedCut", "PaddingCut"):
        raise DisflError(f"{place}: a {entry['type']} has no one file; {_SAVE_FIRST}")
    try:
        cut = _cut_of_recording(entry) if "sources" in entry else entry
        return Row.of_json(_cells(cut, place, folders), place)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise DisflError(f"{place}: not a Lhotse cut with a recording") from error


def _cut_of_recording(recording: Entry) -> Entry:
    channels = [channel for source in recording["sources"] for channel in source["channels"]]
    return {"id": recording["id"], "channel": channels, "recording": recording}


def _cells(cut: Entry, place: str, folders: Sequence[Path]) -> dict[str, Any]:
    channels = _channels(cut["channel"])
    source, index = _audio(cut["recording"], channels, place, folders)
    if "duration" in cut:
        source.trim(cut["start"], cut["start"] + cut["duration"])
    heard = [part for part in cut.get("supervisions", []) if channels & _channels(part.get("channel", list(channels)))]
    own = _own_supervisions(heard, cut["duration"]) if heard else []
    texts = [part["text"] for part in own if part.get("text") is not None]
    return {
        "id": cut["id"],
        **source.cells(),
        **({} if index is None else {"channel_index": index}),
        "wrd": " ".join(texts) if texts else None,
        "spk_id": next((part["speaker"] for part in own or heard if part.get("speaker")), None),
    }


def _channels(value: int | list[int]) -> set[int]:
    return set(value) if isinstance(value, list) else {value}


def _audio(recording: Entry, channels: set[int], place: str, folders: Sequence[Path]) -> tuple[Source, int | None]:
    """The file that holds ``channels`` and, if they are only one of its own, the index of that one."""
    for step in recording.get("transforms") or []:
        if step["name"] not in _KEEPS_TIMES:
            raise DisflError(f"{place}: its audio comes through {step['name']}; {_SAVE_FIRST}")
    holders = [source for source in recording["sources"] if channels <= set(source["channels"])]
    if not holders:
        raise DisflError(f"{place}: its audio comes through several files; {_SAVE_FIRST}, or take one channel")
    holder = holders[0]
    if holder["type"] == "file":
        source = Source(first_existing(holder["source"], folders))
    elif holder["type"] == "command":
        source = command_source(holder["source"], Row({}, place), folders)
    else:
        raise DisflError(f"{place}: its audio comes through a {holder['type']} source; {_SAVE_FIRST}")
    if channels == set(holder["channels"]):
        return source, None
    if len(channels) > 1:
        raise DisflError(f"{place}: it takes several of its file's channels, but not all; {_SAVE_FIRST}")
    return source, holder["channels"].index(min(channels))


def _own_supervisions(supervisions: list[Entry], duration_s: float) -> list[Entry]:
    """A cut also lists its neighbours' supervisions, whole, however little of them it overlaps.

    One that was trimmed to a supervision has just that one. Any other has those that lie mostly within it.
    """
    exact = []
    mostly_within = []
    for part in sorted(supervisions, key=lambda part: part["start"]):
        start_s = part["start"]
        end_s = start_s + part.get("duration", duration_s - start_s)
        if abs(start_s) <= _ROUNDING_S and abs(end_s - duration_s) <= _ROUNDING_S:
            exact.append(part)
        if min(end_s, duration_s) - max(start_s, 0) >= (end_s - start_s) / 2:
            mostly_within.append(part)
    return exact or mostly_within
