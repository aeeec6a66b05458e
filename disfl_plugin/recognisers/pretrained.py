"""SpeechBrain's `EncoderASR`, `EncoderDecoderASR` and `WhisperASR` as recognisers."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torchaudio.functional import resample

from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.recogniser import SHORTEST, CTCRecogniser, Recogniser, timed_like


def is_ctc(asr: Any) -> bool:
    return hasattr(asr, "decoding_function")


def language_of(asr: Any) -> str | None:
    """Only WhisperASR states one. Any language but English comes back unknown, which is safe."""
    return "en" if str(getattr(asr.hparams, "language", "")).lower() in ("en", "english") else None


def sample_rate_of(asr: Any) -> int:
    return int(asr.audio_normalizer.sample_rate)


def vocabulary_of(asr: Any) -> Vocabulary:
    decoder = asr.decoding_function
    # ctc_greedy_decode's own default is the last unit.
    blank = decoder.keywords.get("blank_id", -1) if hasattr(decoder, "keywords") else decoder.blank_index
    return Vocabulary.of(asr.tokenizer, blank)


def with_method(asr: Any, name: str, method: Callable[..., Any]) -> Any:
    """A shallow copy with one step replaced, so that SpeechBrain's own code does the rest."""
    clone = copy.copy(asr)
    setattr(clone, name, method)
    return clone


def _batch_of_one(asr: Any, waveform: Tensor) -> tuple[Tensor, Tensor]:
    return resample(at_least(waveform, SHORTEST), SAMPLE_RATE, sample_rate_of(asr))[None], torch.ones(1)


def _only_text(transcribed: tuple[list[str | list[str]], Any]) -> str:
    text = transcribed[0][0]
    return text if isinstance(text, str) else " ".join(text)


class SpeechBrainCTC(CTCRecogniser):
    def __init__(self, asr: Any) -> None:
        self.asr, self.module, self.vocabulary = asr, asr.mods, vocabulary_of(asr)

    @torch.no_grad()
    def log_probs(self, waveform: Tensor) -> Tensor:
        frames: Tensor = self.asr.encode_batch(*_batch_of_one(self.asr, waveform))[0]
        return frames

    def decode(self, log_probs: Tensor, frame_s: float) -> list[Word]:
        """The text of the model's own decoder, which may be a beam search, at the best path's times."""
        decoder = with_method(self.asr, "encode_batch", lambda *_: log_probs[None])
        text = _only_text(decoder.transcribe_batch(None, torch.ones(1)))
        return timed_like(text, super().decode(log_probs, frame_s), frame_s * len(log_probs))


class SpeechBrainSeq2Seq(Recogniser):
    """These models give no times, so words take theirs from a CTC recogniser, made by ``timer``."""

    def __init__(self, asr: Any, timer: Callable[[], Recogniser]) -> None:
        self.asr, self.module, self._make_timer = asr, asr.mods, timer
        self.language = language_of(asr)

    @cached_property
    def _timer(self) -> Recogniser:
        return self._make_timer()

    def words(self, waveform: Tensor) -> list[Word]:
        text = _only_text(self.asr.transcribe_batch(*_batch_of_one(self.asr, waveform)))
        return timed_like(text, self._timer.words(waveform), len(waveform) / SAMPLE_RATE)
