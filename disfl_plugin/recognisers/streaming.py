"""SpeechBrain's `StreamingASR`."""

import copy
from collections.abc import Sequence
from typing import Any

_WORD_START = "\u2581"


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
