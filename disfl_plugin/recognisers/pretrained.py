"""SpeechBrain's `EncoderASR`, `EncoderDecoderASR` and `WhisperASR` as recognisers."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torchaudio.functional import resample

from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.recogniser import SHORTEST, CTCRecogniser, Recogniser, spread_evenly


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


def batch_of_one(asr: Any, waveform: Tensor) -> tuple[Tensor, Tensor]:
    return resample(at_least(waveform, SHORTEST), SAMPLE_RATE, sample_rate_of(asr))[None], torch.ones(1)


def _only_text(transcribed: tuple[list[str | list[str]], Any]) -> str:
    text = transcribed[0][0]
    return text if isinstance(text, str) else " ".join(text)


class SpeechBrainCTC(CTCRecogniser):
    def __init__(self, asr: Any) -> None:
        self.asr, self.module, self.vocabulary = asr, asr.mods, vocabulary_of(asr)

    @torch.no_grad()
    def log_probs(self, waveform: Tensor) -> Tensor:
        frames: Tensor = self.asr.encode_batch(*batch_of_one(self.asr, waveform))[0]
        return frames

    def decode(self, log_probs: Tensor, frame_s: float) -> list[Word]:
        """The text of the model's own decoder, which may be a beam search."""
        decoder = with_method(self.asr, "encode_batch", lambda *_: log_probs[None])
        text = _only_text(decoder.transcribe_batch(None, torch.ones(1)))
        return spread_evenly(text, frame_s * len(log_probs))


class SpeechBrainSeq2Seq(Recogniser):
    def __init__(self, asr: Any) -> None:
        self.asr = asr
        self.module = asr.mods
        self.language = language_of(asr)

    def words(self, waveform: Tensor) -> list[Word]:
        text = _only_text(self.asr.transcribe_batch(*batch_of_one(self.asr, waveform)))
        return spread_evenly(text, len(waveform) / SAMPLE_RATE)
