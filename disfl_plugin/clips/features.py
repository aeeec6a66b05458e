"""The ways to turn a clip into one vector. Each is a set of plain settings, which a model file stores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from disfl_plugin import transforms as T
from disfl_plugin.audio.reading import Audio, audio_name, read_blocks
from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.errors import AudioError
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.framing import at_least
from disfl_plugin.transforms.segments import Detector

LONGEST_CLIP_S = 30
FOOK_TRANSFORMS = {"LPC": T.LPC, "LPCC": T.LPCC, "WLPCC": T.WeightedLPCC, "PLP": T.PLP, "MFCC": T.MFCC}


def read_clip(audio: Audio, sample_rate: int = SAMPLE_RATE) -> Tensor:
    clip = torch.zeros(0)
    for block in read_blocks(audio, sample_rate):
        clip = torch.cat([clip, block])
        if len(clip) > LONGEST_CLIP_S * SAMPLE_RATE:
            raise AudioError(
                f"{audio_name(audio)}: a clip may last {LONGEST_CLIP_S} s at most; give start and end in a CSV"
            )
    return at_least(clip, 1)


@dataclass(frozen=True)
class ThesisVector:
    """Some of the thesis's nine numbers, after endpoint detection."""

    names: Sequence[str] = T.ThesisFeatures.NAMES
    detector: Detector | None = "energy_hod"
    ceiling_hz: float = 5500

    @cached_property
    def _transforms(self) -> tuple[T.Endpoints | None, T.ThesisFeatures]:
        return T.Endpoints(self.detector) if self.detector else None, T.ThesisFeatures(ceiling_hz=self.ceiling_hz)

    def trimmed(self, clip: Tensor) -> Tensor:
        endpoints = self._transforms[0]
        return endpoints.trim(clip)[0] if endpoints else clip

    def __call__(self, clip: Tensor) -> Tensor:
        values: Tensor = self._transforms[1](self.trimmed(clip))
        return values[[T.ThesisFeatures.NAMES.index(name) for name in self.names]]


@dataclass(frozen=True)
class FookVector:
    """The mean and standard deviation of one of Fook et al.'s features, on frames that overlap by a third."""

    feature: str
    order: int
    frame_ms: float

    @cached_property
    def _transform(self) -> torch.nn.Module:
        frames = FOOK_TRANSFORMS[self.feature](SAMPLE_RATE, self.frame_ms, self.frame_ms * 2 / 3, self.order)
        return torch.nn.Sequential(T.ZScore(), T.PreEmphasis(0.9375), T.SegmentStatistics(frames))

    def __call__(self, clip: Tensor) -> Tensor:
        values: Tensor = self._transform(clip)
        return values


@dataclass
class EncoderVector:
    """The mean of a pretrained encoder's frames."""

    source: str = "openai/whisper-base"
    layers: Sequence[int] = (4, 5, 6)
    fingerprint: str = ""

    def load(self, folder: str | None = None, device: str = "cpu") -> "EncoderVector":
        self._encoder = WhisperEncoder.matching(self.source, self.layers, self.fingerprint, folder).to(device)
        self.fingerprint = self._encoder.fingerprint
        return self

    def __call__(self, clip: Tensor) -> Tensor:
        frames: Tensor = self._encoder(clip)
        return frames.mean(0).cpu()


Vector = ThesisVector | FookVector | EncoderVector


@torch.inference_mode()
def vectors(vector: Callable[[Tensor], Tensor], clips: Sequence[Tensor]) -> np.ndarray:
    return torch.stack([vector(clip) for clip in clips]).double().numpy()
