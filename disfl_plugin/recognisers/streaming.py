"""SpeechBrain's `StreamingASR`."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.recognisers.pretrained import batch_of_one
from disfl_plugin.recognisers.recogniser import Recogniser, spread_evenly

_WORD_START = "\u2581"
# In the encoder's frames, and in chunks. A file need not be answered quickly, so these are large.
_CHUNK_SIZE = 32
_LEFT_CONTEXT = 32


def is_streaming(asr: Any) -> bool:
    return hasattr(asr, "transcribe_chunk")


class SpeechBrainStreaming(Recogniser):
    """Feeds a whole waveform through the stream."""

    def __init__(self, asr: Any) -> None:
        self.asr = with_working_tokenizer(asr)
        self.module = asr.mods

    @torch.no_grad()
    def words(self, waveform: Tensor) -> list[Word]:
        from speechbrain.utils.dynamic_chunk_training import DynChunkTrainConfig

        config = DynChunkTrainConfig(_CHUNK_SIZE, _LEFT_CONTEXT)
        context = self.asr.make_streaming_context(config)
        size = self.asr.get_chunk_size_frames(config)
        samples = batch_of_one(self.asr, waveform)[0][0]
        flush = self.asr.hparams.fea_streaming_extractor.get_recommended_final_chunk_count(size)
        chunks = at_least(samples, (math.ceil(len(samples) / size) + flush) * size).split(size)
        text = "".join(self.asr.transcribe_chunk(context, chunk[None])[0] for chunk in chunks)
        return spread_evenly(text, len(waveform) / SAMPLE_RATE)


def with_working_tokenizer(asr: Any) -> Any:
    """``asr``, or a shallow copy that can turn units into text.

    The published models name a function of SpeechBrain's for this, which fails with SentencePiece 0.2.3.
    """
    if getattr(asr.hparams.tokenizer_decode_streaming, "__name__", "") != "spm_decode_preserve_leading_space":
        return asr
    clone = copy.copy(asr)
    clone.hparams = copy.copy(asr.hparams)
    clone.hparams.tokenizer_decode_streaming = _next_text
    return clone


def _next_text(tokenizer: Any, units: Sequence[int], context: Any) -> str:
    """One chunk's text, with the space before it that SentencePiece leaves out."""
    begins_word = bool(units) and tokenizer.id_to_piece(units[0]).startswith(_WORD_START)
    space = " " if begins_word and context.emitted_symbol_count else ""
    context.emitted_symbol_count += len(units)
    return space + str(tokenizer.decode(list(units)))
