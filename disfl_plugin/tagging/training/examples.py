"""Training examples: utterances and their augmented copies, encoded once."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from disfl_plugin.audio.reading import Clip, read_blocks
from disfl_plugin.events import to_samples
from disfl_plugin.functional.grid import FRAME_SAMPLES
from disfl_plugin.functional.windows import windows
from disfl_plugin.storage.cache import FrameCache
from disfl_plugin.tagging.source import WINDOW
from disfl_plugin.tagging.training.channel import other_channel, other_voice
from disfl_plugin.tagging.training.splices import Splicer
from disfl_plugin.tagging.training.targets import UNLABELLED, frame_targets
from disfl_plugin.tagging.training.utterance import Token, Utterance


@dataclass(frozen=True)
class Example:
    """``origin`` names how it was made, which sets how often it is drawn. The spectra are the `lite` model's."""

    fold: int | None
    origin: str
    frames_file: Path
    spectra_file: Path
    targets: Tensor


class Caches(NamedTuple):
    frames: FrameCache
    spectra: FrameCache


def encode(utterance: Utterance, samples: np.ndarray, origin: str, caches: Caches) -> Iterator[Example]:
    targets = frame_targets(utterance)
    if origin == "unlabelled":
        targets[:, 0] = UNLABELLED
    for window in windows([torch.from_numpy(samples)], WINDOW, 0):
        own_targets = targets[window.offset // FRAME_SAMPLES :][: WINDOW // FRAME_SAMPLES]
        files = caches.frames.store(window.data), caches.spectra.store(window.data)
        yield Example(utterance.fold, origin, *files, own_targets)


def augmented(utterance: Utterance, splicer: Splicer | None, copy: int, seed: int) -> tuple[Utterance, np.ndarray]:
    """A copy in another voice and channel. Its randomness is its own, so the cache outlives other changes."""
    rng = np.random.default_rng([seed, copy, zlib.crc32(utterance.id.encode()), splicer is None])
    edited = other_voice(splicer(utterance, rng) if splicer else utterance, rng.uniform(0.86, 1.16))
    return edited, other_channel(edited, rng)


def alone(utterance: Utterance, samples: np.ndarray) -> Iterator[tuple[Utterance, np.ndarray]]:
    """Each filler and each elongated word, cut out: speech that comes with no context."""
    for token, start_s, end_s in utterance.timed_tokens():
        single = replace(utterance, tokens=(token,))
        if len(token.samples) >= to_samples(0.15) and single.events():
            yield single, samples[to_samples(start_s) : to_samples(end_s)]


def make_examples(
    utterances: Iterable[Utterance], splicer: Splicer, caches: Caches, copies: Mapping[str, int], seed: int
) -> Iterator[Example]:
    """Each utterance as it is, its ``spliced`` copies, and ``hesitant`` ones if real speech hesitates in it."""
    for utterance in utterances:
        hesitant = utterance.fold is not None and utterance.is_hesitant
        versions = [("hesitant" if hesitant else "plain", (utterance, utterance.samples))]
        versions += [
            ("hesitant", augmented(utterance, None, copy, seed)) for copy in range(copies["hesitant"] * hesitant)
        ]
        versions += [("spliced", augmented(utterance, splicer, copy, seed)) for copy in range(copies["spliced"])]
        for origin, version in versions:
            yield from encode(*version, origin, caches)
        for _, version in versions[: len(versions) - copies["spliced"] + 1]:
            for segment in alone(*version):
                yield from encode(*segment, "alone", caches)


def unlabelled_examples(clips: Iterable[Clip], caches: Caches, copies: int, seed: int) -> Iterator[Example]:
    """Speech in any language, of which only a teacher can say anything."""
    for clip in clips:
        for window in windows(read_blocks(clip), WINDOW * 3 // 4, 0):  # a slower copy still fits one window
            name = f"{Path(clip.path).name} {window.offset}"
            piece = Utterance(name, name, None, False, (Token.of(window.data.numpy()),))
            if len(piece.samples) >= to_samples(1):
                for version in [(piece, piece.samples), *(augmented(piece, None, n, seed) for n in range(copies))]:
                    yield from encode(*version, "unlabelled", caches)


class Crops(Dataset[tuple[Tensor, Tensor, Tensor]]):
    """Random crops as (frames, targets, mask). ``mix`` gives each origin's share of them."""

    def __init__(
        self, examples: Sequence[Example], mix: Mapping[str, float], size: int, frames: int, seed: int
    ) -> None:
        self.examples, self.size, self.frames, self.seed, self.epoch = examples, size, frames, seed, 0
        lengths = np.array([len(example.targets) for example in examples], float)
        origins = np.array([example.origin for example in examples])
        weights = np.zeros(len(examples))
        for origin in set(origins):
            weights[origins == origin] = mix[origin] * lengths[origins == origin] / lengths[origins == origin].sum()
        self.cumulative = np.cumsum(weights / weights.sum())

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor, Tensor]:
        rng = np.random.default_rng([self.seed, self.epoch, index])
        example = self.examples[int(np.searchsorted(self.cumulative[:-1], rng.random()))]
        spare = max(0, len(example.targets) - self.frames)
        # Overshooting and clipping keeps an utterance's two ends from being drawn too seldom.
        start = int(np.clip(rng.integers(-self.frames // 2, spare + self.frames // 2), 0, spare))
        frames = torch.from_numpy(np.array(np.load(example.frames_file, mmap_mode="r")[start : start + self.frames]))
        targets = example.targets[start : start + self.frames]
        padding = (0, 0, 0, self.frames - len(frames))
        mask = torch.arange(self.frames) < len(frames)
        return torch.nn.functional.pad(frames, padding), torch.nn.functional.pad(targets, padding), mask
