"""The filter on batches: as a module, as a mask for CTC decoders, and around a SpeechBrain recogniser."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Event, TimeMap, overlap, to_samples
from disfl_plugin.filtering.filter import Mode, check_mode, filter_audio, removable_spans, resolve_mode
from disfl_plugin.filtering.masking import mask_frames
from disfl_plugin.filtering.transcriber import Transcriber
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.padding import absolute_lengths
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.pretrained import is_ctc, language_of, sample_rate_of, vocabulary_of, with_method
from disfl_plugin.recognisers.recogniser import SHORTEST
from disfl_plugin.recognisers.streaming import is_streaming
from disfl_plugin.tagging.tagger import Tagger, as_tagger


def _unpadded(wavs: Tensor, wav_lens: Tensor | None) -> list[Tensor]:
    lengths = torch.ones(len(wavs)) if wav_lens is None else wav_lens.cpu()  # rounding needs float64, which MPS lacks
    sizes = absolute_lengths(lengths, wavs.shape[1])
    return [wav[:size] for wav, size in zip(wavs, sizes.tolist(), strict=True)]


class _TaggingModule(nn.Module):
    """Keeps the tagger out of the module tree, so that optimisers and checkpoints never see it."""

    def __init__(self, tagger: Tagger | str | Path, sample_rate: int) -> None:
        super().__init__()
        self.tagger = as_tagger(tagger)
        self.sample_rate = sample_rate
        self._source = tagger
        self._device_type = "cpu"
        self.events: list[list[Event]] = []  # for each item of the last batch

    def _tag(self, wavs: Tensor, wav_lens: Tensor | None) -> list[Tensor]:
        if wavs.ndim != 2 or (wav_lens is not None and len(wav_lens) != len(wavs)):
            raise ValueError(
                f"wavs must be [batch, time], with one length for each item; its shape is {list(wavs.shape)}"
            )
        items = _unpadded(wavs, wav_lens)
        if wavs.device.type != self._device_type:
            # A tagger's number format is chosen for the device that it is loaded on.
            self.tagger = as_tagger(self._source, str(wavs.device))
            self._device_type = wavs.device.type
        self.tagger.to(wavs.device)
        self.events = [tags.events for tags in self.tagger.tag_batch(items, self.sample_rate)]
        return items


class FilterModule(_TaggingModule):
    """Takes the filled pauses out of a batch. Afterwards ``events`` and ``time_maps`` describe each item.

    Args:
        mode: ``mute`` keeps the audio's times, ``cut`` shortens it, and ``tag`` changes nothing.
        tagger: A `Tagger`, or the name or folder of one.
        sample_rate: The batch's, in Hz.

    Example:
        ``wavs, wav_lens = FilterModule()(wavs, wav_lens)``
    """

    def __init__(
        self, mode: Mode = "mute", tagger: Tagger | str | Path = "default", sample_rate: int = SAMPLE_RATE
    ) -> None:
        check_mode(mode, ("tag", "cut", "mute"))
        super().__init__(tagger, sample_rate)
        self.mode = mode
        self.time_maps: list[TimeMap] = []

    def forward(self, wavs: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        items = self._tag(wavs, lengths)
        edits = [
            filter_audio(item, removable_spans(events), self.mode, self.sample_rate)
            for item, events in zip(items, self.events, strict=True)
        ]
        self.time_maps = [times for _, times in edits]
        # Cutting can leave too little for a convolutional front end, as when the utterance was only "um".
        shortest = to_samples(SHORTEST / SAMPLE_RATE, self.sample_rate)
        filtered = [at_least(edit, min(len(item), shortest)) for item, (edit, _) in zip(items, edits, strict=True)]
        batch = pad_sequence(filtered, batch_first=True)
        if self.mode != "cut":
            batch = torch.cat([batch, wavs[:, batch.shape[1] :]], 1)
        sizes = torch.tensor([len(item) for item in filtered], device=wavs.device)
        return (
            batch,
            sizes if lengths is not None and not lengths.is_floating_point() else sizes / batch.shape[1],
        )


class MaskCTC(_TaggingModule):
    """``log_probs = mask(log_probs, wavs, wav_lens)``, ahead of ``ctc_greedy_decode`` or a CTC beam searcher.

    ``tokenizer`` is a ``CTCTextEncoder``, a SentencePiece or Hugging Face tokenizer, or the list of units.
    """

    def __init__(
        self,
        tokenizer: Any,
        blank_index: int,
        tagger: Tagger | str | Path = "default",
        sample_rate: int = SAMPLE_RATE,
        language: str | None = None,
    ) -> None:
        super().__init__(tagger, sample_rate)
        self.vocabulary, self.language = Vocabulary.of(tokenizer, blank_index), language

    def forward(self, log_probs: Tensor, wavs: Tensor, lengths: Tensor | None = None) -> Tensor:
        if log_probs.shape[-1] > len(self.vocabulary.tokens) + 2:  # some tokenizers leave the blank out
            raise ValueError(
                f"log_probs has {log_probs.shape[-1]} units and the tokenizer {len(self.vocabulary.tokens)}"
            )
        self._tag(wavs, lengths)
        frame_s = wavs.shape[1] / self.sample_rate / log_probs.shape[1]
        return torch.stack(
            [
                mask_frames(frames, removable_spans(events), self.vocabulary, frame_s, self.language)
                for frames, events in zip(log_probs, self.events, strict=True)
            ]
        )


class FilteredASR:
    """Stands in for an ``EncoderASR``, ``EncoderDecoderASR`` or ``WhisperASR``, and gives text without fillers.

    It deletes the words that `Transcriber` would. ``events`` holds each item's events from the last call.

    Args:
        asr: The loaded recogniser.
        mode: The filter: ``auto``, ``none``, ``tag``, ``mask``, ``cut`` or ``mute``.
        tagger: A `Tagger`, or the name or folder of one.
        language: Which written words are fillers. Without one, "um" and "er" go only where the tagger hears a filler.

    Example:
        ``FilteredASR(asr, language="en").transcribe_file("talk.flac")``
    """

    def __init__(
        self,
        asr: Any,
        mode: Mode = "auto",
        tagger: Tagger | str | Path = "default",
        language: str | None = None,
    ) -> None:
        if is_streaming(asr):
            raise DisflError("for a StreamingASR, use FilteredStreamingASR or Transcriber")
        if not hasattr(asr, "transcribe_batch"):
            raise DisflError(
                "FilteredASR wraps a loaded SpeechBrain recogniser; for a name or a folder, use Transcriber"
            )
        self.asr = asr
        self.mode = resolve_mode(mode, is_ctc(asr))
        self.language = language or language_of(asr)
        self._transcriber = Transcriber(asr, "tag", language=self.language, device=str(asr.device))
        self._stage: _TaggingModule | None = None
        if self.mode == "mask":
            units = vocabulary_of(asr)
            self._stage = MaskCTC(units.tokens, units.blank, tagger, sample_rate_of(asr), self.language)
        elif self.mode != "none":
            self._stage = FilterModule(self.mode, tagger, sample_rate_of(asr))

    def __getattr__(self, name: str) -> Any:
        if name == "asr":  # while being copied or unpickled
            raise AttributeError(name)
        return getattr(self.asr, name)

    @property
    def events(self) -> list[list[Event]]:
        return self._stage.events if self._stage else []

    def encode_batch(self, wavs: Tensor, wav_lens: Tensor) -> Any:
        if isinstance(self._stage, MaskCTC):
            return self._stage(self.asr.encode_batch(wavs, wav_lens), wavs, wav_lens)
        return self.asr.encode_batch(*self._heard(wavs, wav_lens))

    def transcribe_batch(self, wavs: Tensor, wav_lens: Tensor) -> tuple[list[Any], Any]:
        if isinstance(self._stage, MaskCTC):
            texts, tokens = with_method(self.asr, "encode_batch", self.encode_batch).transcribe_batch(wavs, wav_lens)
        else:
            texts, tokens = self.asr.transcribe_batch(*self._heard(wavs, wav_lens))
        if self._stage:
            texts = list(map(self._fluent, texts, _unpadded(wavs, wav_lens), self.events))
        return texts, tokens

    def __call__(self, wavs: Tensor, wav_lens: Tensor) -> Any:
        return self.encode_batch(wavs, wav_lens) if is_ctc(self.asr) else self.transcribe_batch(wavs, wav_lens)

    def transcribe_file(self, path: str | Path, **options: Any) -> Any:
        if hasattr(self.asr, "transcribe_file_streaming"):  # WhisperASR, which bypasses transcribe_batch
            return list(self.transcribe_file_streaming(path, **options))
        return self.transcribe_batch(self.asr.load_audio(str(path), **options)[None], torch.ones(1))[0][0]

    def transcribe_file_streaming(self, path: str | Path, **options: Any) -> Iterator[Any]:
        """WhisperASR's segments, at the times of the original audio."""

        original = torch.zeros(0)

        def load_filtered(*args: Any, **kwargs: Any) -> Tensor:
            nonlocal original
            original = self.asr.load_audio(*args, **kwargs)
            return self._heard(original[None], torch.ones(1))[0][0]

        filtered = with_method(self.asr, "load_audio", load_filtered)
        for segment in filtered.transcribe_file_streaming(str(path), **options):
            if isinstance(self._stage, FilterModule) and segment.words is not None:
                start, end = self._stage.time_maps[0].span_to_original((segment.start, segment.end))
                rate = self._stage.sample_rate
                heard = original[to_samples(start, rate) : to_samples(end, rate)]
                events = [event.shifted(-start) for event in self.events[0] if overlap(event.span, (start, end))]
                segment = replace(segment, start=start, end=end, words=self._fluent(segment.words, heard, events))
            yield segment

    def _heard(self, wavs: Tensor, wav_lens: Tensor) -> tuple[Tensor, Tensor]:
        if self._stage is None:
            return wavs, wav_lens
        filtered, lengths = self._stage(wavs, wav_lens)
        return filtered, lengths

    def _fluent(self, text: str | list[str], wav: Tensor, events: list[Event]) -> str | list[str]:
        is_split = isinstance(text, list)  # as WhisperASR gives it with normalized_transcripts
        waveform = read_audio(wav, sample_rate_of(self.asr))
        fluent = self._transcriber.without_fillers(text if isinstance(text, str) else " ".join(text), waveform, events)
        return fluent.split() if is_split else fluent
