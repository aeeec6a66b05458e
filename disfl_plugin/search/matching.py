"""The places where a query may be said, and each source's belief that it is."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d, normalize, pad

from disfl_plugin.functional.dtw import subsequence_dtw
from disfl_plugin.functional.evidence import combine_beliefs, euclidean_belief
from disfl_plugin.search.features import Features

BELIEFS = ("encoder", "mfcc", "wavelet", "dtw", "banded_dtw")
_BAND = 0.1  # of the query's length


class Places(NamedTuple):
    """Rows of the first and last frames, and ``(places, beliefs)``."""

    first: Tensor
    last: Tensor
    beliefs: Tensor


def warped_belief(query: Tensor, audio: Tensor, band: int | None = None) -> tuple[Tensor, Tensor]:
    """For each frame, the mean cosine along the best match that ends there (0 if there is none), and its start."""
    cost, start = subsequence_dtw(torch.addmm(query.new_ones(1), query, audio.T, alpha=-1), band)
    return (1 - cost).clamp(0, 1), start


def _mean_belief(query: Tensor, audio: Tensor, first: Tensor, last: Tensor) -> Tensor:
    sums = pad(audio.double().cumsum(0), (0, 0, 1, 0))
    return euclidean_belief(query.mean(0), (sums[last + 1] - sums[first]).to(query))


def find_places(query: Features, audio: Features, beliefs: Sequence[str]) -> Places:
    """The first of ``beliefs`` proposes its local peaks. The others are the paper's, taken over the same spans."""
    size, lead, last = len(query.frame), beliefs[0], torch.arange(len(audio.frame))
    if len(last) < (size + 1) // 2 + 1:
        return Places(last[:0], last[:0], torch.zeros(0, len(beliefs)))
    if lead == "encoder":
        belief, first = warped_belief(query.encoder, audio.encoder)
    elif lead.endswith("dtw"):
        band = max(1, round(_BAND * size)) if lead == "banded_dtw" else None
        belief, first = warped_belief(normalize(query.mfcc, dim=1), normalize(audio.mfcc, dim=1), band)
    else:
        first = (last - size + 1).clamp(min=0)
        belief = _mean_belief(getattr(query, lead), getattr(audio, lead), first, last) * (last >= size - 1)
    reach = max(1, size // 2)
    peaks = ((belief == max_pool1d(belief[None], 2 * reach + 1, 1, reach)[0]) & (belief > 0)).nonzero()[:, 0]
    # Where silence was removed, a match must not reach across a long pause.
    peaks = peaks[audio.frame[peaks] - audio.frame[first[peaks]] <= 2 * (query.frame[-1] - query.frame[0])]
    others = [_mean_belief(getattr(query, name), getattr(audio, name), first[peaks], peaks) for name in beliefs[1:]]
    return Places(first[peaks], peaks, torch.stack([belief[peaks], *others], 1))


def combined(beliefs: Tensor, weights: Sequence[float]) -> Tensor:
    """The belief in a match, where each source's belief against it is the rest."""
    return combine_beliefs(torch.stack([beliefs, 1 - beliefs], -1), weights)[0][..., 0]
