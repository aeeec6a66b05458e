"""What all training with SpeechBrain shares here: the schedule, the checkpoints and the settings."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import speechbrain as sb
import torch
from speechbrain.utils.checkpoints import Checkpointer
from speechbrain.utils.epoch_loop import EpochCounter
from torch import nn
from torch.utils.data import DataLoader

from disfl_plugin.tagging.source import Source
from disfl_plugin.tagging.training.cached import CachedEncoder
from disfl_plugin.tagging.training.crops import Crops, InputReader
from disfl_plugin.tagging.training.examples import Example


class ScheduledBrain(sb.Brain):
    """Takes ``steps`` from its hparams, and saves a checkpoint after each epoch."""

    def on_fit_start(self) -> None:
        super().on_fit_start()
        self._set_learning_rates()

    def on_fit_batch_end(self, *_: Any) -> None:
        self._set_learning_rates()

    def _set_learning_rates(self) -> None:
        """Up for a tenth of the steps, then down to 0. It follows from the step, so it resumes with it."""
        done = (self.optimizer_step + 0.5) / self.hparams.steps
        for group in (group for optimizer in self.optimizers_dict.values() for group in optimizer.param_groups):
            group["lr"] = group.setdefault("peak_lr", group["lr"]) * max(0.0, min(done / 0.1, (1 - done) / 0.9))

    def on_stage_end(self, stage: sb.Stage, loss: float, epoch: int) -> None:
        self.checkpointer.save_and_keep_only(meta={"loss": loss})


class CropBrain(ScheduledBrain):
    """Draws other ``crops`` in each epoch."""

    def on_stage_start(self, stage: sb.Stage, epoch: int) -> None:
        self.hparams.crops.epoch = epoch


@dataclass(kw_only=True)
class Trainer:
    """The settings that every evidence network is trained with.

    Attributes:
        encoders: The names of the encoders that it uses, among the recipe's.
        mix: Each origin's share of the crops.
        crop_frames: The length of a crop, in 20 ms frames.
        start_from: A tagger whose weights the recipe starts from, or None.
    """

    encoders: list[str]
    mix: dict[str, float]
    epochs: int
    seed: int
    steps_per_epoch: int = 200
    batch_size: int = 16
    crop_frames: int = 120
    channels: int = 96
    dropout: float = 0.25
    lr: float = 0.002
    weight_decay: float = 0.05
    start_from: str | None = None

    def train(
        self,
        examples: Sequence[Example],
        encoders: Sequence[CachedEncoder],
        folder: Path,
        run_opts: dict[str, Any],
        start: Source | None = None,
    ) -> Source:
        """Train a source of evidence, or resume it from its checkpoint in ``folder``.

        ``start`` is a source of the same shape whose weights are trained further, or None for random ones.
        """
        raise NotImplementedError

    def checkpoint_name(self, examples: Sequence[Example], modules: nn.Module, *others: object) -> str:
        """It changes with every setting, every example and the first weights, so nothing stale is ever resumed."""
        digest = hashlib.sha256(repr((self, others)).encode())
        for weight in modules.state_dict().values():
            digest.update(weight.cpu().numpy().tobytes())
        for example in examples:
            digest.update(f"{example.id} {example.corpus} {example.origin}".encode())
            digest.update(example.samples.contiguous().numpy().data)
            digest.update(example.targets.contiguous().numpy().data)
        return digest.hexdigest()[:16]

    def fit(
        self,
        brain_class: type[CropBrain],
        modules: dict[str, nn.Module],
        examples: Sequence[Example],
        read_input: InputReader,
        folder: Path,
        run_opts: dict[str, Any],
    ) -> None:
        """Train ``modules`` in place, with checkpoints in ``folder``."""
        crops = Crops(
            examples, read_input, self.mix, self.steps_per_epoch * self.batch_size, self.crop_frames, self.seed
        )
        counter = EpochCounter(self.epochs)
        brain = brain_class(
            modules,
            partial(torch.optim.AdamW, lr=self.lr, weight_decay=self.weight_decay, fused=True),
            vars(self) | {"crops": crops, "steps": self.epochs * self.steps_per_epoch},
            run_opts,
            Checkpointer(folder, modules | {"counter": counter}),
        )
        brain.fit(counter, DataLoader(crops, self.batch_size))
