"""Loading a SpeechBrain model from its folder or its name on the hub, without running any code of its own."""

import os
from pathlib import Path
from typing import Any
from unittest import mock

from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.errors import DisflError

HPARAMS = "hyperparams.yaml"
# A setting that only one of SpeechBrain's interfaces has. The first that a model has decides.
_INTERFACES = {"fea_streaming_extractor": "StreamingASR", "whisper": "WhisperASR", "decoding_function": "EncoderASR"}


def load_speechbrain(folder: Path, name: str, device: str) -> Any:
    """What ``from_hparams`` of the fitting interface gives.

    Args:
        folder: Holds the model's YAML.
        name: The model as the user gave it, by which its checkpoints are found.
        device: Where it runs.
    """
    from speechbrain.inference import ASR

    from disfl_plugin.recognisers.safe_yaml import UnsafeYAML, build_hparams

    with (
        mock.patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
        # Without time to answer, transformers refuses a repository's own code and does not ask.
        mock.patch("transformers.dynamic_module_utils.TIME_OUT_REMOTE_CODE", 0),
    ):
        try:
            hparams = build_hparams(folder / HPARAMS)
        except UnsafeYAML as error:
            raise DisflError(
                f"{name}: {error} in {HPARAMS} could run code. If you trust the model, "
                "load it with SpeechBrain in Python and pass it to disfl_plugin.Transcriber"
            ) from None
        _load_checkpoints(hparams["pretrainer"], name)
        interface = next((kind for key, kind in _INTERFACES.items() if key in hparams), "EncoderDecoderASR")
        return getattr(ASR, interface)(hparams["modules"], hparams | {"savedir": None}, run_opts={"device": device})


def _load_checkpoints(pretrainer: Any, name: str) -> None:
    """Each checkpoint is asked for by its name, so that a download that was interrupted goes on."""
    folder = model_folder(name, [HPARAMS, *(f"{part}.ckpt" for part in pretrainer.loadables.keys() - pretrainer.paths)])
    for part, path in pretrainer.paths.items():
        # Published models name their own files by the hub's name for them, which a copy on disk must not need.
        if (own := folder / Path(path).name).is_file():
            pretrainer.paths[part] = own.absolute().as_posix()
    pretrainer.set_collect_in(None)
    pretrainer.collect_files(default_source=str(folder))
    pretrainer.load_collected()
