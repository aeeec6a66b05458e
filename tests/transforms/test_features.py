"""The features against outside tools, and on signals whose answer is known. docs/transforms.md has the tolerances."""

import librosa
import numpy as np
import parselmouth
import pytest
import torch
import torchaudio
from scipy import linalg, signal, stats

from disfl_plugin import transforms as T
from disfl_plugin.audio.reading import read_audio

RATE = 16000
TIME = np.arange(RATE) / RATE


@pytest.fixture(params=["sample", "librispeech/121-121726-0000.flac", "mfa/cold_corpus.flac", "ami/ES2003a.flac"])
def speech(request, sample):
    return sample if request.param == "sample" else read_audio(request.getfixturevalue("data") / request.param)


def frame_times(frames):
    return 0.01 + 0.01 * np.arange(frames.shape[-1])


def vowel(f0, formants, bandwidth=80):
    sound = (np.diff(np.floor(TIME * f0), prepend=-1) > 0).astype(float)
    for hertz in formants:
        pole = np.exp((-np.pi * bandwidth + 2j * np.pi * hertz) / RATE)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    return torch.from_numpy(sound / abs(sound).max()).float()


def test_f0_is_within_5_percent_of_praat(speech):
    hertz, voiced = T.Pitch()(speech).numpy()
    track = parselmouth.Sound(speech.numpy(), RATE).to_pitch_ac(0.01, 75, pitch_ceiling=500)
    praat = np.nan_to_num([track.get_value_at_time(time) for time in frame_times(hertz)])
    both = (voiced > 0) & (praat > 0)
    assert (abs(hertz[both] / praat[both] - 1) < 0.05).mean() >= 0.9
    assert ((voiced > 0) == (praat > 0)).mean() >= 0.85


def test_f1_and_f2_are_within_10_percent_of_praat(speech):
    ours = T.Formants()(speech).numpy()
    voiced = T.Pitch()(speech)[1].numpy() > 0
    track = parselmouth.Sound(speech.numpy(), RATE).to_formant_burg(0.01)
    for number in (1, 2):
        praat = np.array([track.get_value_at_time(number, time) for time in frame_times(ours)])[voiced]
        assert np.median(ours[number - 1, voiced]) == pytest.approx(np.nanmedian(praat), rel=0.1)
        assert np.nanmedian(abs(ours[number - 1, voiced] / praat - 1)) < 0.1


@pytest.mark.parametrize("f0", [80, 123.4, 220, 470])
def test_f0_of_a_known_tone(f0):
    tone = sum(np.sin(2 * np.pi * f0 * harmonic * TIME) / harmonic for harmonic in range(1, 5))
    hertz, voiced = T.Pitch()(torch.from_numpy(tone).float())[:, 2:-2]
    assert voiced.all() and hertz.tolist() == pytest.approx([f0] * len(hertz), rel=0.005)


def test_noise_and_silence_are_unvoiced():
    assert T.Pitch()(torch.cat([torch.randn(RATE), torch.zeros(RATE)])).sum() == 0


def test_formants_of_a_known_vowel():
    # Order 10 up to Nyquist fits these five resonances exactly.
    found = T.Formants(win_ms=100, ceiling_hz=8000, pre_emphasis=0)(vowel(80, [700, 1200, 2600, 3500, 4500], 150))
    assert found[:4].median(-1).values.tolist() == pytest.approx([700, 1200, 2600, 3500], rel=0.02)
    assert found[4:].median(-1).values.tolist() == pytest.approx([150] * 4, rel=0.15)


def test_front_end_equals_scipy_and_librosa(sample):
    x = sample.double().numpy()
    frames = librosa.util.frame(x, frame_length=320, hop_length=160) * np.hamming(320)[:, None]
    np.testing.assert_allclose(T.ZScore()(sample), stats.zscore(x, ddof=1), atol=1e-4)
    np.testing.assert_allclose(T.PreEmphasis()(sample), signal.lfilter([1, -0.95], 1, x), atol=1e-6)
    np.testing.assert_allclose(T.HammingFrames()(sample), frames, atol=1e-6)
    np.testing.assert_allclose(T.ShortTimeEnergy()(sample), (frames**2).sum(0), rtol=1e-4)
    rate = librosa.feature.zero_crossing_rate(x, frame_length=320, hop_length=160, center=False)
    np.testing.assert_allclose(T.ZeroCrossings()(sample), rate[0] * 320)


