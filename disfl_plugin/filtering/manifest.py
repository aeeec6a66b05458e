"""A SpeechBrain manifest of the utterances that aligned recordings were cut into."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.audio.reading import Clip, as_clip, native_rate
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import to_samples
from disfl_plugin.filtering.utterances import Utterance
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.storage.tables import csv_text

logger = logging.getLogger(__name__)

_COLUMNS = ("ID", "duration", "wav", "start", "stop", "spk_id", "wrd")
_CHANNEL = "channel_index"


class UtteranceManifest:
    """Gathers utterances, and writes them as CSV or JSON. No audio is copied: each row names samples of its file.

    Args:
        path: It ends in ``.csv`` or ``.json``. It is claimed at once, before any work.
        outputs: Those of the run.
    """

    def __init__(self, path: str | Path, outputs: Outputs) -> None:
        if Path(path).suffix.lower() not in (".csv", ".json"):
            raise DisflError(f"{path}: the name of a manifest of utterances ends in .csv or .json")
        outputs.claim(path)
        self.path = path
        self.outputs = outputs
        self.rows: list[dict[str, Any]] = []

    def add(self, name: str, clip: Clip, utterances: Sequence[Utterance], speaker: str = "") -> None:
        """Add one recording's utterances. ``speaker`` is the ID of whoever speaks those that name nobody."""
        rate = native_rate(clip.path)
        if rate is None:
            raise AudioError(f"{clip.path}: it cannot be read as audio")
        for number, utterance in enumerate(utterances, 1):
            row = {
                "ID": f"{name}-{number:04d}",
                "duration": round(utterance.end - utterance.start, 3),
                "wav": str(Path(clip.path).resolve()),
                "start": to_samples(clip.start_s + utterance.start, rate),
                "stop": to_samples(clip.start_s + utterance.end, rate),
                # "D" in one interview need not be the "D" of another.
                "spk_id": f"{name}-{utterance.speaker}" if utterance.speaker else speaker or name,
                "wrd": re.sub(r"\$(?=\S)", "$ ", utterance.text),  # SpeechBrain would take "$25" for a variable
            }
            self.rows.append(row if clip.channel is None else row | {_CHANNEL: clip.channel})

    def write(self) -> None:
        if not self.rows:
            logger.warning("%s: it has no utterances, since no passage of the text fits its audio", self.path)
        if Path(self.path).suffix.lower() == ".json":
            text = json.dumps({row["ID"]: _json_entry(row) for row in self.rows}, indent=1, ensure_ascii=False) + "\n"
        else:
            has_channels = any(_CHANNEL in row for row in self.rows)
            text = csv_text(self.rows, [*_COLUMNS, _CHANNEL] if has_channels else _COLUMNS)
        self.outputs.write_text(self.path, text)


def _json_entry(row: dict[str, Any]) -> dict[str, Any]:
    entry = {name: value for name, value in row.items() if name not in ("ID", "start", "stop")}
    return entry | {"wav": {"file": row["wav"], "start": row["start"], "stop": row["stop"]}}


def write_utterances(
    path: str | Path, recordings: Iterable[tuple[str | Path | Clip, Sequence[Utterance]]], overwrite: bool = False
) -> None:
    """`disfl align --utterances`.

    Args:
        path: The manifest, which ends in ``.csv`` or ``.json``.
        recordings: Each audio file, with the ``utterances`` that `Aligner.align` gave for it.
        overwrite: Replace a file that this call did not write, or that was changed since.

    Example:
        ``write_utterances("talk.csv", [("talk.flac", Aligner().align("talk.flac", text).utterances)])``
    """
    clips = [(as_clip(audio), utterances) for audio, utterances in recordings]
    names = [Path(clip.path).stem for clip, _ in clips]
    if len(set(names)) < len(names):
        raise DisflError(f"{path}: two recordings have the same name, so their utterances would share IDs")
    with Outputs("align", [clip.path for clip, _ in clips], overwrite) as outputs:
        manifest = UtteranceManifest(path, outputs)
        for name, (clip, utterances) in zip(names, clips, strict=True):
            manifest.add(name, clip, utterances)
        manifest.write()
