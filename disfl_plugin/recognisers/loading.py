"""From a name, a folder or a SpeechBrain object to a recogniser."""

import json
import os
from typing import Any

from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.errors import DisflError
from disfl_plugin.recognisers.hparams import HPARAMS, load_speechbrain
from disfl_plugin.recognisers.pretrained import SpeechBrainCTC, SpeechBrainSeq2Seq, is_ctc
from disfl_plugin.recognisers.recogniser import Recogniser

_WEIGHTS = "model.safetensors|model-*.safetensors|pytorch_model.bin"


def load_recogniser(asr: Any = DEFAULT_ASR, device: str = "cpu", language: str | None = None) -> Recogniser:
    if isinstance(asr, Recogniser):
        return asr
    if isinstance(asr, str | os.PathLike):
        try:
            return _named(os.fspath(asr), device, language)
        except DisflError:
            raise
        except Exception as error:  # the two libraries raise many kinds for a broken or foreign model
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise DisflError(f"{asr}: cannot be loaded as a CTC, Whisper or SpeechBrain model: {cause}") from error
    if is_ctc(asr):
        return SpeechBrainCTC(asr)
    return SpeechBrainSeq2Seq(asr, lambda: load_recogniser(DEFAULT_ASR, device))


def _named(name: str, device: str, language: str | None) -> Recogniser:
    if (model_folder(name, [f"{HPARAMS}|config.json"], ["config.json"], "--asr") / HPARAMS).exists():
        folder = model_folder(name, [HPARAMS, "*.ckpt"], ["*.txt", "*.model"], "--asr")
        return load_recogniser(load_speechbrain(folder, name, device), device)
    folder = model_folder(name, ["config.json", "vocab.json|tokenizer.json", _WEIGHTS], ["*.json", "*.txt"], "--asr")
    from disfl_plugin.recognisers.huggingface import HuggingFaceCTC, HuggingFaceWhisper

    if json.loads((folder / "config.json").read_bytes()).get("model_type") == "whisper":
        return HuggingFaceWhisper(folder, device, language if language and language.isalpha() else None)
    recogniser = HuggingFaceCTC(folder, device)
    recogniser.language = "en" if name == DEFAULT_ASR else None
    return recogniser
