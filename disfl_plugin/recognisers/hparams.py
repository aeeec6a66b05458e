"""Loading a SpeechBrain model by name. Its YAML can call any function, so it is checked first."""

import os
import pydoc
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import yaml
from torch import nn

from disfl_plugin.errors import DisflError

HPARAMS = "hyperparams.yaml"
_PACKAGES = ("speechbrain.", "torch.nn.", "torchaudio.transforms.", "sentencepiece.")
# Besides layers, a recogniser is made of things that these modules define.
_PARTS = (
    "speechbrain.decoders.",
    "speechbrain.dataio.encoder.",
    "speechbrain.utils.parameter_transfer.Pretrainer",
    "speechbrain.dataio.preprocess.AudioNormalizer",
    "sentencepiece.SentencePieceProcessor",
)
# Layers that take a function and call it, or that run code from a model's repository.
_CALLING_KEYS = {"trust_remote_code", "custom_hooks", "conditions"}


def _nodes(root: yaml.Node) -> Iterator[yaml.Node]:
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            if isinstance(node, yaml.MappingNode):
                pending += [child for pair in node.value for child in pair]
            elif isinstance(node, yaml.SequenceNode):
                pending += node.value


def _is_model_part(name: str) -> bool:
    found: Any = pydoc.locate(name) if name.startswith(_PACKAGES) and "._" not in name else None
    if isinstance(found, type) and issubclass(found, nn.Module):
        return True
    return f"{getattr(found, '__module__', '')}.{getattr(found, '__name__', '')}".startswith(_PARTS)


def _is_plain(node: yaml.Node) -> bool:
    kind, _, name = node.tag.partition(":")
    if kind in ("!new", "!name"):
        return _is_model_part(name)
    if kind in ("!ref", "!copy"):  # <name.attribute> would reach into live objects
        return isinstance(node.value, str) and not any("." in ref.split(">")[0] for ref in node.value.split("<")[1:])
    if isinstance(node.value, str) and node.value in _CALLING_KEYS:
        return False
    return node.tag == "!tuple" or (node.tag.startswith("tag:yaml.org,2002:") and "python/" not in node.tag)


def load_speechbrain(folder: Path, name: str, device: str) -> Any:
    root = yaml.compose((folder / HPARAMS).read_bytes(), yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        raise ValueError(f"{HPARAMS} holds no settings")
    for node in _nodes(root):
        if not _is_plain(node):
            raise DisflError(
                f"{name}: line {node.start_mark.line + 1} of {HPARAMS} could run code. If you trust the model, "
                "load it with SpeechBrain in Python and pass it to disfl_plugin.Transcriber"
            )
    from speechbrain.inference import ASR

    keys = {key.value for key, _ in root.value if isinstance(key.value, str)}
    kind = (
        ASR.WhisperASR
        if "whisper" in keys
        else ASR.EncoderASR
        if "decoding_function" in keys
        else ASR.EncoderDecoderASR
    )
    with mock.patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"):
        return kind.from_hparams(str(folder), run_opts={"device": device})
