"""A query: the spoken term in a recording, without the silence around it."""

import re
from pathlib import Path

import numpy as np
from torch import Tensor

from disfl_plugin.audio.reading import Audio, Clip
from disfl_plugin.errors import DisflError
from disfl_plugin.events import merge_spans
from disfl_plugin.functional.grid import FRAME_RATE
from disfl_plugin.functional.runs import runs
from disfl_plugin.search.features import Features

LONGEST_QUERY_S, LONGEST_RECORDING_S = 10, 30
CONTEXT_S = 1.0  # around a span, for the encoder to hear
_SHORTEST_FRAMES, _GAP_FRAMES = 5, 12
_LEAST_RISE_DB = 4  # steady noise has less, and even a tightly cut word has more
_SPAN = re.compile(r"(.+)@(\d+(?:\.\d*)?)-(\d+(?:\.\d*)?)")


def parse_query(query: Audio) -> Audio:
    """``talk.wav@12.3-13.1`` is that span, in seconds."""
    if isinstance(query, str) and not Path(query).exists() and (parts := _SPAN.fullmatch(query)):
        if float(parts[3]) <= float(parts[2]):
            raise DisflError(f"{query}: the span ends before it starts")
        return Clip(parts[1], float(parts[2]), float(parts[3]))
    if isinstance(query, str) and not Path(query).exists() and Path(query.rpartition("@")[0]).is_file():
        raise DisflError(f"{query}: write the span in seconds, as in FILE@12.3-13.1")
    return query


def trimmed(rows: Tensor, name: str) -> Tensor:
    """From the first loud stretch to the last, but for clicks and breaths that lie apart and are much weaker."""
    features = Features.of(rows)
    level_db = features.power.numpy() * (10 / np.log(10))
    top, floor = (level_db.max(), np.percentile(level_db, 10)) if len(rows) else (0, 0)
    if top - floor < _LEAST_RISE_DB or features.speech[:, 0].sum() < 3:
        raise DisflError(f"{name}: the query is silent, or has too little speech; give a recording of the term")
    threshold = max(top - 30, min(floor + 0.3 * (top - floor), top - 15))
    groups = [
        (int(start), int(end) - _GAP_FRAMES)
        for start, end in merge_spans((a, b + _GAP_FRAMES) for a, b in runs(level_db > threshold))
    ]
    strengths = [np.sum(10 ** (level_db[start:end] / 20)) for start, end in groups]
    kept = [group for group, strength in zip(groups, strengths, strict=True) if strength >= 0.3 * max(strengths)]
    term = rows[kept[0][0] : kept[-1][1]]
    if not _SHORTEST_FRAMES <= len(term) <= LONGEST_QUERY_S * FRAME_RATE:
        raise DisflError(
            f"{name}: a query needs 0.1 to {LONGEST_QUERY_S} s of speech, not {len(term) / FRAME_RATE:.2f}"
        )
    return term
