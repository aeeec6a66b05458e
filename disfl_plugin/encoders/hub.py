"""Finding a pretrained model: in a folder, in the local cache, or on the Hugging Face hub."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from disfl_plugin.errors import DisflError

logger = logging.getLogger(__name__)


def model_folder(name: str, required: Sequence[str], optional: Sequence[str] = (), option: str = "") -> Path:
    """A folder with the ``required`` files. The hub is asked only if the cache lacks one of them.

    Files are glob patterns; ``a|b`` is ``a`` or, failing that, ``b``. ``option`` takes a folder instead.
    """
    folder = Path(name) if Path(name).is_dir() else _snapshot(name, required, optional, option)
    if missing := _missing(folder, required):
        raise DisflError(f"{name}: the model has no {missing[0].replace('|', ' or ')}")
    return folder


def _missing(folder: Path, required: Sequence[str]) -> list[str]:
    return [choice for choice in required if not any(any(folder.glob(file)) for file in choice.split("|"))]


@cache
def _announce(name: str) -> None:
    """Once, though a model may come in several steps."""
    logger.info("Fetching %s from the Hugging Face hub (first use only)", name)


def _snapshot(name: str, required: Sequence[str], optional: Sequence[str], option: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    first_choices = [choice.split("|")[0] for choice in required]
    with suppress(errors.LocalEntryNotFoundError, errors.HFValidationError):
        folder = Path(snapshot_download(name, allow_patterns=[], local_files_only=True))
        if not _missing(folder, required):
            return folder
    try:
        _announce(name)
        folder = Path(snapshot_download(name, allow_patterns=[*first_choices, *optional]))
        if others := [file for choice in _missing(folder, required) for file in choice.split("|")[1:]]:
            snapshot_download(name, allow_patterns=others)
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise DisflError(f"{name}: no such folder, and no public model of that name on the hub") from error
    except Exception as error:  # the HTTP client's own errors have no base class in common with the hub's
        raise DisflError(
            f"{name}: cannot be fetched from the Hugging Face hub ({type(error).__name__}). Check the name "
            f"and the connection, or run 'hf download {name} --local-dir DIR' on a connected machine and "
            f"pass that folder{f' with {option}' if option else ''}"
        ) from error
    return folder
