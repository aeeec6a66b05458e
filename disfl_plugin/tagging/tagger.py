"""The tagger: audio in, FP and ELO events out."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import cast

import torch
from torch import Tensor

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.audio.prefetch import read_ahead, short_clips
from disfl_plugin.audio.reading import Audio, Progress, read_audio, read_blocks
from disfl_plugin.encoders.precision import dtype_of
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import FP, SAMPLE_RATE, Event
from disfl_plugin.functional.framing import at_least
from disfl_plugin.storage.cache import weights_id
from disfl_plugin.storage.model_file import open_model, save_model, under_prefix, with_prefix
from disfl_plugin.tagging.candidates import Proposer, find_candidates
from disfl_plugin.tagging.decision import NEITHER, Decision
from disfl_plugin.tagging.evidence import EncoderEvidence
from disfl_plugin.tagging.frames import Frames
from disfl_plugin.tagging.lite import LiteEvidence
from disfl_plugin.tagging.migration import migrate
from disfl_plugin.tagging.source import Source
from disfl_plugin.tagging.steady_voice import SteadyVoice
from disfl_plugin.tagging.streaming import TagStream

_SHIPPED = Path(__file__).parent / "models"


class Tagger:
    """`disfl tag`. Make one with `Tagger.load`."""

    def __init__(self, source: Source, decision: Decision) -> None:
        self.source, self.decision = source.requires_grad_(False).eval(), decision

    @classmethod
    def load(
        cls,
        model: str | Path = "default",
        encoder: str | Path | Sequence[str | Path] | None = None,
        device: str = "cpu",
        precision: str = "auto",
    ) -> "Tagger":
        """Load a shipped tagger, or one that was trained or fitted.

        Args:
            model: ``default``, ``large``, ``lite``, ``thesis`` or a model folder.
            encoder: A folder with a copy of the model's encoder, which is then not fetched. ``large`` has two
                encoders, and takes a list.
            device: Where to compute, such as ``cpu`` or ``cuda:0``.
            precision: The encoders' number format: ``fp32``, ``bf16``, or ``auto`` for bf16 on a processor that has it.

        Example:
            >>> Tagger.load("lite").tag(torch.zeros(16000)).events
            []
        """
        dtype = dtype_of(precision, device)
        folders = [encoder] if isinstance(encoder, str | Path) else encoder or []
        shipped = sorted(folder.name for folder in _SHIPPED.iterdir() if folder.is_dir())
        if model not in shipped and not Path(model).exists():
            raise DisflError(f"{model}: no such model; use {', '.join(shipped)} or a model folder")
        with open_model(_SHIPPED / model if model in shipped else model, "tagger") as (settings, tensors):
            migrate(settings, tensors)
            evidence, weights = settings["evidence"], under_prefix("evidence", tensors)
            decision = Decision.restore(settings["decision"], under_prefix("decision", tensors))
            if evidence["type"] == "encoder":
                source: Source = EncoderEvidence.restore(evidence, weights, folders, dtype)
            else:
                source = {"lite": LiteEvidence.restore, "steady_voice": SteadyVoice.restore}[evidence["type"]](
                    evidence, weights
                )
        return cls(source, decision).to(device)

    def save(self, folder: str | Path) -> None:
        (evidence, weights), (decision, points) = self.source.stored(), self.decision.stored()
        settings = {"evidence": evidence, "decision": decision}
        save_model(folder, "tagger", settings, with_prefix("evidence", weights) | with_prefix("decision", points))

    @cached_property
    def model_id(self) -> str:
        """Differs between any two taggers whose results may, precision included."""
        settings, arrays = self.decision.stored()
        decision = repr((settings, [array.tolist() for array in arrays.values()]))
        return hashlib.sha256((weights_id(self.source) + decision).encode()).hexdigest()

    def with_near_misses(self, chance: float) -> "Tagger":
        """For review: also give the rejected candidates with this chance of being an FP, labelled ``neither``."""
        return Tagger(self.source, replace(self.decision, thresholds={**self.decision.thresholds, NEITHER: chance}))

    def to(self, device: str | torch.device) -> "Tagger":
        self.source.to(device)
        return self

    def tag(
        self,
        audio: Audio,
        sample_rate: int = SAMPLE_RATE,
        progress: Progress | None = None,
        on_frames: Callable[[Frames], None] | None = None,
    ) -> Annotation:
        """Find the filled pauses and elongations in a recording of any length.

        Args:
            audio: A file, a `Clip`, or a waveform of the shape ``(time,)`` or ``(channels, time)``.
            sample_rate: The waveform's, in Hz. A file states its own.
            progress: Called with the seconds of audio that have just been read.
            on_frames: Called with each block of frame evidence, in order.

        Returns:
            The duration and the events, in seconds of ``audio``.
        """
        samples = 0

        def counted() -> Iterator[Tensor]:
            nonlocal samples
            blocks = read_blocks(audio, sample_rate)
            for block in blocks if hasattr(audio, "shape") else read_ahead(blocks, 8):
                samples += len(block)
                if progress:
                    progress(len(block) / SAMPLE_RATE)
                yield block

        def observed() -> Iterator[Frames]:
            for frames in self.source.frames(counted()):
                if on_frames:
                    on_frames(frames)
                yield frames

        events = []
        with self.source.inference():
            candidates = find_candidates(observed(), self.decision.features)
            while batch := list(islice(candidates, 256)):
                events += self.decision.events(batch)
        return _tags(samples, events)

    def tag_all(self, audios: Iterable[Audio], progress: Progress | None = None) -> Iterator[Annotation | AudioError]:
        """`tag` for each, in order and faster: short clips are decoded ahead and batched by length.

        A file that cannot be read gives its error in place of its tags.
        """
        for group in read_ahead(short_clips(audios, self.source.window), 1):
            tagged = iter(self._tag_windows([clip for _, clip in group if clip is not None]))
            for audio, clip in group:
                try:
                    result = self.tag(audio, progress=progress) if clip is None else next(tagged)
                except AudioError as error:
                    yield error
                    continue
                if progress and clip is not None:
                    progress(result.duration)
                yield result

    def tag_batch(self, waveforms: Sequence[Tensor], sample_rate: int = SAMPLE_RATE) -> list[Annotation]:
        """`tag` for each of these waveforms, with the short ones batched by length."""
        return cast(list[Annotation], list(self.tag_all([read_audio(waveform, sample_rate) for waveform in waveforms])))

    def _tag_windows(self, waveforms: Sequence[Tensor]) -> list[Annotation]:
        with self.source.inference():
            found = [list(find_candidates([own], self.decision.features)) for own in self.source.clip_frames(waveforms)]
        verdicts = iter(self.decision.verdicts([candidate for own in found for candidate in own]))
        return [_tags(len(clip), islice(verdicts, len(own))) for clip, own in zip(waveforms, found, strict=True)]

    def stream(self, sample_rate: int = SAMPLE_RATE) -> TagStream:
        """For live audio: ``feed`` it chunks of any size, and ``finish`` at the end."""
        if not isinstance(self.source, LiteEvidence):
            raise DisflError(
                "only the lite model, or one trained like it, can tag a stream: the others hear the future"
            )
        return TagStream(self.source, self.decision, sample_rate)

    def is_filler(self, segment: Audio, sample_rate: int = SAMPLE_RATE) -> bool:
        """The thesis's task: is this cut segment, as a whole, an FP and not a word?"""
        with self.source.inference():
            frames = Frames.join(list(self.source.frames([at_least(read_audio(segment, sample_rate), 1)])))
            whole = Proposer(frames).measure(0, len(frames), self.decision.features)
            return any(event.label == FP for event in self.decision.events([whole]))


def _tags(samples: int, events: Iterable[Event | None]) -> Annotation:
    duration = samples / SAMPLE_RATE
    return Annotation(
        duration=duration, events=[replace(event, end=min(event.end, duration)) for event in events if event]
    )


def as_tagger(tagger: Tagger | str | Path, device: str = "cpu") -> Tagger:
    return tagger if isinstance(tagger, Tagger) else Tagger.load(tagger, device=device)
