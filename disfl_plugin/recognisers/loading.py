"""From a name, a folder or a SpeechBrain object to a recogniser."""

import json
import os
from typing import Any

import torch

from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.encoders.precision import dtype_of
from disfl_plugin.errors import DisflError
from disfl_plugin.recognisers.hparams import HPARAMS, load_speechbrain
from disfl_plugin.recognisers.pretrained import SpeechBrainCTC, SpeechBrainSeq2Seq, is_ctc
from disfl_plugin.recognisers.recogniser import CTCRecogniser, Recogniser

_WEIGHTS = "model.safetensors|model-*.safetensors|pytorch_model.bin"
_ENGLISH_ONLY = (DEFAULT_ASR, "nvidia/parakeet-ctc-0.6b", "nvidia/parakeet-ctc-1.1b")


def load_recogniser(
    asr: Any = DEFAULT_ASR, device: str = "cpu", language: str | None = None, precision: str = "fp32"
) -> Recogniser:
    """Load a model for decoding.

    Args:
        asr: A name on the hub, a folder, or a loaded SpeechBrain recogniser.
        device: Where it runs.
        language: What Whisper is to transcribe. Without one, it detects the language.
        precision: ``auto``, ``fp32`` or ``bf16``, for a Hugging Face CTC model.
    """
    return _loaded(asr, device, language, dtype_of(precision, device), "--asr")


def load_aligner(aligner: Any = DEFAULT_ASR, device: str = "cpu", precision: str = "auto") -> CTCRecogniser:
    """Load a CTC model for alignment, which loses nothing in bf16. The arguments are `load_recogniser`'s."""
    model = _loaded(aligner, device, None, dtype_of(precision, device), "--aligner")
    if not isinstance(model, CTCRecogniser):
        name = aligner if isinstance(aligner, str | os.PathLike) else type(aligner).__name__
        raise DisflError(f"{name}: the aligner must be a CTC model, such as {DEFAULT_ASR}")
    return model


def _loaded(model: Any, device: str, language: str | None, dtype: torch.dtype, option: str) -> Recogniser:
    if isinstance(model, Recogniser):
        return model
    if not isinstance(model, str | os.PathLike):
        return _from_speechbrain(model)
    try:
        return _named(os.fspath(model), device, language, dtype, option)
    except DisflError:
        raise
    except Exception as error:  # the two libraries raise many kinds for a broken or foreign model
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise DisflError(f"{model}: cannot be loaded as a CTC, Whisper or SpeechBrain model: {cause}") from error


def _from_speechbrain(asr: Any) -> Recogniser:
    return SpeechBrainCTC(asr) if is_ctc(asr) else SpeechBrainSeq2Seq(asr)


def _named(name: str, device: str, language: str | None, dtype: torch.dtype, option: str) -> Recogniser:
    if (model_folder(name, [f"{HPARAMS}|config.json"], ["config.json"], option) / HPARAMS).exists():
        folder = model_folder(name, [HPARAMS, "*.ckpt"], ["*.txt", "*.model"], option)
        return _from_speechbrain(load_speechbrain(folder, name, device))
    folder = model_folder(name, ["config.json", "vocab.json|tokenizer.json", _WEIGHTS], ["*.json", "*.txt"], option)
    from disfl_plugin.recognisers.huggingface import HuggingFaceCTC, HuggingFaceWhisper

    if json.loads((folder / "config.json").read_bytes()).get("model_type") == "whisper":
        return HuggingFaceWhisper(folder, device, language if language and language.isalpha() else None)
    recogniser = HuggingFaceCTC(folder, device, dtype)
    recogniser.language = "en" if name in _ENGLISH_ONLY else None
    return recogniser
