"""A one-dimensional Gaussian kernel density, in the log domain."""

import math

import numpy as np

from disfl_plugin.functional.spectrum import fft_size

_STEPS = 64  # table nodes per bandwidth: log densities are then right to about 1e-3 or better
_REACH = 8  # bandwidths, past which a kernel adds nothing to a tabled density
_HALF_SPAN = 512  # bandwidths that the table covers on each side of the median, at most
_THIN = 0.01  # kernels' worth of density, below which the table is not trusted
_TERMS_AT_ONCE = 1 << 21


def rule_of_thumb(values: np.ndarray) -> float:
    """Silverman's ``0.9 * min(sd, IQR / 1.349) * n ** -0.2``: 0 for a constant, by sd where the IQR is 0."""
    ordered = np.sort(values)
    if ordered[0] == ordered[-1]:
        return 0.0
    ranks = np.arange(len(ordered))
    low, high = np.interp([0.25 * ranks[-1], 0.75 * ranks[-1]], ranks, ordered)
    deviation = float(ordered.std(ddof=1))
    return 0.9 * (min(deviation, (high - low) / 1.349) or deviation) * len(ordered) ** -0.2


class Density:
    """Looks values up in a table where the data are dense, and sums the kernels in tails and gaps."""

    def __init__(self, values: np.ndarray, bandwidth: float) -> None:
        ordered = np.sort(values)
        self.bandwidth, self.centre = bandwidth, float(ordered[len(ordered) // 2])
        scaled = (ordered - self.centre) / bandwidth
        self._points, self._counts = np.unique(scaled, return_counts=True)
        self._log_norm = -math.log(len(values) * bandwidth * math.sqrt(2 * math.pi))
        self._negligible = 2 * (math.log(len(values)) + 14)  # squared bandwidths past the nearest point

        self._first = max(scaled[0], -_HALF_SPAN) - 1.5 * _REACH
        size = int((min(scaled[-1], _HALF_SPAN) + 1.5 * _REACH - self._first) * _STEPS)
        positions = (scaled - self._first) * _STEPS
        nodes, fractions = np.divmod(positions[(positions >= 0) & (positions < size - 1)], 1)
        nodes = nodes.astype(np.intp)
        mass = np.bincount(nodes, 1 - fractions, size) + np.bincount(nodes + 1, fractions, size)
        length = fft_size(size)
        kernel = np.exp(-2 * (np.pi * _STEPS * np.fft.rfftfreq(length)) ** 2) * _STEPS * math.sqrt(2 * math.pi)
        sums = np.fft.irfft(np.fft.rfft(mass, length) * kernel, length)[:size]
        sums[: _REACH * _STEPS] = sums[-_REACH * _STEPS :] = 0  # these miss any points beyond the table
        self._table = np.log(np.where(sums > _THIN, sums, np.nan)) + self._log_norm
        self._slopes = np.diff(self._table, append=np.nan)

    def log_pdf(self, values: np.ndarray) -> np.ndarray:
        """Finite for every finite value."""
        limit = 1e100 * self.bandwidth
        scaled = np.clip(values - self.centre, -limit, limit)
        scaled /= self.bandwidth
        positions = scaled - self._first
        positions *= _STEPS
        np.clip(positions, 0, len(self._table) - 1, out=positions)
        nodes = positions.astype(np.intp)
        positions -= nodes
        positions *= self._slopes.take(nodes)
        result: np.ndarray = np.add(positions, self._table.take(nodes), out=positions)
        untabled = np.flatnonzero(np.isnan(result))
        step = max(1, _TERMS_AT_ONCE // len(self._points))
        for start in range(0, len(untabled), step):
            rows = untabled[start : start + step]
            result[rows] = self._summed(scaled[rows])
        return result

    def _summed(self, scaled: np.ndarray) -> np.ndarray:
        """The sum over the points near enough to matter, relative to the nearest so that none underflows."""
        points = self._points
        right = np.minimum(np.searchsorted(points, scaled), len(points) - 1)
        left = np.maximum(right - 1, 0)
        nearest = np.where(np.abs(points[left] - scaled) < np.abs(points[right] - scaled), left, right)
        closest = np.square(points[nearest] - scaled)
        radius = np.sqrt(closest + self._negligible)
        first = np.minimum(np.searchsorted(points, scaled - radius), nearest)
        sizes = np.maximum(np.searchsorted(points, scaled + radius), nearest + 1) - first
        starts = np.cumsum(sizes) - sizes
        terms = np.arange(sizes.sum()) + np.repeat(first - starts, sizes)
        excess = np.square(points[terms] - np.repeat(scaled, sizes)) - np.repeat(closest, sizes)
        sums = np.add.reduceat(self._counts[terms] * np.exp(-0.5 * excess), starts)
        return np.asarray(np.log(sums) - 0.5 * closest + self._log_norm)
