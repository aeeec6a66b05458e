import numpy as np
import pytest
import torch
from hyperpyyaml import load_hyperpyyaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from disfl_plugin import functional as F
from disfl_plugin import transforms as T

TRANSFORMS = {
    "zscore": T.ZScore(),
    "crossings": T.ZeroCrossings(),
    "energy": T.ShortTimeEnergy(),
    "zcr": T.ZCR(),
    "pre-emphasis": T.PreEmphasis(),
    "frames": T.HammingFrames(),
    "pitch": T.Pitch(),
    "subtraction": T.SpectralSubtraction(),
    "wavelets": T.WaveletEnergies(),
    "speech by pitch": T.SpeechFrames(),
    "speech by centroid": T.SpeechFrames(cue="centroid"),
    "formants": T.Formants(),
    "log_mel": T.LogMel(),
    "mfcc": T.MFCC(),
    "lpc": T.LPC(),
    "lpcc": T.LPCC(),
    "weighted lpcc": T.WeightedLPCC(),
    "plp": T.PLP(),
    "statistics": T.SegmentStatistics(T.MFCC()),
    "voiced statistics": T.SegmentStatistics(T.Pitch(), skip_zeros=True),
    "thesis": T.ThesisFeatures(),
    **{detector: T.Endpoints(detector) for detector in ("energy", "energy_zcr", "energy_hod")},
    "lme": T.LME(),
    "lme rules_02": T.LME("rules_02"),
    "lme peaks": T.LME(method="peaks"),
    "lme distance": T.LME(method="distance", distance=20),
    "lme height": T.LME(method="height"),
}
each_transform = pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)


@each_transform
@pytest.mark.parametrize("relative", [False, True])
def test_padded_batch_equals_single(transform, relative, sample):
    speech, lengths = sample[8000:].double(), torch.tensor([16000, 9001, 330, 100, 2])
    batch = torch.randn(5, 16000, dtype=torch.float64) * 9  # padding that would show if it were read
    for row, length in zip(batch, lengths, strict=True):
        row[:length] = speech[:length]
    together = transform(batch, lengths / 16000 if relative else lengths)
    for values, length in zip(together, lengths, strict=True):
        alone = transform(speech[:length])
        if alone.shape != values.shape:
            assert (values[..., alone.shape[-1] :] == 0).all()
            values = values[..., : alone.shape[-1]]
        torch.testing.assert_close(values, alone, atol=1e-5, rtol=1e-5)


@each_transform
def test_any_leading_dimensions(transform):
    batch = torch.randn(2, 3, 2000, dtype=torch.float64)
    torch.testing.assert_close(transform(batch)[1, 2], transform(batch[1, 2]))
    lengths = torch.tensor([[2000, 900, 800], [700, 600, 1500]])
    torch.testing.assert_close(transform(batch, lengths)[1], transform(batch[1], lengths[1]))


@each_transform
@pytest.mark.parametrize("length", [0, 1, 3, 100, 4000])
@pytest.mark.parametrize("level", [0.0, 0.3])
def test_silent_constant_and_short_input_is_finite(transform, length, level):
    assert transform(torch.full((length,), level)).isfinite().all()


@each_transform
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_equals_cpu(transform, sample):
    expected = transform(sample.double())
    torch.testing.assert_close(transform(sample.double().cuda()).cpu(), expected, atol=1e-4, rtol=1e-4)


@given(st.integers(0, 1000), st.floats(0, 1.5))
def test_lme_equals_scipy_find_peaks(seed, offset):
    signal = np.random.default_rng(seed).normal(offset, 1, 500).round(1)
    midrange = (signal.max() + signal.min()) / 2
    peaks, _ = find_peaks(signal, threshold=midrange if midrange >= 0.4 else 0.001)
    expected = signal[peaks].std(ddof=1) if len(peaks) > 1 else 0
    assert float(F.lme(torch.from_numpy(signal))) == pytest.approx(expected)


def test_lme_readings_on_a_known_signal():
    signal = torch.tensor([0, 1, 0, 4, 0, 2, 0, 7, 0, 3, 0.0])
    assert F.lme(signal, rule="fixed") == pytest.approx(np.std([1, 4, 2, 7, 3], ddof=1))
    assert F.lme(signal) == pytest.approx(np.std([4, 7], ddof=1))  # the midrange is 3.5
    assert F.lme(signal, rule="rules_02") == F.lme(signal, rule="fixed")
    assert F.lme(signal, rule="fixed", method="peaks") == pytest.approx(np.std([4, 7], ddof=1))
    assert F.lme(signal, method="distance", distance=3) == pytest.approx(np.std([4, 7], ddof=1))
    assert F.lme(signal, method="height", alpha=0.4) == pytest.approx(np.std([4, 7, 3], ddof=1))


def test_zcr_counts_crossings_per_frame():
    tone = torch.sin(2 * torch.pi * 500 * torch.arange(16000) / 16000 + 0.1)
    assert T.ZCR()(tone + 5) == pytest.approx(20, abs=1)


def test_sample_counts_given_as_floats_are_refused():
    with pytest.raises(ValueError, match="relative"):
        T.ZCR()(torch.randn(1, 800), torch.tensor([800.0]))


def test_from_a_speechbrain_yaml():
    features = load_hyperpyyaml("""
        features: !new:speechbrain.nnet.containers.LengthsCapableSequential
            both: !new:disfl_plugin.transforms.SpeechBrainFeatures
                - !new:disfl_plugin.transforms.ZeroCrossings
                - !new:disfl_plugin.transforms.LME
    """)["features"]
    wavs = torch.randn(2, 1600)
    values = features(wavs, lengths=torch.tensor([1.0, 0.5]))
    assert values.shape == (2, 9, 2)
    torch.testing.assert_close(values[1, :4, 0], T.ZeroCrossings()(wavs[1, :800]))
    torch.testing.assert_close(values[1, 0, 1], T.LME()(wavs[1, :800]))
