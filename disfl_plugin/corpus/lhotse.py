"""Lhotse's cut manifests. Lhotse itself is not needed, and would run the commands that one may name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from disfl_plugin.corpus.kaldi import located
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.tables import Row

_KEEPS_TIMES = ("Resample", "Volume")


def cut_rows(cuts: Iterator[tuple[Any, str]], folder: Path) -> list[Row]:
    """``cuts`` come with their places."""
    rows = []
    for cut, place in cuts:
        try:
            rows.append(Row.of_json(_cells(cut, place, folder), place))
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
            raise DisflError(
                f"{place}: not a Lhotse cut with a recording; give the cuts, not the supervisions"
            ) from error
    return rows


def _cells(cut: dict[str, Any], place: str, folder: Path) -> dict[str, Any]:
    if cut.get("type") in ("MixedCut", "PaddingCut"):
        raise DisflError(f"{place}: a {cut['type']} has no one file; save its audio first (CutSet.save_audios)")
    recording, channels = cut["recording"], cut["channel"] if isinstance(cut["channel"], list) else [cut["channel"]]
    sources = [source for source in recording["sources"] if set(channels) <= set(source["channels"])]
    changes = [step["name"] for step in recording.get("transforms") or [] if step["name"] not in _KEEPS_TIMES]
    if changes or not sources or sources[0]["type"] != "file":
        cause = changes[0] if changes else f"a {sources[0]['type']} source" if sources else "several files"
        raise DisflError(f"{place}: its audio comes through {cause}; save it first (CutSet.save_audios)")
    supervisions, own = sorted(cut.get("supervisions", []), key=lambda part: part["start"]), sources[0]["channels"]
    texts = [part["text"] for part in supervisions if part.get("text") is not None]
    return {
        "id": cut["id"],
        "wav": located(sources[0]["source"], folder),
        "start": cut["start"],
        "end": round(cut["start"] + cut["duration"], 6),
        "channel_index": own.index(channels[0]) if len(channels) == 1 < len(own) else None,
        "wrd": " ".join(texts) if texts else None,
        "spk_id": next((part["speaker"] for part in supervisions if part.get("speaker")), None),
    }
