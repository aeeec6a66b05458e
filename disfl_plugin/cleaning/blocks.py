"""Block candidates, their features and their labels (Arbajian et al.)."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from disfl_plugin.cleaning.tracks import MEAN_DB, VOICE_TRACKS, Analysis
from disfl_plugin.events import Span, to_samples
from disfl_plugin.functional.grid import FRAME_RATE, frames_of
from disfl_plugin.functional.runs import runs

SETTINGS = tuple(product((0.90, 0.95), (0.6, 0.8, 1.0, 1.2)))  # share of the mean level, and shortest length in seconds
MARGIN_S = 0.05  # left at each end of a block

_STATISTICS = ("mean", "median", "std", "q25", "q50", "q75", "min", "max", "range", "variance")  # the paper's ten
PAPER_FEATURES = tuple(
    f"{track}{change}_{statistic}"
    for track in (*VOICE_TRACKS, "intensity")
    for change in ("", "_slope")
    for statistic in _STATISTICS
)
WORD_FEATURES = ("word_peak", "word_run", "word_total", "word_again", "above_floor")
Label = Literal["delete", "keep", "skip"]  # skip: delete it, but do not train on it


class Block(NamedTuple):
    """A candidate, and the settings that find it."""

    span: Span
    settings: tuple[tuple[float, float], ...]

    @property
    def inner(self) -> Span:
        return self.span[0] + MARGIN_S, self.span[1] - MARGIN_S


def find_blocks(analysis: Analysis) -> list[Block]:
    found: dict[Span, list[tuple[float, float]]] = {}
    for share, shortest_s in SETTINGS:
        for start, end in runs(analysis.intensity_db < share * MEAN_DB):
            if end - start >= to_samples(shortest_s, FRAME_RATE):
                found.setdefault((start / FRAME_RATE, end / FRAME_RATE), []).append((share, shortest_s))
    return [Block(span, tuple(settings)) for span, settings in sorted(found.items())]


def _statistics(values: np.ndarray) -> list[float]:
    if not len(values):
        return [0.0] * len(_STATISTICS)
    low, *quartiles, high = np.percentile(values, [0, 25, 50, 75, 100])
    return [values.mean(), quartiles[1], values.std(), *quartiles, low, high, high - low, values.var()]


def measure(block: Block, analysis: Analysis, metadata: Mapping[str, float] | None = None) -> dict[str, float]:
    """`WORD_FEATURES` and any metadata, with `PAPER_FEATURES` if the analysis has their tracks."""
    frames = frames_of(block.inner)
    word, intensity = analysis.tracks["word"][frames], analysis.intensity_db[frames]
    # A word's tail may reach into a block's edge. What tells of a whole word is evidence that starts inside.
    inside = word[(word < 0.5).argmax() : len(word) - (word[::-1] < 0.5).argmax()]
    own = [
        np.log(np.convolve(inside, np.ones(3) / 3).max() + 1e-3),
        np.log1p(max((end - start for start, end in runs(word > 0.5)), default=0)),
        np.log1p(word.sum()),
        np.log1p(analysis.tracks["word_again"][frames].sum()),
        intensity.max() - analysis.floor_db,
    ]
    features = dict(zip(WORD_FEATURES, own, strict=True)) | dict(metadata or {})
    if "pitch" in analysis.tracks:
        tracks = [*(track[track > 0] for track in (analysis.tracks[name][frames] for name in VOICE_TRACKS)), intensity]
        values = [value for track in tracks for series in (track, np.diff(track)) for value in _statistics(series)]
        features |= dict(zip(PAPER_FEATURES, values, strict=True))
    return features


def propagate(blocks: Sequence[Block], labels: Sequence[Label | None]) -> list[Label | None]:
    """A candidate inside one that is to be deleted has no words either, so it takes that label if it has none."""
    deleted = [(block.span, label) for block, label in zip(blocks, labels, strict=True) if label in ("delete", "skip")]
    return [
        label
        or next((outer for (start, end), outer in deleted if start <= block.span[0] and block.span[1] <= end), None)
        for block, label in zip(blocks, labels, strict=True)
    ]
