"""Building a SpeechBrain model's YAML without letting it run code.

HyperPyYAML calls whatever a file names. Here it only resolves the references. The objects are then made by a safe
YAML constructor, which knows the parts that recognisers consist of and nothing else.
"""

import inspect
import pydoc
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import constants
from hyperpyyaml import resolve_references
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from torch import nn

_PACKAGES = ("speechbrain.", "torch.nn.", "torchaudio.transforms.", "sentencepiece.")
_ENCODERS = "speechbrain.integrations.huggingface."
# Any torch module that is defined in one of these. SpeechBrain's others include some that unpickle files.
_LAYERS = (
    "torch.nn.modules.",
    "torchaudio.transforms.",
    "speechbrain.nnet.",
    "speechbrain.decoders.",
    "speechbrain.processing.features.",
    "speechbrain.lobes.features.",
    "speechbrain.lobes.downsampling.",
    *(
        f"speechbrain.lobes.models.{module}."
        for module in (
            "CRDNN",
            "ContextNet",
            "ESPnetVGG",
            "RNNLM",
            "VanillaNN",
            "convolution",
            "transformer",
            "wav2vec",
        )
    ),
    *(f"{_ENCODERS}{module}." for module in ("wav2vec2", "hubert", "wavlm", "w2v_bert", "whisper")),
)
_STACK_FILTERS = "speechbrain.utils.filter_analysis.stack_filter_properties"  # arithmetic on window sizes
_WITH_FUNCTIONS = (
    "speechbrain.decoders.",
    "speechbrain.tokenizers.SentencePiece.spm_decode_preserve_leading_space",
    "speechbrain.utils.filter_analysis.",
)
_OTHER_CLASSES = (
    "speechbrain.dataio.encoder.",
    "speechbrain.dataio.preprocess.AudioNormalizer",
    "speechbrain.tokenizers.SentencePiece.SentencePieceDecoderStreamingContext",
    "speechbrain.utils.parameter_transfer.Pretrainer",
    "sentencepiece.SentencePieceProcessor",
)
# Published files keep these from their recipes. Decoding needs none, so they are not even imported.
_TRAINING_ONLY = (
    "speechbrain.augment.",
    "speechbrain.nnet.losses.",
    "speechbrain.nnet.schedulers.",
    *(f"speechbrain.utils.{module}." for module in ("checkpoints", "epoch_loop", "metric_stats", "train_logger")),
    "speechbrain.utils.seed_everything",
    "torch.manual_seed",
    "torch.optim.",
)
# SpeechBrain has moved its encoders twice since the first models were published.
_MOVED = {
    "speechbrain.lobes.models.huggingface_wav2vec.HuggingFaceWav2Vec2": f"{_ENCODERS}wav2vec2.Wav2Vec2",
    "speechbrain.lobes.models.huggingface_transformers.": _ENCODERS,
}
_CALLING_ARGUMENTS = {"trust_remote_code", "custom_hooks", "conditions"}
_PLAIN_TAG = re.compile(r"tag:yaml\.org,2002:\w+|!(ref|copy|tuple|PLACEHOLDER)|!(new|name|apply):[\w.]+")
_TUPLE = re.compile(r"\(.*\)")


class UnsafeYAML(Exception):
    """Holds the tag or the argument that could run code."""


def build_hparams(path: Path) -> dict[str, Any]:
    """What ``load_hyperpyyaml`` would give for a recogniser's file, with None for what only training uses.

    Raises:
        UnsafeYAML: If the file names anything else.
    """
    text = path.read_text(encoding="utf-8")
    # Resolving would already act on such tags as !include and !applyref.
    for node in _nodes(_composed(text)):
        if not _PLAIN_TAG.fullmatch(str(node.tag)):
            raise UnsafeYAML(node.tag)
    hparams: dict[str, Any] = _Builder(path.parent).construct_object(_composed(resolve_references(text)), deep=True)
    return hparams


