"""Drawing the short stretches that a network is trained on."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.utils.data import Dataset

from disfl_plugin.tagging.network import FILLER, LOGITS, Evidence
from disfl_plugin.tagging.training.examples import Example

# Fillers and held sounds are one frame in fifty, so many crops are drawn around one.
_ON_FILLERS = 0.33
_ON_HELD_SOUNDS = 0.17

InputReader = Callable[[int, slice], Tensor]  # from an example's index and some of its frames to the network's input


class Crops(Dataset[tuple[Tensor, Tensor, Tensor]]):
    """Random crops as (input, targets, mask), padded to one length.

    Args:
        examples: What to draw from.
        read_input: Gives the network's input for a crop.
        mix: Each origin's share of the crops. Its corpora divide it by the square roots of their lengths.
        size: The number of crops in an epoch.
        frames: The length of a crop.
        seed: With the epoch, it fixes the crops.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        read_input: InputReader,
        mix: Mapping[str, float],
        size: int,
        frames: int,
        seed: int,
    ) -> None:
        self.examples = examples
        self.read_input = read_input
        self.size = size
        self.frames = frames
        self.seed = seed
        self.epoch = 0
        self.ends = np.cumsum([len(example.targets) for example in examples])
        self.cumulative_chances = np.cumsum(_frame_chances(examples, mix))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, number: int) -> tuple[Tensor, Tensor, Tensor]:
        rng = np.random.default_rng([self.seed, self.epoch, number])
        drawn = int(np.searchsorted(self.cumulative_chances, rng.random() * self.cumulative_chances[-1]))
        index = int(np.searchsorted(self.ends, drawn, "right"))
        targets = self.examples[index].targets
        frame = drawn - int(self.ends[index]) + len(targets)
        start = frame - int(rng.uniform(0.2, 0.8) * self.frames)
        start = max(0, min(start, len(targets) - self.frames))
        crop = slice(start, min(start + self.frames, len(targets)))
        length = crop.stop - crop.start
        padding = (0, 0, 0, self.frames - length)
        mask = torch.arange(self.frames) < length
        return pad(self.read_input(index, crop), padding), pad(targets[crop], padding, value=torch.nan), mask


def _frame_chances(examples: Sequence[Example], mix: Mapping[str, float]) -> np.ndarray:
    """For each frame of all the examples in turn, the chance that a crop is drawn around it."""
    lengths: Counter[tuple[str, str]] = Counter()
    for example in examples:
        lengths[example.origin, example.corpus] += len(example.targets)
    root_sums = {origin: sum(n**0.5 for (own, _), n in lengths.items() if own == origin) for origin, _ in lengths}
    per_frame = {group: mix[group[0]] / root_sums[group[0]] / length**0.5 for group, length in lengths.items()}
    anywhere = np.repeat(
        [per_frame[example.origin, example.corpus] for example in examples],
        [len(example.targets) for example in examples],
    )
    known = Evidence.of(torch.cat([example.targets[:, :LOGITS] for example in examples]).float().nan_to_num())
    parts = [
        (1 - _ON_FILLERS - _ON_HELD_SOUNDS, anywhere),
        (_ON_FILLERS, anywhere * known.kind[:, FILLER].numpy()),
        (_ON_HELD_SOUNDS, anywhere * known.held[:, -2].numpy()),
    ]
    return np.sum([share * chances / max(chances.sum(), 1e-30) for share, chances in parts], 0)
