"""Training the evidence networks with SpeechBrain."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import speechbrain as sb
import torch
from speechbrain.utils.checkpoints import Checkpointer
from speechbrain.utils.epoch_loop import EpochCounter
from torch import Tensor
from torch.utils.data import DataLoader

from disfl_plugin.tagging.network import EvidenceNetwork
from disfl_plugin.tagging.training.examples import Crops, Example
from disfl_plugin.tagging.training.targets import evidence_loss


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


class EvidenceBrain(CropBrain):
    def compute_forward(self, batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        frames, _, mask = batch
        logits: Tensor = self.modules.network(frames.to(self.device, self.hparams.dtype), mask.to(self.device))
        return logits

    def compute_objectives(self, logits: Tensor, batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        return evidence_loss(logits, *(part.to(self.device) for part in batch[1:]))


@dataclass
class CropTrainer:
    """The settings that every network on `Crops` is trained with."""

    mix: dict[str, float]
    epochs: int
    steps_per_epoch: int
    batch_size: int
    crop_frames: int
    lr: float
    weight_decay: float
    seed: int

    def schedule(self, examples: Sequence[Example], seed: int) -> dict[str, Any]:
        """A `CropBrain`'s hparams."""
        crops = Crops(examples, self.mix, self.steps_per_epoch * self.batch_size, self.crop_frames, seed)
        return vars(self) | {"crops": crops, "steps": self.epochs * self.steps_per_epoch}


@dataclass
class NetworkTrainer(CropTrainer):
    """Trains one network for each set of held-out folds that is asked for, resuming from checkpoints."""

    make_network: Callable[[int], EvidenceNetwork]

    def train(
        self,
        examples: Sequence[Example],
        width: int,
        folder: Path,
        run_opts: dict[str, Any],
        held_out: Iterable[int],
    ) -> EvidenceNetwork:
        folds = sorted(held_out)
        seed = self.seed + sum(1 << fold for fold in folds)
        torch.manual_seed(seed)
        network, counter = self.make_network(width), EpochCounter(self.epochs)
        seen = [example for example in examples if example.fold not in folds]
        dtype = torch.bfloat16 if run_opts.get("precision") == "bf16" else torch.float32
        name = "without-" + ("-".join(map(str, folds)) or "none")
        brain = EvidenceBrain(
            {"network": network},
            partial(torch.optim.AdamW, lr=self.lr, weight_decay=self.weight_decay, fused=True),
            self.schedule(seen, seed) | {"dtype": dtype},
            run_opts,
            Checkpointer(folder / name, {"network": network, "counter": counter}),
        )
        brain.fit(counter, DataLoader(brain.hparams.crops, self.batch_size))
        return network.cpu().eval()
