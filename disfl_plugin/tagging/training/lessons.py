"""What a user teaches the tagger: recordings with labels, corrections or verbatim transcripts."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from torch import Tensor

from disfl_plugin.annotations.formats.registry import FORMATS
from disfl_plugin.annotations.labels import as_reference
from disfl_plugin.annotations.picking import LabelSet, fitted
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.folders import Neighbours, transcript_in
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, SAMPLE_RATE, WORD, Event
from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.tagging.training.corpus import Labeller
from disfl_plugin.tagging.training.utterance import Utterance

logger = logging.getLogger(__name__)

_NO_ID = "(no ID)"
_BESIDE = (".corrections.json", ".textgrid", ".txt", ".csv", ".lab", ".ctm", ".rttm", ".srt", ".vtt")


@dataclass(frozen=True)
class Lesson:
    """If it is ``complete``, every filler is labelled. If not, only the labelled spans are known."""

    waveform: Tensor
    labels: list[Event]
    complete: bool
    speaker: str


class _Reader:
    """``alone`` says that there is one recording, whose labels then need not be named after it."""

    def __init__(self, given: Sequence[Path], alone: bool, inventory: Inventory, partial: bool, cache: str) -> None:
        self.given, self.alone, self.inventory, self.partial, self.cache = given, alone, inventory, partial, cache
        self.neighbours = Neighbours()
        self.used: set[Path | None] = set()
        self.label_sets: dict[Path, LabelSet] = {}

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.cache)

    def lesson(self, item: Item) -> Lesson | None:
        path = self._file_for(item)
        self.used.add(path)
        transcript = transcript_in(path) if path else item.transcript or ""
        if path and transcript is None:
            return self._labelled(item, path)
        return self._aligned(item, transcript or "")

    def _file_for(self, item: Item) -> Path | None:
        audio = Path(item.clip.path)
        if named := [path for path in self.given if path.name.lower().startswith(f"{audio.stem.lower()}.")]:
            return named[0]
        if len(self.given) == 1:
            label_format = FORMATS.get(self.given[0].suffix.lower())
            if self.alone or (label_format and label_format.has_ids):
                return self.given[0]
        if item.transcript is not None:
            return None
        if found := self.neighbours.of(audio, _BESIDE):
            return found[0]
        raise DisflError(
            f"{item.audio}: no labels; give --labels, or put {audio.stem}.TextGrid (or .txt, .csv, .lab) beside it"
        )

    def _label_set(self, item: Item, path: Path) -> LabelSet:
        """Labels without IDs are the recording's if it is alone, or if their file is named after it."""
        if path not in self.label_sets:
            audio = Path(item.clip.path)
            is_named_after = path.name.lower().startswith(f"{audio.stem.lower()}.")
            labels = LabelSet.read(path, default_name=audio.name if self.alone or is_named_after else _NO_ID)
            if _NO_ID in labels.by_name:
                raise DisflError(f"{path}: labels for several recordings need an ID column")
            self.label_sets[path] = labels
        return self.label_sets[path]

    def _labelled(self, item: Item, path: Path) -> Lesson | None:
        own = self._label_set(item, path).pick(blank_annotation(item))
        if own is None:
            logger.warning("%s: left out, since no row of %s has the ID %s and its channel", item.audio, path, item.id)
            return None
        waveform = read_audio(item.clip)
        labels = fitted(as_reference(own, self.inventory), len(waveform) / SAMPLE_RATE, path).events
        return Lesson(waveform, labels, not self.partial and path.suffix.lower() != ".json", item.speaker)

    def _aligned(self, item: Item, transcript: str) -> Lesson | None:
        waveform = read_audio(item.clip)
        if not (tokens := self.labeller(waveform, transcript)):
            logger.warning("%s: left out, since its transcript could not be aligned as English", item.audio)
            return None
        utterance = Utterance(item.id, item.speaker, None, tokens)
        words = [Event(start, end, WORD) for token, start, end in utterance.timed_tokens() if token.is_word]
        fillers = [event for event in utterance.events() if event.label == FP]
        return Lesson(waveform, words + fillers, not self.partial, item.speaker)


def read_lessons(
    items: Sequence[Item], files: Sequence[str | Path], inventory: Inventory, partial: bool
) -> list[Lesson]:
    with tempfile.TemporaryDirectory() as cache:
        reader = _Reader(list(map(Path, files)), len(items) == 1, inventory, partial, cache)
        lessons = list(filter(None, map(reader.lesson, items)))
    if unused := [file for file in files if Path(file) not in reader.used]:
        raise DisflError(f"{unused[0]}: its name matches no recording's")
    return lessons
