"""Training the `lite` network, which hears only mel spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import speechbrain as sb
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from disfl_plugin.errors import DisflError
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.grid import FRAME_SAMPLES
from disfl_plugin.tagging.lite import MELS, LiteEvidence
from disfl_plugin.tagging.network import LOGITS
from disfl_plugin.tagging.source import Source
from disfl_plugin.tagging.training.augmentation import SPEEDS, augmented
from disfl_plugin.tagging.training.brain import CropBrain, Trainer
from disfl_plugin.tagging.training.cached import CachedEncoder
from disfl_plugin.tagging.training.examples import Example
from disfl_plugin.tagging.training.targets import at_speed, evidence_loss

_COMPONENTS = 128  # of an encoder's output, which the student learns to predict as well: they teach it phones
_EXAMPLES_FOR_AXES = 300


class StudentBrain(CropBrain):
    """A batch holds samples, and targets that are followed by the encoder's components."""

    def init_optimizers(self) -> None:
        # On this little data, Muon learns in a third of the steps that AdamW needs.
        matrices = [layer.weight for layer in self.modules.student.network.taps]
        others = [weight for weight in self.modules.parameters() if all(weight is not own for own in matrices)]
        settings = {"lr": self.hparams.lr, "weight_decay": self.hparams.weight_decay}
        self.optimizers_dict = {
            "muon": torch.optim.Muon(matrices, adjust_lr_fn="match_rms_adamw", **settings),
            "adam": torch.optim.AdamW(others, fused=True, **settings),
        }
        self.checkpointer.add_recoverables(self.optimizers_dict)

    def compute_forward(self, batch: Sequence[Tensor], stage: sb.Stage) -> tuple[Tensor, Tensor, Tensor]:
        student = self.modules.student
        samples, targets, _ = (part.to(self.device) for part in batch)
        with torch.autocast(samples.device.type, enabled=False):
            targets = at_speed(targets, SPEEDS[int(torch.randint(len(SPEEDS), ()))])
            waveforms = augmented(samples.flatten(1), targets.shape[1])
            features = student.features(_warped(student.spectra(waveforms), self.hparams.warp))
        real = ~targets[..., -1].isnan()
        hidden = student.network.hidden(student.convolved(features), real)
        return student.network.output(hidden), self.modules.probe(hidden), targets

    def compute_objectives(self, outputs: Sequence[Tensor], batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        logits, predicted, targets = outputs
        components = targets[..., LOGITS:]
        component_loss = mse_loss(predicted.float() * ~components.isnan(), components.nan_to_num())
        loss: Tensor = evidence_loss(logits, targets[..., :LOGITS]) + self.hparams.component_weight * component_loss
        return loss


def _warped(spectra: Tensor, most: float) -> Tensor:
    """Each crop through another length of vocal tract: its mel bands stretched by up to ``most``."""
    bands = torch.arange(MELS, device=spectra.device)
    factors = 1 + most * (2 * torch.rand(len(spectra), 1, device=spectra.device) - 1)
    places = (bands * factors).clamp(max=MELS - 1)
    interpolation = (1 - (bands[:, None] - places[:, None]).abs()).clamp(min=0)
    return (spectra.reshape(len(spectra), -1, MELS) @ interpolation).reshape(spectra.shape)


@dataclass(kw_only=True)
class LiteTrainer(Trainer):
    """Every crop is augmented afresh.

    Attributes:
        convolutions: The channels of each convolution across the mel bands.
        component_weight: The weight of the loss on the first encoder's principal components.
        warp: The most that the mel bands are stretched by, as a share.
    """

    convolutions: list[int]
    component_weight: float
    warp: float

    def train(
        self,
        examples: Sequence[Example],
        encoders: Sequence[CachedEncoder],
        folder: Path,
        run_opts: dict[str, Any],
        start: Source | None = None,
    ) -> LiteEvidence:
        torch.manual_seed(self.seed)
        student = LiteEvidence(self.channels, self.convolutions, self.dropout)
        if start:
            self._load(student, start)
        modules: dict[str, nn.Module] = {"student": student, "probe": nn.Linear(self.channels, _COMPONENTS)}
        name = self.checkpoint_name(examples, student, encoders[0].cache.model_id, run_opts["precision"])

        def read_input(index: int, frames: slice) -> Tensor:
            samples = examples[index].samples[frames.start * FRAME_SAMPLES : frames.stop * FRAME_SAMPLES]
            return at_least(samples, (frames.stop - frames.start) * FRAME_SAMPLES).view(-1, FRAME_SAMPLES)

        self.fit(StudentBrain, modules, _with_components(examples, encoders[0]), read_input, folder / name, run_opts)
        return student.eval()

    def _load(self, student: LiteEvidence, start: Source) -> None:
        if start.stored()[0] != student.stored()[0]:
            raise DisflError(f"start_from: {self.start_from} has other channels or convolutions than these settings")
        student.load_state_dict(start.state_dict())


@torch.no_grad()
def _with_components(examples: Sequence[Example], encoder: CachedEncoder) -> list[Example]:
    """The examples with the principal components of the encoder's output after their targets."""
    some = examples[:: len(examples) // _EXAMPLES_FOR_AXES + 1]
    outputs = torch.cat([encoder(example.samples) for example in some])
    mean = outputs.mean(0)
    variances, axes = (part[..., -_COMPONENTS:] for part in torch.linalg.eigh(outputs.T.cov()))
    # Halfway to white, with a mean variance of 1: the first components count most, but not alone.
    axes = axes * variances**-0.25 / variances.sqrt().mean().sqrt()
    extended = []
    for example in examples:
        components = ((encoder(example.samples) - mean) @ axes).cpu()
        extended.append(replace(example, targets=torch.cat([example.targets, components], 1).half()))
    return extended
