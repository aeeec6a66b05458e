"""The filter in a SpeechBrain data pipeline."""

import math
from pathlib import Path
from typing import Any

import torch
from speechbrain.utils.data_pipeline import DynamicItem
from torch import Tensor

from disfl_plugin.annotations.results import StoredResults
from disfl_plugin.audio.channels import channel_index
from disfl_plugin.audio.reading import audio_of_entry, read_audio
from disfl_plugin.corpus.rows import manifest_item
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Span, to_samples
from disfl_plugin.filtering.filter import Mode, check_mode, filter_audio, removable_spans
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.rewrite import to_pseudo_words
from disfl_plugin.lexicon.text import filler_sounds, without_fillers
from disfl_plugin.storage.tables import Row
from disfl_plugin.tagging.tagger import Tagger, as_tagger
from disfl_plugin.transforms import SpeechFrames

_PLACE_TOLERANCE = 0.15
_SAME_LENGTH_S = 0.05


class FilterItem(DynamicItem):
    """A dynamic item from ``wav`` and ``wrd`` to 16 kHz ``sig`` and the ``words`` that match it.

    ``cut`` and ``mute`` edit an utterance only if the tagger finds the fillers that its transcript has,
    in about their places; otherwise both stay verbatim. Set ``verbatim=False`` for transcripts that omit fillers.
    ``tag`` keeps the audio and spells the transcript's fillers and noise marks as pseudo-words.
    For a manifest of segments, add ``start`` and ``stop`` (samples) or ``end`` (seconds) to ``takes``.
    With ``events``, the folder or file that `disfl tag` wrote, no tagger is loaded: each ``id`` is looked up there.
    """

    def __init__(
        self,
        mode: Mode = "cut",
        takes: tuple[str, ...] = ("wav", "wrd"),
        provides: tuple[str, str] = ("sig", "words"),
        tagger: Tagger | str | Path = "default",
        language: str = "en",
        verbatim: bool = True,
        events: str | Path | None = None,
        channel: int | str | None = None,
    ) -> None:
        check_mode(mode, ("none", "tag", "cut", "mute"))
        if len(takes) not in (2, 4):
            raise DisflError("takes names the audio and the transcript, and for segments their start and stop (or end)")
        if events:
            super().__init__(["id", *takes], self._filter, list(provides))
        else:
            super().__init__(list(takes), self._filter_unnamed, list(provides))
        self.mode, self.verbatim, self.inventory = mode, verbatim, load_inventory(language)
        self.events, self.channel = events, None if channel is None else channel_index(channel)
        self.results = StoredResults(events) if events else None
        self.tagger = as_tagger(tagger) if mode in ("cut", "mute") and not events else None

    def _filter_unnamed(self, *values: Any) -> tuple[Tensor, str]:
        return self._filter("", *values)

    def _filter(self, name: str, wav: Any, transcript: str, start: Any = None, stop: Any = None) -> tuple[Tensor, str]:
        if stop is not None:
            cells = {"wav": wav, "start": start, "end" if self.takes[-1] == "end" else "stop": stop}
            wav = manifest_item(Row.of_json(cells, name or str(wav)), Path()).clip
        result = self.results.of(name, self.channel) if self.results else None
        signal = read_audio(
            audio_of_entry(wav, self.channel if result is None or result.channel is None else result.channel)
        )
        if result and _SAME_LENGTH_S < abs(result.duration - (duration := len(signal) / SAMPLE_RATE)) < math.inf:
            raise DisflError(
                f"{self.events}: {name} had {result.duration:.2f} s when it was tagged, and has {duration:.2f} s here. "
                'Tag it again or, if it is a segment, add "start" and "stop" (samples) or "end" (seconds) to takes'
            )
        if self.mode == "tag":
            return signal, to_pseudo_words(transcript, self.inventory)
        tokens = transcript.split()
        written = filler_sounds(tokens, self.inventory)
        if self.mode == "none" or (self.verbatim and not any(written)):
            return signal, transcript
        tags = self.tagger.tag(signal) if self.tagger else result
        spans = removable_spans(tags.events if tags else [])
        if any(written) and not (spans and _same_places(tokens, written, spans, signal)):
            return signal, transcript
        return filter_audio(signal, spans, self.mode)[0], without_fillers(transcript, self.inventory)


def _same_places(tokens: list[str], written: list[str | None], spans: list[Span], signal: Tensor) -> bool:
    """Whether each filler heard comes as far into the speech as a written one comes into the letters."""
    letters = torch.tensor([0 if sound else len(token) for token, sound in zip(tokens, written, strict=True)])
    in_text = (letters.cumsum(0) / letters.sum().clamp(min=1))[letters == 0]
    detector = SpeechFrames(cue="centroid")
    speech, rate = detector(signal), SAMPLE_RATE / detector.hop_length
    for start, end in spans:
        speech[to_samples(start, rate) : to_samples(end, rate)] = 0
    in_audio = torch.stack([speech[: to_samples(start, rate)].sum() for start, _ in spans]) / speech.sum().clamp(min=10)
    return len(in_text) == len(in_audio) and bool(((in_text - in_audio).abs() <= _PLACE_TOLERANCE).all())
