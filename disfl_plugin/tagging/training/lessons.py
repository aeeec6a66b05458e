"""What a user teaches the tagger: recordings with labels, corrections or verbatim transcripts."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from torch import Tensor

from disfl_plugin.annotations.export import WITH_IDS
from disfl_plugin.annotations.intervals import names_of, on_channel, read_rows, within
from disfl_plugin.annotations.labels import LABEL_TIERS, with_kinds
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.folders import Neighbours, transcript_in
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, SAMPLE_RATE, WORD, Event
from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.storage.tables import Row
from disfl_plugin.tagging.training.corpus import Labeller
from disfl_plugin.tagging.training.utterance import Utterance

logger = logging.getLogger(__name__)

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
        self.rows: dict[Path, dict[str, list[Row]]] = {}  # of each file, by ID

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
        if len(self.given) == 1 and (self.alone or self.given[0].suffix.lower() in WITH_IDS):
            return self.given[0]
        if item.transcript is not None:
            return None
        if found := self.neighbours.of(audio, _BESIDE):
            return found[0]
        raise DisflError(
            f"{item.audio}: no labels; give --labels, or put {audio.stem}.TextGrid (or .txt, .csv, .lab) beside it"
        )

    def _own_rows(self, item: Item, path: Path) -> list[Row] | None:
        """None if the file has IDs and this recording's is not among them."""
        if path not in self.rows:
            self.rows[path] = defaultdict(list)
            for row in read_rows(path, LABEL_TIERS):
                self.rows[path][row.get("id", "")].append(row)
        by_id = self.rows[path]
        rows = [row for name in ["", *names_of(item.id, item.audio)] for row in by_id.get(name, [])]
        if any(by_id):
            return on_channel(rows, item.clip.channel) or None
        if not self.alone and not path.name.lower().startswith(Path(item.clip.path).stem.lower()):
            raise DisflError(f"{path}: labels for several recordings need an ID column")
        return rows

    def _labelled(self, item: Item, path: Path) -> Lesson | None:
        if (rows := self._own_rows(item, path)) is None:
            logger.warning("%s: left out, since no row of %s has the ID %s", item.audio, path, item.id)
            return None
        waveform = read_audio(item.clip)
        labels = [
            Event(*interval) for interval in within(with_kinds(rows, self.inventory), len(waveform) / SAMPLE_RATE)
        ]
        return Lesson(waveform, labels, not self.partial and path.suffix.lower() != ".json", item.speaker)

    def _aligned(self, item: Item, transcript: str) -> Lesson | None:
        waveform = read_audio(item.clip)
        if not (tokens := self.labeller(waveform, transcript)):
            logger.warning("%s: left out, since its transcript could not be aligned as English", item.audio)
            return None
        utterance = Utterance(item.id, item.speaker, None, False, tokens)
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
