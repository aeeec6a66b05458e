"""Storing which encoders a model was fitted to, and loading those again."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.encoders.base import Encoder
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.encoders.parakeet import ParakeetEncoder
from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.errors import DisflError

_KINDS = {encoder.kind: encoder for encoder in (WhisperEncoder, ParakeetEncoder)}


def describe(encoder: Encoder) -> dict[str, Any]:
    """The settings that `load_encoders` needs."""
    return {name: getattr(encoder, name) for name in ("kind", "source", "layers", "fingerprint")}


def load_encoders(descriptions: Sequence[Mapping[str, Any]], folders: Sequence[str | Path] = ()) -> list[Encoder]:
    """The described encoders. Each of ``folders`` stands in for the one of its kind, which is then not fetched."""
    kinds = [description["kind"] for description in descriptions]
    local = {_kind_in(folder, kinds): str(folder) for folder in folders}
    return [
        _KINDS[own["kind"]].matching(own["source"], own["layers"], own["fingerprint"], local.get(own["kind"]))
        for own in descriptions
    ]


def _kind_in(folder: str | Path, kinds: Sequence[str]) -> str:
    config = model_folder(str(folder), ["config.json"], option="--encoder") / "config.json"
    try:
        kind = json.loads(config.read_bytes())["model_type"]
    except (ValueError, LookupError, TypeError) as error:
        raise DisflError(f"{config}: not the settings of a Hugging Face model") from error
    if kind not in kinds:
        raise DisflError(f"{folder}: this is a {kind} model, and the tagger needs {' and '.join(kinds)}")
    return str(kind)
