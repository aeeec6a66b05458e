"""Teaching the `lite` network what a `default` tagger and its encoder know."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.utils.checkpoints import Checkpointer
from speechbrain.utils.epoch_loop import EpochCounter
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, interpolate, mse_loss
from torch.utils.data import DataLoader

from disfl_plugin.errors import DisflError
from disfl_plugin.functional.batching import in_batches
from disfl_plugin.functional.runs import runs
from disfl_plugin.storage.cache import load_cached
from disfl_plugin.tagging.candidates import EVIDENCE_FEATURES
from disfl_plugin.tagging.evidence import EncoderEvidence
from disfl_plugin.tagging.lite import MELS, LiteEvidence
from disfl_plugin.tagging.network import FILLER, LOGITS, Evidence
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.brain import CropBrain, CropTrainer
from disfl_plugin.tagging.training.decision import with_features
from disfl_plugin.tagging.training.examples import Example
from disfl_plugin.tagging.training.targets import UNLABELLED, evidence_loss

_COMPONENTS = 192  # of the encoder's frames, which the student learns to predict: they teach it phones
_TEMPERATURE = 2
_WARP, _STRETCH = 0.16, 0.15


class StudentBrain(CropBrain):
    """A batch's frames are the student's spectra, the teacher's logits and the encoder's components."""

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

    def compute_forward(self, batch: Sequence[Tensor], stage: sb.Stage) -> tuple[Tensor, ...]:
        rows, targets, mask = _stretched(*(part.to(self.device) for part in batch))
        spectra, taught = rows.float().tensor_split([2 * MELS], -1)
        with torch.autocast(rows.device.type, enabled=False):
            features = self.modules.student.features(_other_voices(spectra))
        hidden = self.modules.student.network.hidden(features, mask)[mask]
        return self.modules.student.network.output(hidden), self.modules.probe(hidden), taught[mask], targets[mask]

    def compute_objectives(self, outputs: tuple[Tensor, ...], batch: Sequence[Tensor], stage: sb.Stage) -> Tensor:
        logits, components, taught, targets = (part.float() for part in outputs)
        return (
            0.5 * evidence_loss(logits, targets, targets[:, 0] != UNLABELLED)
            + _imitation_loss(logits, taught[:, :LOGITS])
            + 12 * mse_loss(components, taught[:, LOGITS:])
        )


def _imitation_loss(logits: Tensor, taught: Tensor) -> Tensor:
    student, teacher = Evidence.of(logits / _TEMPERATURE), Evidence.of(taught / _TEMPERATURE)
    return _TEMPERATURE**2 * (
        0.3 * cross_entropy(student.kind, teacher.kind.softmax(-1))
        + 3 * binary_cross_entropy_with_logits(student.filler, teacher.filler.sigmoid())
        + 2 * binary_cross_entropy_with_logits(student.held, teacher.held.sigmoid())
        + 0.1 * cross_entropy(student.sound, teacher.sound.softmax(-1))
    )


def _stretched(rows: Tensor, targets: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each crop spoken at another pace. All come out equally long."""
    pace = 1 + _STRETCH * (2 * torch.rand(len(rows), 1, device=rows.device) - 1)
    frames = (torch.arange(int(rows.shape[1] / (1 + _STRETCH)), device=rows.device) * pace).long()
    picked = torch.arange(len(rows), device=rows.device)[:, None], frames
    targets = targets[picked]
    targets[..., 1] /= pace
    return rows[picked], targets, mask[picked]


def _other_voices(spectra: Tensor) -> Tensor:
    """Each crop through another length of vocal tract, and another microphone."""
    count, device = len(spectra), spectra.device
    bands = torch.arange(MELS, device=device)
    places = (bands * (1 + _WARP * (2 * torch.rand(count, 1, device=device) - 1))).clamp(max=MELS - 1)
    warp = (1 - (bands[:, None] - places[:, None]).abs()).clamp(min=0)
    tilt = interpolate(0.6 * torch.randn(count, 1, 6, device=device), MELS, mode="linear", align_corners=True)
    return (spectra.reshape(count, -1, MELS) @ warp + tilt).reshape(spectra.shape)


@dataclass
class Distiller(CropTrainer):
    """``mix`` has the origins of examples, and ``filler`` for crops around a filler."""

    channels: int

    def distil(self, teacher: Tagger, examples: Sequence[Example], folder: Path, run_opts: dict[str, Any]) -> Tagger:
        """Checkpoints go in ``folder``."""
        if not isinstance(teacher.source, EncoderEvidence):
            raise DisflError("the teacher must be a tagger like default")
        torch.manual_seed(self.seed)
        modules = {"student": LiteEvidence(self.channels), "probe": nn.Linear(self.channels, _COMPONENTS)}
        counter = EpochCounter(self.epochs)
        checkpointer = Checkpointer(folder, modules | {"counter": counter})
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            lessons = list(self._lessons(teacher.source, examples, Path(scratch)))
            brain = StudentBrain(modules, None, self.schedule(lessons, self.seed), run_opts, checkpointer)
            brain.fit(counter, DataLoader(brain.hparams.crops, self.batch_size))
        # The student speaks on the teacher's scale, and that decision was fitted on speakers unseen by its networks.
        return Tagger(brain.modules.student.cpu(), with_features(teacher.decision, EVIDENCE_FEATURES))

    @torch.inference_mode()
    def _lessons(self, teacher: EncoderEvidence, examples: Sequence[Example], folder: Path) -> Iterator[Example]:
        device, margin = teacher.encoder.positions.device, self.crop_frames * 2 // 3
        mean, axes = _principal_axes(examples[:: len(examples) // 300 + 1])
        for number, example in enumerate(examples):
            frames = load_cached(example.frames_file)
            logits = in_batches(teacher.logits, [frames.to(device)])[0].cpu()
            rows = torch.cat([load_cached(example.spectra_file), logits, (frames - mean) @ axes], 1).half().numpy()
            parts = [(example.origin, slice(None))] + [
                ("filler", slice(max(0, start - margin), end + margin))
                for start, end in runs((example.targets[:, 0] == FILLER).numpy())
                if example.origin == "hesitant"
            ]
            for index, (origin, part) in enumerate(parts):
                np.save(file := folder / f"{number}-{index}.npy", rows[part])
                yield replace(example, origin=origin, frames_file=file, targets=example.targets[part])


def _principal_axes(examples: Iterable[Example]) -> tuple[Tensor, Tensor]:
    """The frames' mean, and axes on which the components have a mean variance of 1, halfway to white."""
    frames = torch.cat([load_cached(example.frames_file) for example in examples])
    variances, axes = (part[..., -_COMPONENTS:] for part in torch.linalg.eigh(frames.T.cov()))
    return frames.mean(0), axes * variances**-0.25 / variances.sqrt().mean().sqrt()
