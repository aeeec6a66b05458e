"""Finding a pretrained model: in a folder, in the local cache, or on the Hugging Face hub."""

import json
import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from disfl_plugin.errors import DisflError

logger = logging.getLogger(__name__)

# In the order in which transformers looks for them.
WEIGHTS = "model.safetensors|model.safetensors.index.json|pytorch_model.bin|pytorch_model.bin.index.json"
_SHARD_INDEX = ".index.json"


def model_folder(name: str, required: Sequence[str], optional: Sequence[str] = (), option: str = "") -> Path:
    """Find a model's files. The hub is asked only if the cache lacks one, as it does after an interrupted download.

    Args:
        name: A folder, or a name on the hub.
        required: Glob patterns. ``a|b`` is ``a`` or, failing that, ``b``. An index of shards requires its shards.
        optional: Patterns of further files to fetch, where the model has them.
        option: The command-line option that takes a folder instead, for messages.

    Returns:
        A folder with the ``required`` files.
    """
    folder = Path(name) if Path(name).is_dir() else _snapshot(name, required, optional, option)
    if missing := _missing(folder, required):
        raise DisflError(f"{name}: the model has no {missing[0].replace('|', ' or ')}")
    return folder


def _missing(folder: Path, required: Sequence[str]) -> list[str]:
    missing = []
    for choice in required:
        found = next((file for file in choice.split("|") if any(folder.glob(file))), None)
        missing += [choice] if found is None else _missing_shards(folder, found)
    return missing


def _missing_shards(folder: Path, file: str) -> list[str]:
    if not file.endswith(_SHARD_INDEX):
        return []
    try:
        shards = set(json.loads((folder / file).read_bytes())["weight_map"].values())
        return sorted(shard for shard in shards if not (folder / shard).exists())
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DisflError(f"{folder / file}: not an index of shards; delete it and fetch the model again") from error


@cache
def _announce(name: str) -> None:
    """Once, though a model may come in several steps."""
    logger.info("Fetching %s from the Hugging Face hub (first use only)", name)


def _snapshot(name: str, required: Sequence[str], optional: Sequence[str], option: str) -> Path:
    from huggingface_hub import errors

    if folder := _cached(name, required, optional):
        return folder
    try:
        _announce(name)
        return _download(name, required, optional)
    except DisflError:
        raise
    except errors.GatedRepoError as error:
        raise DisflError(
            f"{name}: the model is gated. Accept its terms at https://huggingface.co/{name}, "
            "and log in with 'hf auth login' or set HF_TOKEN"
        ) from error
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise DisflError(
            f"{name}: no such folder, and no public model of that name on the hub. "
            "For a private one, log in with 'hf auth login'"
        ) from error
    except Exception as error:  # the HTTP client's own errors have no base class in common with the hub's
        if folder := _cached(name, required, ()):
            return folder
        raise DisflError(
            f"{name}: cannot be fetched from the Hugging Face hub ({type(error).__name__}). Check the name "
            f"and the connection, or run 'hf download {name} --local-dir DIR' on a connected machine and "
            f"pass that folder{f' with {option}' if option else ''}"
        ) from error


def _cached(name: str, required: Sequence[str], optional: Sequence[str]) -> Path | None:
    """The cache's folder, unless it lacks a required file, or an optional one that it knows the model to have."""
    from huggingface_hub import errors, snapshot_download

    try:
        folder = Path(snapshot_download(name, allow_patterns=list(optional), local_files_only=True))
    except (errors.LocalEntryNotFoundError, errors.HFValidationError):
        return None
    return None if _missing(folder, required) else folder


def _download(name: str, required: Sequence[str], optional: Sequence[str]) -> Path:
    """Of each choice, only the first file that the model has is fetched: the others are the same weights again."""
    from huggingface_hub import snapshot_download

    patterns = [*optional, *(choice.split("|")[0] for choice in required)]
    folder = Path(snapshot_download(name, allow_patterns=patterns))
    for choice in required:
        for file in choice.split("|"):
            if file not in patterns and not any(folder.glob(file)):
                snapshot_download(name, allow_patterns=[*patterns, file])
            if any(folder.glob(file)):
                if shards := _missing_shards(folder, file):
                    snapshot_download(name, allow_patterns=shards)
                break
    return folder
