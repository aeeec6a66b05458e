"""Fine-tuning a CTC model with SpeechBrain."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import speechbrain as sb
import torch
from speechbrain.utils.checkpoints import Checkpointer
from speechbrain.utils.epoch_loop import EpochCounter
from torch import Tensor
from torch.utils.data import TensorDataset

from disfl_plugin.recognisers.lexicon_decoder import unit_names
from disfl_plugin.recognisers.training.model import TrainableCTC
from disfl_plugin.storage.cache import load_cached
from disfl_plugin.tagging.training.brain import ScheduledBrain


class CTCBrain(ScheduledBrain):
    """A batch holds positions in the hparams' ``inputs`` (cache files) and ``targets``."""

    def compute_forward(self, batch: Sequence[Tensor], stage: sb.Stage) -> list[Tensor]:
        return list(self.modules.model([load_cached(self.hparams.inputs[index]) for index in batch[0]]))

    def compute_objectives(self, log_probs: list[Tensor], batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        targets = [self.hparams.targets[index] for index in batch[0]]
        loss = torch.nn.functional.ctc_loss(
            torch.nn.utils.rnn.pad_sequence(log_probs),
            torch.cat(targets).to(self.device),
            torch.tensor(list(map(len, log_probs))),
            torch.tensor(list(map(len, targets))),
            self.hparams.blank,
            "sum",
            zero_infinity=True,
        )
        return loss / max(1, sum(map(len, targets)))


@dataclass
class CTCTrainer:
    epochs: int
    batch_size: int
    body_lr: float
    head_lr: float
    added_lr: float

    def train(
        self,
        model: TrainableCTC,
        inputs: Sequence[Path],
        units: Sequence[Sequence[str]],
        folder: Path,
        run_opts: dict[str, Any],
    ) -> None:
        """Resumes from ``folder``. Units that the model lacks, such as digits, are left out of the targets."""
        index_of = {name: index for index, name in enumerate(unit_names(model.vocabulary))}
        targets = [
            torch.tensor([index_of[unit] for unit in row if unit in index_of], dtype=torch.long) for row in units
        ]
        processes = torch.distributed.get_world_size() if torch.distributed.is_initialized() else 1
        steps = self.epochs * -(-len(inputs) // (self.batch_size * processes))
        groups = [
            {"params": model.body.parameters(), "lr": self.body_lr},
            {"params": model.head.parameters(), "lr": self.head_lr},
        ]
        groups += [{"params": model.added.parameters(), "lr": self.added_lr}] if model.added else []
        counter = EpochCounter(self.epochs)
        brain = CTCBrain(
            {"model": model},
            lambda _: torch.optim.AdamW(groups, fused=True),
            {"inputs": inputs, "targets": targets, "blank": model.vocabulary.blank, "steps": steps},
            {"find_unused_parameters": model.whole} | run_opts,
            Checkpointer(folder, {"model": model, "counter": counter}),
        )
        loader = {"batch_size": self.batch_size, "shuffle": True}
        brain.fit(counter, TensorDataset(torch.arange(len(inputs))), train_loader_kwargs=loader)
        model.eval()