def test_mfcc_and_log_mel_equal_torchaudio(sample):
    mel = {"n_fft": 512, "win_length": 320, "hop_length": 160, "n_mels": 26, "center": False}
    window = {"window_fn": lambda size: torch.hamming_window(size, periodic=False)}
    expected = torchaudio.transforms.MFCC(RATE, 14, log_mels=True, melkwargs=mel | window)
    padded = torch.nn.functional.pad(sample, (96, 96))  # torchaudio centres the window in the FFT
    torch.testing.assert_close(T.MFCC(with_c0=True)(sample), expected(padded), atol=2e-3, rtol=1e-4)
    bands = expected.MelSpectrogram(padded).add(1e-16).log()
    torch.testing.assert_close(T.LogMel(n_mels=26)(sample), bands, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize("order", [2, 8, 14])
def test_lpc_and_its_cepstra_equal_scipy(order, sample):
    speech = sample[8000:16000].double() + 1e-4 * torch.randn(8000)
    predictors, cepstra, weighted = (kind(order=order)(speech).T.numpy() for kind in (T.LPC, T.LPCC, T.WeightedLPCC))
    for index, frame in enumerate(T.HammingFrames()(speech).T.numpy()):
        lags = signal.correlate(frame, frame)[len(frame) - 1 :][: order + 1]
        expected = linalg.solve_toeplitz(lags[:-1], lags[1:])
        np.testing.assert_allclose(predictors[index], expected, atol=2e-3)
        from_spectrum = 2 * np.fft.irfft(-np.log(abs(np.fft.rfft(np.r_[1, -expected], 1 << 14))))
        np.testing.assert_allclose(cepstra[index], from_spectrum[1 : order + 1], atol=2e-3)
    np.testing.assert_allclose(weighted, cepstra * (1 + order / 2 * np.sin(np.pi * np.arange(1, order + 1) / order)))


def test_lpc_finds_a_known_process():
    noise = np.random.default_rng(0).normal(size=RATE)
    process = torch.from_numpy(signal.lfilter([1], [1, -1.2, 0.6], noise))
    assert T.LPC(win_ms=200, order=2)(process).mean(-1).tolist() == pytest.approx([1.2, -0.6], abs=0.02)


@pytest.mark.parametrize("hertz", [500, 1000, 2500])
def test_plp_peaks_at_a_tone_on_the_bark_scale(hertz):
    tone = torch.from_numpy(np.sin(2 * np.pi * hertz * TIME)) + 0.01 * torch.randn(RATE)
    cepstra = T.PLP(order=12)(tone)
    envelope = np.fft.rfft(np.r_[0, cepstra.mean(-1)], 2000).real
    assert envelope.argmax() / 1000 * 6 * np.arcsinh(8000 / 600) == pytest.approx(6 * np.arcsinh(hertz / 600), abs=0.6)
    torch.testing.assert_close(T.PLP(order=12)(tone * 30), cepstra, atol=1e-4, rtol=0)


def test_a_shared_spectrum_changes_nothing(sample):
    parts = T.MFCC(), T.LPC(), T.PLP()
    assert torch.equal(T.SpectralFeatures(*parts)(sample), torch.cat([part(sample) for part in parts]))


def test_long_input_and_large_batches_equal_their_parts(sample):
    long = sample.repeat(5)
    torch.testing.assert_close(T.MFCC()(long)[:, 3000:3099], T.MFCC()(long[480000:496000]), atol=1e-3, rtol=1e-4)
    batch = long[: 30 * RATE].reshape(3, 10, RATE)
    torch.testing.assert_close(T.MFCC()(batch)[2, 7], T.MFCC()(batch[2, 7]), atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(("detector", "start_s"), [("energy", 0.5), ("energy_zcr", 0.4), ("energy_hod", 0.5)])
def test_endpoints_of_a_weak_hiss_and_a_vowel(detector, start_s):
    sound = 0.002 * torch.sin(2 * torch.pi * 100 * torch.from_numpy(TIME).float())
    sound[6400:8000] += 0.003 * torch.randn(1600)
    sound[8000:12800] += vowel(120, [600, 1100])[:4800]
    endpoints = T.Endpoints(detector)
    start, end = endpoints(sound).tolist()
    assert (start / RATE, end / RATE) == pytest.approx((start_s, 0.8), abs=0.02)
    trimmed, length = endpoints.trim(sound)
    assert torch.equal(trimmed, sound[start:end]) and length == end - start
    assert endpoints(torch.zeros(5001)).tolist() == [0, 5001]


def test_a_steady_vowel_has_less_spread_than_a_changing_one():
    steady = vowel(100, [700, 1200, 2600, 3500, 4500])
    changing = torch.cat([steady[:8000], 0.4 * vowel(160, [300, 2200, 3000, 3900, 4800])[:8000]])
    assert (T.ThesisFeatures()(steady)[:7] < T.ThesisFeatures()(changing)[:7] / 3).all()
