"""The filter ahead of SpeechBrain's ``StreamingASR``."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from disfl_plugin.audio.reading import Audio, read_blocks
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, SAMPLE_RATE, Event, to_samples
from disfl_plugin.filtering.filter import removable_spans
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.padding import zero_padding
from disfl_plugin.functional.splicing import mute
from disfl_plugin.recognisers.pretrained import sample_rate_of
from disfl_plugin.recognisers.streaming import with_working_tokenizer
from disfl_plugin.tagging.tagger import Tagger, as_tagger

_RECENT_S = 1.0  # the word of an ELO ends sooner than this after it


class LiveMute:
    """Holds audio back until the tagger has decided on it, and gives it out with its FPs silenced."""

    def __init__(self, tagger: Tagger, sample_rate: int) -> None:
        self.events: list[Event] = []
        self._stream, self._sample_rate = tagger.stream(sample_rate), sample_rate
        self._held, self._offset, self._released = torch.zeros(0), 0, 0

    def feed(self, chunk: Tensor) -> Tensor:
        released = []
        for piece in chunk.float().cpu().split(2 * self._sample_rate):  # the stream remembers only some seconds
            self._held, events = torch.cat([self._held, piece]), self._stream.feed(piece)
            released.append(self._release(events, to_samples(self._stream.decided_s, self._sample_rate)))
        return torch.cat(released)

    def finish(self) -> Tensor:
        return self._release(self._stream.finish(), self._offset + len(self._held))

    def _release(self, fresh: list[Event], until: int) -> Tensor:
        self.events += fresh
        held, offset_s = self._held, self._offset / self._sample_rate
        recent = list(takewhile(lambda event: event.end > offset_s - _RECENT_S, reversed(self.events)))
        if any(event.label == FP and event.end > offset_s for event in recent):
            spans = removable_spans([self._stream.with_word(event).shifted(-offset_s) for event in recent])
            held = mute(held, spans, self._sample_rate)
        ready = held[self._released - self._offset : until - self._offset]
        # Some released audio is kept, or an FP that goes on across the seam would fade there.
        offset = max(0, until - self._sample_rate // 10)
        self._held, self._offset, self._released = self._held[offset - self._offset :], offset, until
        return ready


@dataclass
class FilteredContext:
    """The recogniser's own streaming context, and the audio on its way there."""

    asr_context: Any
    filters: list[LiveMute] = field(default_factory=list)
    waiting: list[Tensor] = field(default_factory=list)

    @property
    def events(self) -> list[list[Event]]:
        """So far, for each item of the batch."""
        return [item.events for item in self.filters]


class FilteredStreamingASR:
    """Stands in for a ``StreamingASR``, which then hears each FP as silence. Call `finish` after the last chunk."""

    def __init__(self, asr: Any, tagger: Tagger | str | Path = "lite") -> None:
        if not hasattr(asr, "transcribe_chunk"):
            raise DisflError("FilteredStreamingASR wraps a loaded StreamingASR; for other recognisers, use FilteredASR")
        self.asr = with_working_tokenizer(asr)
        self.tagger = as_tagger(tagger)
        self.sample_rate = sample_rate_of(asr)
        self.tagger.stream(self.sample_rate)  # a model that cannot is refused now, not at the first chunk

    def make_streaming_context(self, config: Any) -> FilteredContext:
        return FilteredContext(self.asr.make_streaming_context(config))

    def get_chunk_size_frames(self, config: Any) -> int:
        return int(self.asr.get_chunk_size_frames(config))

    def transcribe_chunk(self, context: FilteredContext, chunk: Tensor, chunk_len: Tensor | None = None) -> list[str]:
        """Each item's new text. ``chunk`` is ``[batch, time]``, of any length."""
        if chunk.ndim != 2 or len(context.filters) not in (0, len(chunk)):
            raise ValueError(f"chunk must be [batch, time], with one batch size throughout; it is {list(chunk.shape)}")
        if not context.filters:
            context.filters = [LiveMute(self.tagger, self.sample_rate) for _ in chunk]
            context.waiting = [torch.zeros(0) for _ in chunk]
        items = zero_padding(chunk, chunk_len)
        return self._decode(context, [live.feed(item) for live, item in zip(context.filters, items, strict=True)])

    def finish(self, context: FilteredContext) -> list[str]:
        """The text of the audio that was still held back, and of the silence that flushes the recogniser."""
        size = self.get_chunk_size_frames(context.asr_context.config)
        flush = self.asr.hparams.fea_streaming_extractor.get_recommended_final_chunk_count(size)
        rests = [live.finish() for live in context.filters]
        padded = [
            at_least(rest, len(rest) + -(len(waiting) + len(rest)) % size + flush * size)
            for rest, waiting in zip(rests, context.waiting, strict=True)
        ]
        return self._decode(context, padded)

    def _decode(self, context: FilteredContext, released: list[Tensor]) -> list[str]:
        size = self.get_chunk_size_frames(context.asr_context.config)
        context.waiting = [torch.cat(pair) for pair in zip(context.waiting, released, strict=True)]
        texts = [""] * len(released)
        while min(map(len, context.waiting), default=0) >= size:
            batch = torch.stack([item[:size] for item in context.waiting])
            context.waiting = [item[size:] for item in context.waiting]
            texts = list(map(str.__add__, texts, self.asr.transcribe_chunk(context.asr_context, batch)))
        return texts

    def transcribe_file_streaming(self, path: Audio, config: Any) -> Iterator[str]:
        if self.sample_rate != SAMPLE_RATE:
            raise DisflError(f"files are read at 16 kHz; give this {self.sample_rate} Hz recogniser chunks instead")
        context = self.make_streaming_context(config)
        for block in read_blocks(path):
            yield self.transcribe_chunk(context, block[None])[0]
        yield from self.finish(context)

    def transcribe_file(self, path: Audio, config: Any) -> str:
        return "".join(self.transcribe_file_streaming(path, config))
