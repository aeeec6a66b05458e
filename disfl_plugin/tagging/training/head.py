"""Training the small network on pretrained encoders' cached output: the `default` and `large` models."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import speechbrain as sb
import torch
from torch import Tensor
from tqdm import tqdm

from disfl_plugin.errors import DisflError
from disfl_plugin.functional.grid import framed
from disfl_plugin.storage.cache import cached_file
from disfl_plugin.tagging.evidence import EncoderEvidence, side_by_side
from disfl_plugin.tagging.network import EvidenceNetwork
from disfl_plugin.tagging.source import Source
from disfl_plugin.tagging.training.augmentation import SPEEDS, augmented
from disfl_plugin.tagging.training.brain import CropBrain, Trainer
from disfl_plugin.tagging.training.cached import CachedEncoder, mapped
from disfl_plugin.tagging.training.examples import SPLICED_FILLERS, Example
from disfl_plugin.tagging.training.targets import at_speed, evidence_loss


class HeadBrain(CropBrain):
    def compute_forward(self, batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        encoded, _, mask = (part.to(self.device) for part in batch)
        dtype = torch.bfloat16 if self.precision == "bf16" else torch.float32
        logits: Tensor = self.modules.network(encoded.to(dtype), mask)
        return logits

    def compute_objectives(self, logits: Tensor, batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        return evidence_loss(logits, batch[1].to(self.device))


@dataclass(kw_only=True)
class HeadTrainer(Trainer):
    """``copies`` is how many augmented copies of each example are encoded and trained on beside it."""

    copies: int = 0

    def train(
        self,
        examples: Sequence[Example],
        encoders: Sequence[CachedEncoder],
        folder: Path,
        run_opts: dict[str, Any],
        start: Source | None = None,
    ) -> EncoderEvidence:
        torch.manual_seed(self.seed)
        network = EvidenceNetwork(sum(encoder.width for encoder in encoders), self.channels, self.dropout)
        if start:
            self._load(network, start, encoders)
        encoder_ids = [encoder.cache.model_id for encoder in encoders]
        name = self.checkpoint_name(examples, network, encoder_ids, run_opts["precision"])

        versions, outputs = [], []
        for example in tqdm(examples, "Encoding", disable=None, leave=False):
            if example.origin not in SPLICED_FILLERS:  # without a channel over it, the seam would give them away
                versions.append(example)
                outputs.append([encoder.cache.store(example.samples) for encoder in encoders])
            for number in range(self.copies):
                copy, files = encoded_copy(example, number, encoders)
                versions.append(copy)
                outputs.append(files)
        strides = [encoder.stride for encoder in encoders]

        def read_input(index: int, frames: slice) -> Tensor:
            return side_by_side(list(map(mapped, outputs[index])), strides, torch.arange(frames.start, frames.stop))

        self.fit(HeadBrain, {"network": network}, versions, read_input, folder / name, run_opts)
        return EncoderEvidence(encoders, [network.eval()])

    def _load(self, network: EvidenceNetwork, start: Source, encoders: Sequence[CachedEncoder]) -> None:
        shape = [encoder.model_id for encoder in encoders], self.channels
        if isinstance(start, EncoderEvidence) and len(start.networks) > 1:
            raise DisflError(
                f"start_from: {self.start_from} has several networks, as after disfl fit; use one with one"
            )
        if not isinstance(start, EncoderEvidence) or shape != (
            [encoder.model_id for encoder in start.encoders],
            start.networks[0].channels,
        ):
            raise DisflError(f"start_from: {self.start_from} has other encoders or channels than these settings")
        network.load_state_dict(start.networks[0].state_dict())


def encoded_copy(example: Example, number: int, encoders: Sequence[CachedEncoder]) -> tuple[Example, list[Path]]:
    """An augmented copy's targets, and the files of its encodings. Its audio is made only if they are missing."""
    seed = zlib.crc32(f"{example.id} {number}".encode())
    targets = at_speed(example.targets, SPEEDS[seed % len(SPEEDS)])

    def encode(encoder: CachedEncoder) -> Tensor:
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            samples = augmented(framed(example.samples).view(1, -1), len(targets))[0]
        return encoder.encoder.batch([samples])[0].half()

    files = []
    for encoder in encoders:
        key = f"{encoder.cache.model_id} copy {seed}".encode() + example.samples.numpy().tobytes()
        files.append(cached_file(encoder.cache.folder, key, partial(encode, encoder)))
    return replace(example, targets=targets), files
