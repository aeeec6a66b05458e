"""torchaudio-style modules over `disfl_plugin.functional`. Each takes ``(waveform, lengths=None)``."""

from disfl_plugin.transforms.detection import SpectralSubtraction, SpeechFrames, WaveletEnergies
from disfl_plugin.transforms.pitch import Pitch
from disfl_plugin.transforms.segments import Endpoints, SegmentStatistics, ThesisFeatures
from disfl_plugin.transforms.spectral import LPC, LPCC, MFCC, PLP, Formants, LogMel, SpectralFeatures, WeightedLPCC
from disfl_plugin.transforms.speechbrain import SpeechBrainFeatures
from disfl_plugin.transforms.time_domain import (
    LME,
    ZCR,
    Frames,
    HammingFrames,
    PreEmphasis,
    ShortTimeEnergy,
    ZeroCrossings,
    ZScore,
)

__all__ = [
    "LME",
    "LPC",
    "LPCC",
    "MFCC",
    "PLP",
    "ZCR",
    "Endpoints",
    "Formants",
    "Frames",
    "HammingFrames",
    "LogMel",
    "Pitch",
    "PreEmphasis",
    "SegmentStatistics",
    "ShortTimeEnergy",
    "SpectralFeatures",
    "SpectralSubtraction",
    "SpeechBrainFeatures",
    "SpeechFrames",
    "ThesisFeatures",
    "WaveletEnergies",
    "WeightedLPCC",
    "ZScore",
    "ZeroCrossings",
]
