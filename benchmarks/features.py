"""Time the transforms and KDE-Bayes against their peers, on real speech, in one run."""

from collections.abc import Callable
from functools import partial

import librosa
import numpy as np
import parselmouth
import torch
from KDEpy import FFTKDE
from scipy import linalg, signal, stats
from spafe.features.lpc import lpc as spafe_lpc
from spafe.features.lpc import lpcc as spafe_lpcc
from spafe.features.rplp import plp as spafe_plp
from spafe.utils.preprocessing import SlidingWindow
from timing import best_time, data_folder, real_speech
from torchaudio import transforms as torchaudio_transforms

from disfl_plugin import transforms as T
from disfl_plugin.classify import KDEBayes
from disfl_plugin.functional.density import rule_of_thumb
from disfl_plugin.storage.tables import markdown_table

RATE = 16000
GRID = {"frame_length": 320, "hop_length": 160}
SPAFE = {"fs": RATE, "order": 11, "pre_emph": False, "window": SlidingWindow(0.02, 0.01, "hamming")}
HAMMING = np.hamming(320).astype(np.float32)[:, None]
TORCHAUDIO_MFCC = torchaudio_transforms.MFCC(
    RATE,
    14,
    log_mels=True,
    melkwargs={"n_fft": 512, "win_length": 320, "hop_length": 160, "n_mels": 26, "center": False},
)


def frames(x: np.ndarray) -> np.ndarray:
    return librosa.util.frame(x, **GRID) * HAMMING


def scipy_lme(z: np.ndarray) -> float:
    midrange = (z.max() + z.min()) / 2
    heights = z[signal.find_peaks(z, threshold=midrange if midrange >= 0.4 else 0.001)[0]]
    return heights.std(ddof=1) if len(heights) > 1 else 0.0


def scipy_lpc(x: np.ndarray) -> list[np.ndarray]:
    lags = librosa.autocorrelate(frames(x), max_size=11, axis=0).T
    return [linalg.solve_toeplitz(row[:-1], row[1:], check_finite=False) for row in lags if row[0] > 0]


def praat_pitch(x: np.ndarray) -> np.ndarray:
    return parselmouth.Sound(x, RATE).to_pitch_ac(0.01, 75, pitch_ceiling=500).selected_array["frequency"]


def praat_formants(x: np.ndarray) -> parselmouth.Formant:
    return parselmouth.Sound(x, RATE).to_formant_burg(0.01)


def librosa_mfcc(x: np.ndarray) -> np.ndarray:
    return librosa.feature.mfcc(y=x, sr=RATE, n_mfcc=14, n_fft=512, win_length=320, hop_length=160, n_mels=26)


def librosa_zcr(x: np.ndarray) -> np.ndarray:
    return librosa.feature.zero_crossing_rate(x, center=False, **GRID)


def nine_features(x: np.ndarray) -> list[float]:
    z = (x - x.mean()) / x.std()
    emphasised, track, f0 = librosa.effects.preemphasis(z, coef=0.95), praat_formants(z), praat_pitch(z)
    return [
        *(parselmouth.praat.call(track, "Get standard deviation", n, 0, 0, "hertz") for n in range(1, 5)),
        f0[f0 > 0].std() if f0.any() else 0,
        np.square(frames(emphasised)).sum(0).std(),
        librosa_mfcc(emphasised)[1:].std(1).mean(),
        scipy_lme(z),
        librosa_zcr(z).mean(),
    ]


