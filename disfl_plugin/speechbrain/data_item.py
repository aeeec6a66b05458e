"""The filter in a SpeechBrain data pipeline."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from speechbrain.utils.data_pipeline import DynamicItem
from torch import Tensor

from disfl_plugin.audio.channels import channel_index
from disfl_plugin.audio.clip import Clip
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.rows import AUDIO_COLUMNS, manifest_item
from disfl_plugin.corpus.speechbrain import json_rows
from disfl_plugin.corpus.times import edge_columns
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.filtering.filter import Mode, check_mode, filter_audio
from disfl_plugin.filtering.matching import FillerMatcher, Matches, written_positions
from disfl_plugin.lexicon.rewrite import to_pseudo_words
from disfl_plugin.speechbrain.pipeline import check_not_hidden, check_used_together, columns_of, find_caller
from disfl_plugin.speechbrain.stored_tags import StoredTags
from disfl_plugin.storage.tables import Row
from disfl_plugin.tagging.tagger import Tagger, as_tagger

logger = logging.getLogger(__name__)

_CHANNEL_COLUMNS = ("channel", "channel_index")


class FilterItem(DynamicItem):
    """A dynamic item from a manifest's audio and transcript to a 16 kHz signal and the words that match it.

    It reads the segment and the channel that the row names, as `disfl tag` does, whether or not ``takes`` lists them.
    If you call it yourself, outside a pipeline, it knows only the values of ``takes``.

    Args:
        mode: ``cut`` and ``mute`` take each written filler that the tagger finds out of the audio and the text, and
            leave the others in both. ``tag`` keeps the audio, and spells fillers and noise marks as pseudo-words.
            ``none`` changes nothing.
        takes: The keys of the audio and of the transcript. ``channel`` and a segment's two times may follow the first.
        provides: The keys of the signal and of the new transcript. Neither may be a column of the manifest.
        tagger: A `Tagger`, or the name or folder of one. It is not loaded if there are ``events``.
        language: Which written words are fillers: a code such as ``en``, or a language file.
        verbatim: False for transcripts that omit fillers: those that are only heard then leave the audio too.
        events: The folders or files that `disfl tag` wrote, or one of them. Each ``id`` is looked up there.
        channel: For the rows that name none: ``A``, ``B`` or a number from 0.
        aligner: The CTC model that matches the fillers, unless ``disfl tag --match-fillers`` has done so.

    Example:
        ``dataset.add_dynamic_item(FilterItem("cut", events=["tags/train", "tags/dev"]))``
    """

    def __init__(
        self,
        mode: Mode = "cut",
        takes: Sequence[str] = ("wav", "wrd"),
        provides: Sequence[str] = ("sig", "words"),
        tagger: Tagger | str | Path = "default",
        language: str = "en",
        verbatim: bool = True,
        events: str | Path | Sequence[str | Path] | None = None,
        channel: int | str | None = None,
        aligner: Any = DEFAULT_ASR,
    ) -> None:
        check_mode(mode, ("none", "tag", "cut", "mute"))
        if isinstance(provides, str) or len(provides) != 2:
            raise DisflError('provides names the signal and the transcript, as in ("sig", "filtered_words")')
        self._transcript_key, self._column_of = _roles(takes)
        self._audio_key = takes[0]
        super().__init__(["id", *takes] if events else list(takes), None, list(provides))
        self.mode = mode
        self.verbatim = verbatim
        self.channel = None if channel is None else channel_index(channel)
        self.matcher = FillerMatcher(aligner, language)
        self.stored = StoredTags([events] if isinstance(events, str | Path) else events) if events else None
        self.tagger = as_tagger(tagger) if self._edits_audio and not events else None

    @property
    def _edits_audio(self) -> bool:
        return self.mode in ("cut", "mute")

    def provided_in_order(self) -> list[list[str]]:
        """A pipeline calls this when it is given the item."""
        caller = find_caller(self)
        if caller and self.mode != "none":
            check_not_hidden(self, columns_of(caller.pipeline))
        return [self.provides]

    def __call__(self, *values: Any) -> tuple[Tensor, str]:
        """The signal and the transcript, for one value of each key in ``takes``."""
        row = self._checked_row()
        taken = dict(zip(self.takes, values, strict=True))
        name = str(taken.get("id") or row.get("id") or "")
        transcript = taken[self._transcript_key]
        wav = taken[self._audio_key]
        clip = None if isinstance(wav, Tensor | np.ndarray) else self._clip(name, wav, {**row, **taken})
        signal = read_audio(clip or wav)
        if self.mode == "none":
            return signal, transcript
        if self.mode == "tag":
            return signal, to_pseudo_words(transcript, self.matcher.inventory)
        matches = self._matches(name, clip, signal, transcript)
        spans = matches.spans if self.verbatim else matches.spans + matches.unwritten
        if not spans:
            return signal, transcript
        return filter_audio(signal, spans, self.mode)[0], matches.text

    def _checked_row(self) -> Mapping[str, Any]:
        """The row that a pipeline is working on. A call from outside any pipeline has only its arguments."""
        caller = find_caller(self)
        if caller is None:
            return {}
        if caller.row is None:
            raise DisflError("FilterItem cannot see the manifest's row in this version of SpeechBrain; install 1.1")
        if self.mode != "none":
            check_not_hidden(caller.item, caller.row)
        if self._edits_audio and self.verbatim and caller.item is self:
            check_used_together(self, caller.pipeline, self._audio_key, self._transcript_key)
        return caller.row

    def _clip(self, name: str, wav: Any, row: Mapping[str, Any]) -> Clip:
        """The file, times and channel that the row names."""
        cells = {
            self._column_of.get(key, key): value
            for key, value in row.items()
            if key not in AUDIO_COLUMNS and not isinstance(value, Tensor | np.ndarray)
        }
        cells["wav"] = dict(wav) if isinstance(wav, Mapping) else os.fspath(wav)
        (entry,) = json_rows({name or str(wav): cells}, Path("the manifest"))
        channel = self.stored.channel_of(name) if self.stored and self.channel is None else self.channel
        return manifest_item(entry, Path(), channel).clip

    def _matches(self, name: str, clip: Clip | None, signal: Tensor, transcript: str) -> Matches:
        stored = self.stored.find(name, clip, len(signal) / SAMPLE_RATE) if self.stored else None
        has_fillers = bool(written_positions(transcript, self.matcher.inventory))
        if self.verbatim and not has_fillers:
            return Matches(transcript, {}, [])
        if stored and stored.matches and stored.matches.is_for(transcript, self.matcher.inventory):
            return stored.matches
        if stored and has_fillers:
            _advise_matching_once()
        tags = stored.tags if stored else self.tagger and self.tagger.tag(signal)
        return self.matcher.match(signal, transcript, tags.events if tags else [])


@cache
def _advise_matching_once() -> None:
    logger.warning("FilterItem aligns transcripts in every epoch. To do it once, run disfl tag with --match-fillers")


def _roles(takes: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The transcript's key, and the standard names of a segment's times where they have others."""
    keys = [key for key in takes[1:] if key not in _CHANNEL_COLUMNS]
    times = edge_columns(Row(dict.fromkeys(keys, ""), "takes"))
    if len(keys) == 1:
        return keys[0], {}
    if len(keys) == 3 and len(times) == 2:
        return next(key for key in keys if key.lower() not in times), {}
    if len(keys) == 3:
        return keys[0], {keys[1]: "start", keys[2]: "end" if keys[2] == "end" else "stop"}
    raise DisflError(
        'takes names the audio and the transcript, and may add "channel" and a segment\'s "start" and "stop" (or "end")'
    )