def _composed(source: Any) -> Node:
    root = YAML(typ="safe", pure=True).compose(source)
    if not isinstance(root, MappingNode):
        raise ValueError("its YAML holds no settings")
    return root


def _nodes(root: Node) -> Iterator[Node]:
    pending = [root]
    seen = set()
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            if isinstance(node, MappingNode):
                pending += [child for pair in node.value for child in pair]
            elif isinstance(node, SequenceNode):
                pending += node.value


def _full_name(part: Any) -> str:
    """Where it is defined, which may not be where a file finds it: ``speechbrain.core.os.mkdir``."""
    return f"{getattr(part, '__module__', '')}.{getattr(part, '__qualname__', '')}"


def _model_part(name: str) -> Any:
    """The class or function of that name, or None if it is no part of a recogniser."""
    for old, new in _MOVED.items():
        name = name.replace(old, new)
    if not name.startswith(_PACKAGES) or "._" in name:
        return None
    part = pydoc.locate(name)
    if part is None:
        raise ValueError(f"this version of SpeechBrain has no {name}")
    if _full_name(part).startswith(_WITH_FUNCTIONS):
        return part
    if not isinstance(part, type):  # a layer calls any method that it is given, and some write files
        return None
    is_layer = issubclass(part, nn.Module) and _full_name(part).startswith(_LAYERS)
    return part if is_layer or _full_name(part).startswith(_OTHER_CLASSES) else None


class _Builder(SafeConstructor):
    """Makes the objects of the model in ``folder``."""

    def __init__(self, folder: Path) -> None:
        super().__init__(loader=YAML(typ="safe", pure=True))
        self._folder = folder

    def construct_text(self, node: ScalarNode) -> Any:
        """``(8, 10, 80)`` is a tuple. HyperPyYAML would read its inside with a loader that can call functions."""
        text = self.construct_scalar(node)
        if node.tag != "!tuple" and (node.style or not _TUPLE.fullmatch(text)):
            return text
        if "!" in text:
            raise UnsafeYAML(text)
        return tuple(YAML(typ="safe", pure=True).load(f"[{text[1:-1]}]"))

    def construct_part(self, tag: str, node: Node) -> Any:
        kind, _, name = tag.partition(":")
        if name.startswith(_TRAINING_ONLY):
            return None
        part = _model_part(name)
        may_call = {"new": isinstance(part, type), "apply": _full_name(part) == _STACK_FILTERS, "name": True}
        if part is None or not may_call.get(kind):
            raise UnsafeYAML(node.tag)
        args = self.construct_sequence(node, deep=True) if isinstance(node, SequenceNode) else []
        kwargs = self.construct_mapping(node, deep=True) if isinstance(node, MappingNode) else {}
        named = inspect.signature(part).bind_partial(*args).arguments if args and isinstance(part, type) else {}
        if calling := _CALLING_ARGUMENTS & {*named, *kwargs}:
            raise UnsafeYAML(min(calling))
        if _full_name(part).startswith(_ENCODERS):
            if kind != "new":
                raise UnsafeYAML(node.tag)
            return self._encoder(part, {**named, **kwargs})
        if kind == "name":
            return partial(part, *args, **kwargs) if args or kwargs else part
        return part(*args, **kwargs)

    def _encoder(self, encoder: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        """A Hugging Face encoder. It downloads into ``save_path``, which would start at the working folder."""
        # It would pass any other argument on to transformers, where some load code from the hub.
        if others := arguments.keys() - inspect.signature(encoder).parameters.keys():
            raise UnsafeYAML(min(others))
        own_cache = self._folder / str(arguments.get("save_path", ""))
        has_own_copy = (own_cache / f"models--{arguments.get('source')}".replace("/", "--")).is_dir()
        arguments["save_path"] = str(own_cache if has_own_copy else constants.HF_HUB_CACHE)
        return encoder(**arguments)


_Builder.add_constructor("tag:yaml.org,2002:str", _Builder.construct_text)
_Builder.add_constructor("!tuple", _Builder.construct_text)
_Builder.add_multi_constructor("!", _Builder.construct_part)
