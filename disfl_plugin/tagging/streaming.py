"""Tagging live audio, with the results that the whole recording would get."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.audio.reading import Converter, array_blocks
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, SAMPLE_RATE, Event, to_samples
from disfl_plugin.functional.grid import FRAME_RATE, FRAME_SAMPLES, framed, frames_in
from disfl_plugin.tagging.candidates import LONGEST, PAUSE_FRAMES, REACH, Proposer
from disfl_plugin.tagging.decision import Decision
from disfl_plugin.tagging.frames import Frames
from disfl_plugin.tagging.lite import LiteEvidence

_SETTLE = PAUSE_FRAMES  # frames after a stretch that bear on it: they end it, and tell whether a word follows
_STRIDE = 3  # frames to wait for: the work is much the same for one as for several


class TagStream:
    """Make one with `Tagger.stream`. Times count from the first sample that it was fed."""

    def __init__(self, source: LiteEvidence, decision: Decision, sample_rate: int) -> None:
        self._source, self._decision, self._converter = source, decision, Converter(sample_rate)
        self._samples = torch.zeros(0)
        self._frames = Frames.silent()
        self._heard = 0  # samples
        self._known = 0  # frames whose evidence is final
        self._decided = 0  # frames before which no further event starts
        self._safe, self._filler_end_s = 0, 0.0
        self._finished = False

    @property
    def duration(self) -> float:
        return self._heard / SAMPLE_RATE

    @property
    def decided_s(self) -> float:
        """Before this time, every event has been given, and no later ELO's word can reach back into an FP."""
        return self._safe / FRAME_RATE

    def with_word(self, event: Event) -> Event:
        """An ELO is given before its word may have ended. This is it with the word as far as it is known now."""
        if not event.word_span or (end := to_samples(event.end, FRAME_RATE) - self._known + len(self._frames)) < 0:
            return event
        proposer = Proposer(self._frames, self._known - len(self._frames))
        return replace(event, word_span=(event.word_span[0], (proposer.offset + proposer.word_end(end)) / FRAME_RATE))

    def feed(self, chunk: Tensor | np.ndarray) -> list[Event]:
        """The events that ``chunk``, ``(time,)`` or ``(channels, time)``, makes final."""
        if self._finished:
            raise DisflError("this stream is finished; start another with Tagger.stream")
        blocks = array_blocks(chunk, self._converter.sample_rate)
        return [event for block, _ in blocks for event in self._advance(self._converter.add(block))]

    def finish(self) -> list[Event]:
        """The last events, once the audio has ended."""
        if self._finished:
            return []
        self._finished = True
        return [replace(event, end=min(event.end, self.duration)) for event in self._advance(self._converter.finish())]

    def _advance(self, samples: Tensor) -> list[Event]:
        self._samples, self._heard = torch.cat([self._samples, samples]), self._heard + len(samples)
        known = frames_in(self._heard) if self._finished else (self._heard - self._source.ahead) // FRAME_SAMPLES
        if known < self._known + (1 if self._finished else _STRIDE):
            return []
        with self._source.inference():
            first = (self._heard - len(self._samples)) // FRAME_SAMPLES
            logits = self._source.from_frame(self._samples, self._known - first)
            samples = framed(self._samples[(self._known - first) * FRAME_SAMPLES :])
            fresh = Frames(samples, logits.cpu())[: known - self._known]
            self._frames = Frames.join([self._frames[-REACH:], fresh])
            self._known = known
            self._samples = self._samples[max(0, (known - first) * FRAME_SAMPLES - self._source.context) :]
            return self._decide()

    def _decide(self) -> list[Event]:
        offset = self._known - len(self._frames)
        proposer = Proposer(self._frames, offset)
        settled = len(self._frames) - (0 if self._finished else _SETTLE)
        candidates = [
            proposer.measure(start, end, self._decision.features)
            for start, end in proposer.proposals()
            if offset + start >= self._decided and end <= settled
        ]
        # A stretch that has outgrown any candidate holds nothing back, and must not be taken up in its middle.
        open_starts = [start for start, end in proposer.stretches() if end > settled and settled - start <= LONGEST]
        self._decided = max(self._decided, offset + min([settled, *open_starts]))
        events = self._decision.events(candidates)
        self._filler_end_s = max([self._filler_end_s, *(event.end for event in events if event.label == FP)])
        word_start = offset + proposer.word_start(self._decided - offset) - 1  # a frame more, for a fade
        self._safe = max(self._safe, word_start if word_start / FRAME_RATE < self._filler_end_s else self._decided)
        return events