# No library has the thesis's detectors. This one does less: a single threshold.
TRIM = {"librosa trim": partial(librosa.effects.trim, top_db=30, **GRID)}
CONTESTS: dict[str, tuple[torch.nn.Module, dict[str, Callable]]] = {
    "nine thesis features": (T.ThesisFeatures(), {"Praat + librosa": nine_features}),
    "z-score": (T.ZScore(), {"SciPy": stats.zscore}),
    "frames": (T.Frames(), {"librosa": partial(librosa.util.frame, **GRID)}),
    "energy": (T.ShortTimeEnergy(), {"librosa": lambda x: librosa.feature.rms(y=x, center=False, **GRID)}),
    "zero crossings": (T.ZeroCrossings(), {"librosa": librosa_zcr}),
    "LM-E": (T.LME(zscore=False), {"SciPy": scipy_lme}),
    "F0": (
        T.Pitch(),
        {
            "Praat": praat_pitch,
            "librosa yin": partial(librosa.yin, fmin=75, fmax=500, sr=RATE, frame_length=640, hop_length=160),
        },
    ),
    "formants": (T.Formants(), {"Praat": praat_formants}),
    "MFCC": (T.MFCC(), {"librosa": librosa_mfcc, "torchaudio": lambda x: TORCHAUDIO_MFCC(torch.from_numpy(x))}),
    "LPC": (
        T.LPC(),
        {
            "librosa": lambda x: librosa.lpc(frames(x), order=10, axis=0),
            "SciPy": scipy_lpc,
            "spafe": partial(spafe_lpc, **SPAFE),
        },
    ),
    "LPCC": (T.LPCC(), {"spafe": partial(spafe_lpcc, **SPAFE)}),
    "weighted LPCC": (T.WeightedLPCC(), {"spafe": partial(spafe_lpcc, lifter=10, **SPAFE)}),
    "PLP": (T.PLP(), {"spafe": partial(spafe_plp, **SPAFE)}),
    **{f"endpoints, {name}": (T.Endpoints(name), TRIM) for name in ("energy", "energy_zcr", "energy_hod")},
}


def contest(ours: torch.nn.Module, peers: dict[str, Callable], sizes: dict[str, torch.Tensor]) -> dict[str, str]:
    """We take the 1,000 clips as a batch. A peer takes them one by one, or as a batch if it can and that is faster."""
    row, short = {}, sizes["1 s"].numpy()
    warm = {name: best_time(partial(peer, short), 0.1) for name, peer in peers.items()}
    contenders = [name for name in peers if warm[name] < 4 * min(warm.values())]
    for size, audio in sizes.items():
        clips = torch.atleast_2d(audio).numpy()
        times = {
            name: best_time(lambda peer=peers[name], clips=clips: [peer(clip) for clip in clips]) for name in contenders
        }
        if audio.ndim > 1 and "torchaudio" in times:
            times["torchaudio"] = min(times["torchaudio"], best_time(partial(peers["torchaudio"], clips)))
        fastest, own = min(times, key=times.get), best_time(partial(ours, audio))
        row[size] = f"{times[fastest] / own:.1f}x {fastest} ({1000 * own:.3g} ms)"
    return row


def kde_contest(values: np.ndarray) -> str:
    """Fit 6,000 points of two features in two classes, and score 100,000."""
    X, queries = values[:6000], values[6000:106000]
    y = np.arange(6000) // 100 % 2

    def with_kdepy() -> np.ndarray:
        scores = np.zeros((2, len(queries)))
        for label in (0, 1):
            for points, column in zip(X[y == label].T, queries.T, strict=True):
                grid, density = FFTKDE(bw=rule_of_thumb(points)).fit(points).evaluate(1024)
                scores[label] += np.interp(column, grid, np.log(np.maximum(density, 1e-300)))
        odds = np.exp(scores - scores.max(0))
        return odds / odds.sum(0)

    own, peer = best_time(lambda: KDEBayes().fit(X, y).predict_proba(queries)), best_time(with_kdepy)
    return f"KDE-Bayes: {peer / own:.1f}x KDEpy's FFTKDE with interpolation ({1000 * own:.3g} ms)"


if __name__ == "__main__":
    speech = real_speech(data_folder(__doc__), 1100)
    speech += 1e-5 * torch.randn(len(speech), generator=torch.Generator().manual_seed(0))  # spafe fails on zeros
    sizes = {
        "1 s": speech[RATE : 2 * RATE],
        "1,000 clips": speech[: 1000 * RATE].reshape(1000, -1),
        "10 min": speech[: 600 * RATE],
    }
    with torch.inference_mode():
        print(markdown_table([{"transform": name} | contest(*both, sizes) for name, both in CONTESTS.items()]))
        cepstra = T.MFCC()(speech)[:2].T.double().numpy()
        print(kde_contest(np.random.default_rng(0).permutation(cepstra)))
