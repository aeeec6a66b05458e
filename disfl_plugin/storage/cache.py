"""The one cache of model output, keyed by the model and by its input."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.storage.output import atomic_files, write_text


def _path(folder: str | Path, key: bytes, suffix: str) -> Path:
    return Path(folder) / f"{hashlib.sha256(key).hexdigest()[:32]}{suffix}"


def weights_id(module: torch.nn.Module) -> str:
    """Tells models apart by a few thousand values spread over each of their tensors."""
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(tensor.flatten()[:: tensor.numel() // 4096 | 1].float().cpu().numpy().tobytes())
    return digest.hexdigest()


def cached_json(folder: str | Path, key: bytes, compute: Callable[[], Any]) -> Any:
    """The value for ``key``, as JSON gives it back, computed if its file is missing or damaged."""
    path = _path(folder, key, ".json")
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        write_text(path, text := json.dumps(compute()))
        return json.loads(text)


def cached_file(folder: str | Path, key: bytes, compute: Callable[[], Tensor]) -> Path:
    """The ``.npy`` file for ``key``, computed if it is missing or damaged."""
    path = _path(folder, key, ".npy")
    try:
        np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        with atomic_files(path) as (file,), torch.inference_mode():
            np.save(file, compute().cpu().numpy())
    return path


def cached_stream(folder: str | Path, key: bytes, compute: Callable[[], Iterable[Tensor]]) -> Iterator[Tensor]:
    """The blocks for ``key``, one in memory at a time. Their checksums tell a damaged file, which is rebuilt."""
    path = _path(folder, key, ".npz")
    if _is_whole(path):
        with np.load(path) as blocks:
            yield from (torch.from_numpy(blocks[name]) for name in blocks.files)
        return
    with atomic_files(path) as (file,), zipfile.ZipFile(file, "w") as archive:
        for number, block in enumerate(compute()):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, block.numpy())
            yield block
        archive.comment = str(len(archive.filelist)).encode()


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == str(len(archive.filelist)).encode() and archive.testzip() is None
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def load_cached(path: Path) -> Tensor:
    return torch.from_numpy(np.load(path)).float()


class FrameCache:
    """A function from a waveform to frames, with its results kept on disk.

    ``model_id`` must change whenever the function's output would.
    """

    def __init__(
        self, encode: Callable[[Tensor], Tensor], folder: str | Path, model_id: str, dtype: torch.dtype = torch.half
    ) -> None:
        self.encode, self.folder, self.model_id, self.dtype = encode, folder, model_id, dtype

    def store(self, waveform: Tensor) -> Path:
        key = self.model_id.encode() + waveform.cpu().numpy().tobytes()
        return cached_file(self.folder, key, lambda: self.encode(waveform).to(self.dtype))

    def __call__(self, waveform: Tensor) -> Tensor:
        return load_cached(self.store(waveform))
