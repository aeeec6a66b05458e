"""The one model format: a folder with ``model.json`` and ``weights.safetensors``. Loading runs no code."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from disfl_plugin.errors import DisflError
from disfl_plugin.storage.output import atomic_files
from disfl_plugin.storage.overwriting import Outputs

FORMAT_VERSION = 2
SETTINGS, WEIGHTS = "model.json", "weights.safetensors"


def check_model_output(folder: str | Path, source: str | Path | None, overwrite: bool) -> None:
    """Refuse, before any training, a folder that holds a model. It is never the ``source`` model that is replaced.

    A model gets no stamp, and so always counts as the user's work: the labels that taught it may be gone.
    """
    source_files = [Path(source), Path(source, SETTINGS), Path(source, WEIGHTS)] if source else []
    outputs = Outputs("fit", source_files, overwrite)
    for name in (SETTINGS, WEIGHTS):
        outputs.claim(Path(folder, name))


def save_model(folder: str | Path, kind: str, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    weights = safetensors.torch.save({name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()})
    header = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    with atomic_files(Path(folder, WEIGHTS), Path(folder, SETTINGS)) as (weights_file, settings_file):
        weights_file.write(weights)
        settings_file.write(f"{json.dumps(header | dict(settings), indent=2)}\n".encode())


@contextmanager
def open_model(folder: str | Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """Give the settings and tensors. If they do not fit the code in the block, the model is damaged."""
    path = Path(folder).parent if Path(folder).name in (SETTINGS, WEIGHTS) else Path(folder)
    if not (path / SETTINGS).is_file():
        inside = "".join(f"; try {file.parent}" for file in sorted(path.glob(f"*/{SETTINGS}"))[:1])
        raise DisflError(f"{folder}: not a model (a folder with {SETTINGS} and {WEIGHTS}){inside}")
    try:
        settings = json.loads((path / SETTINGS).read_bytes())
        if settings["format_version"] > FORMAT_VERSION:
            raise DisflError(
                f"{folder}: the model has format {settings['format_version']} and this release reads up to "
                f"{FORMAT_VERSION}; upgrade disfl-plugin"
            )
        if settings["kind"] != kind:
            raise DisflError(f"{folder}: this is a {settings['kind']} model, where a {kind} is needed")
        weights = (path / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != settings["weights_sha256"]:
            raise ValueError(f"{WEIGHTS} does not match its checksum")
        yield settings, safetensors.torch.load(weights)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise DisflError(f"{folder}: the model is damaged ({cause}); copy or train it again") from error


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name[len(prefix) + 1 :]: tensor for name, tensor in tensors.items() if name.startswith(f"{prefix}.")}
