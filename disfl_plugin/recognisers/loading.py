"""From a name, a folder or a SpeechBrain object to a recogniser."""

import json
import logging
import os
from pathlib import Path
from typing import Any

import torch

from disfl_plugin.defaults import DEFAULT_ASR, MULTILINGUAL_ASR
from disfl_plugin.encoders.hub import WEIGHTS, model_folder
from disfl_plugin.encoders.precision import dtype_of
from disfl_plugin.errors import DisflError
from disfl_plugin.lexicon.inventory import language_code
from disfl_plugin.recognisers.hparams import HPARAMS, load_speechbrain
from disfl_plugin.recognisers.pretrained import SpeechBrainCTC, SpeechBrainSeq2Seq, is_ctc
from disfl_plugin.recognisers.recogniser import CTCRecogniser, Recogniser
from disfl_plugin.recognisers.streaming import SpeechBrainStreaming, is_streaming

logger = logging.getLogger(__name__)

_SETTINGS = ("*.json", "merges.txt", "vocab.txt")
_ENGLISH_ONLY = (DEFAULT_ASR, "nvidia/parakeet-ctc-0.6b", "nvidia/parakeet-ctc-1.1b")


def default_asr(language: str | None) -> str:
    """The recogniser for a user who names none. A language file does not say which language it is for."""
    return DEFAULT_ASR if language_code(language) in (None, "en") else MULTILINGUAL_ASR


def load_recogniser(
    asr: Any = None, device: str = "cpu", language: str | None = None, precision: str = "fp32"
) -> Recogniser:
    """Load a model for decoding.

    Args:
        asr: A name on the hub, a folder, or a loaded SpeechBrain recogniser. By default, one for the language.
        device: Where it runs.
        language: What Whisper or MMS is to transcribe. Without one, Whisper detects the language.
        precision: ``auto``, ``fp32`` or ``bf16``, for a Hugging Face CTC model.
    """
    return _loaded(asr or default_asr(language), device, language, dtype_of(precision, device), "--asr")


def load_aligner(
    aligner: Any = DEFAULT_ASR, device: str = "cpu", precision: str = "auto", language: str | None = None
) -> CTCRecogniser:
    """Load a CTC model for alignment, which loses nothing in bf16. The arguments are `load_recogniser`'s."""
    model = _loaded(aligner, device, language, dtype_of(precision, device), "--aligner")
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
    if is_streaming(asr):
        return SpeechBrainStreaming(asr)
    if not hasattr(asr, "transcribe_batch"):
        raise DisflError(f"a {type(asr).__name__} is no recogniser: give a name, a folder or a SpeechBrain ASR model")
    return SpeechBrainCTC(asr) if is_ctc(asr) else SpeechBrainSeq2Seq(asr)


def _named(name: str, device: str, language: str | None, dtype: torch.dtype, option: str) -> Recogniser:
    folder = model_folder(name, [f"{HPARAMS}|config.json"], ["config.json"], option)
    if (folder / HPARAMS).exists():
        return _from_speechbrain(load_speechbrain(folder, name, device))
    folder = model_folder(name, ["config.json", "vocab.json|tokenizer.json", WEIGHTS], _SETTINGS, option)
    from disfl_plugin.recognisers.huggingface import HuggingFaceCTC
    from disfl_plugin.recognisers.whisper import HuggingFaceWhisper

    config = json.loads((folder / "config.json").read_bytes())
    code = language_code(language)
    if config.get("model_type") == "whisper":
        return HuggingFaceWhisper(folder, device, code)
    adapter = _adapter(name, folder, language) if code and config.get("adapter_attn_dim") else None
    if adapter:
        model_folder(name, [f"adapter.{adapter}.safetensors|adapter.{adapter}.bin"], (), option)
    recogniser = HuggingFaceCTC(folder, device, dtype, adapter)
    if name in _ENGLISH_ONLY:
        recogniser.language = "en"
        if code not in (None, "en") and option == "--asr":
            logger.warning("%s knows only English; for %s, leave out --asr", name, language)
    return recogniser


def _adapter(name: str, folder: Path, language: str | None) -> str | None:
    """MMS's name for a language: three letters, with the script where it has several, as in ``srp-script_latin``."""
    vocabularies = json.loads((folder / "vocab.json").read_bytes())
    adapters = [adapter for adapter, units in vocabularies.items() if isinstance(units, dict)]
    if not adapters:  # fine-tuned for one language
        return None
    if language in adapters:
        return language
    fitting: list[str] = [adapter for adapter in adapters if language_code(adapter) == language_code(language)]
    if len(fitting) != 1:
        choice = f"one of {', '.join(fitting)}" if fitting else "a code from its vocab.json, such as eng or spa"
        raise DisflError(f"{name}: it has no single language that {language} stands for; give --language {choice}")
    return fitting[0]
