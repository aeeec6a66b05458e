"""Recognisers that do each piece of work once."""

from pathlib import Path

import torch
from torch import Tensor

from disfl_plugin.events import Word
from disfl_plugin.recognisers.recogniser import CTCRecogniser, Recogniser
from disfl_plugin.storage.cache import FrameCache, cached_json, weights_id


class _CachedFrames(CTCRecogniser):
    def __init__(self, inner: CTCRecogniser, folder: Path) -> None:
        self.inner, self.vocabulary = inner, inner.vocabulary
        self.cache = FrameCache(inner.log_probs, folder, weights_id(inner.module), torch.float32)

    def log_probs(self, waveform: Tensor) -> Tensor:
        return self.cache(waveform)

    def decode(self, log_probs: Tensor, frame_s: float) -> list[Word]:
        return self.inner.decode(log_probs, frame_s)


class _CachedWords(Recogniser):
    def __init__(self, inner: Recogniser, folder: Path, language: str) -> None:
        # The words also depend on the search: its beam size, its language model's weight, and so on.
        parts = [
            vars(part)
            for module in inner.module.modules()
            for part in (module, getattr(module, "scorer", None) or module)
        ]
        search = [
            item
            for part in parts
            for item in part.items()
            if isinstance(item[1], int | float | str) or item[0] == "weights"
        ]
        self.inner, self.folder, self.key = inner, folder, f"{weights_id(inner.module)} {search} {language}".encode()

    def words(self, waveform: Tensor) -> list[Word]:
        key = self.key + waveform.numpy().tobytes()
        rows = cached_json(self.folder, key, lambda: [(word.word, *word.span) for word in self.inner.words(waveform)])
        return [Word(*row) for row in rows]


def cached_recogniser(recogniser: Recogniser, folder: Path, language: str) -> Recogniser:
    if isinstance(recogniser, CTCRecogniser):
        return _CachedFrames(recogniser, folder)
    return _CachedWords(recogniser, folder, language)
