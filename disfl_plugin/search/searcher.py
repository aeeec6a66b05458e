"""`disfl search`: every place in a recording where a query is said."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from disfl_plugin.audio.reading import Audio, Clip, Progress, audio_name, check_readable, read_blocks, stated_duration
from disfl_plugin.encoders.precision import dtype_of
from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Span, overlap, to_samples
from disfl_plugin.functional.grid import FRAME_RATE
from disfl_plugin.functional.windows import windows
from disfl_plugin.search.features import Describer, Features, numbered, without_silence
from disfl_plugin.search.matching import find_places
from disfl_plugin.search.model import SearchModel
from disfl_plugin.search.query import CONTEXT_S, LONGEST_QUERY_S, LONGEST_RECORDING_S, parse_query, trimmed
from disfl_plugin.storage.cache import cached_stream

_CONTEXT = 3 * LONGEST_QUERY_S * FRAME_RATE  # a match is twice its query at most, and its rivals lie within half
_WINDOW = 10 * _CONTEXT
_FEATURES_VERSION = 1  # of the cached rows


@dataclass(frozen=True)
class Hit:
    start: float
    end: float
    score: float

    @property
    def span(self) -> Span:
        return self.start, self.end

    def to_json(self) -> dict[str, Any]:
        return {name: round(value, 3) for name, value in vars(self).items()}


class Searcher:
    """A query is a file, ``"file@start-end"``, a `Clip` or a 16 kHz waveform. ``cache`` is a folder."""

    def __init__(
        self,
        queries: Sequence[Audio],
        method: SearchModel | str | Path = "default",
        threshold: float | None = None,
        cache: str | Path | None = None,
        encoder: str | None = None,
        device: str = "cpu",
        precision: str = "auto",
    ) -> None:
        self.model = method if isinstance(method, SearchModel) else SearchModel.load(method)
        self.threshold = self.model.scoring.threshold if threshold is None else threshold
        if not 0 <= self.threshold <= 1:
            raise DisflError(f"the threshold is a score from 0 to 1, not {self.threshold:g}")
        self.cache, self._encoder_folder, self._device = cache, encoder, device
        self._dtype = dtype_of(precision, device)
        with torch.inference_mode():
            self.queries = [self._query(parse_query(query)) for query in queries]

    @cached_property
    def _describer(self) -> Describer:
        """Made on first use: a search that finds everything in the cache needs no encoder."""
        if (projection := self.model.projection) is None:
            return Describer()
        about = projection.source, projection.layers, projection.fingerprint, self._encoder_folder
        encoder = WhisperEncoder.matching(*about).compute_in(self._dtype).to(self._device)
        return Describer(lambda waveform: projection(encoder(waveform)))

    def _rows(self, audio: Audio, progress: Progress | None = None) -> Iterator[Tensor]:
        def compute() -> Iterator[Tensor]:
            return self._describer.rows(read_blocks(audio, SAMPLE_RATE, progress))

        if not self.cache or hasattr(audio, "shape"):
            return numbered(compute())
        clip = audio if isinstance(audio, Clip) else Clip(audio_name(audio))
        check_readable(clip)
        with Path(clip.path).open("rb") as file:  # by content, so that no change goes unnoticed
            content = hashlib.file_digest(file, "sha256").hexdigest()
        projection = self.model.projection.matrix.numpy().tobytes() if self.model.projection else b""
        key = f"search {_FEATURES_VERSION} {self._dtype} {content} {clip.start_s} {clip.end_s} {clip.channel}"
        return numbered(cached_stream(self.cache, key.encode() + projection, compute))

    def _query(self, query: Audio) -> Features:
        name, wanted = audio_name(query), slice(None)
        if isinstance(query, Clip) and query.end_s is not None:
            name = f"{name}@{query.start_s:g}-{query.end_s:g}"
            start_s, whole_s = max(0, query.start_s - CONTEXT_S), stated_duration(Clip(query.path)) or query.end_s
            wanted = slice(*(to_samples(time_s - start_s, FRAME_RATE) for time_s in (query.start_s, query.end_s)))
            query = replace(query, start_s=start_s, end_s=max(query.end_s, min(query.end_s + CONTEXT_S, whole_s)))
        blocks: list[Tensor] = []
        for rows in self._rows(query):
            blocks.append(rows)
            if sum(map(len, blocks)) > LONGEST_RECORDING_S * FRAME_RATE:
                raise DisflError(f"{name}: too long for a query; name the term's span in seconds, as in FILE@12.3-13.1")
        if not blocks:
            raise DisflError(f"{name}: the query is silent; give a recording of the term")
        term = trimmed(torch.cat(blocks)[wanted], name)
        speech = without_silence(term, self.model.scoring.silence)
        return Features.of(speech if len(speech) > 1 else term)

    @torch.inference_mode()
    def search(self, audio: Audio, progress: Progress | None = None) -> list[list[Hit]]:
        """For each query, its hits in order of time."""
        scoring, frames = self.model.scoring, 0
        found: list[list[Hit]] = [[] for _ in self.queries]

        def kept_rows() -> Iterator[Tensor]:
            nonlocal frames
            for rows in self._rows(audio, progress):
                frames += len(rows)
                yield without_silence(rows, scoring.silence)

        for window in windows(kept_rows(), _WINDOW, _CONTEXT):
            features = Features.of(window.data)
            for query, hits in zip(self.queries, found, strict=True):
                first, last, beliefs = find_places(query, features, scoring.beliefs)
                scores = scoring(beliefs)
                keep = (scores >= self.threshold) & (last >= window.owns.start) & (last < window.owns.stop)
                columns = (
                    features.frame[first[keep]].tolist(),
                    features.frame[last[keep]].tolist(),
                    scores[keep].tolist(),
                )
                hits += [
                    Hit(start / FRAME_RATE, (end + 1) / FRAME_RATE, score)
                    for start, end, score in zip(*columns, strict=True)
                ]
        return [
            _one_each(hits) if frames >= len(query.frame) else []
            for query, hits in zip(self.queries, found, strict=True)
        ]


def _one_each(hits: Sequence[Hit]) -> list[Hit]:
    """Of hits that share much of their time, the best."""
    kept: list[Hit] = []
    for hit in hits:
        rivals = [
            other
            for other in kept[-4:]
            if overlap(hit.span, other.span) > 0.3 * min(hit.end - hit.start, other.end - other.start)
        ]
        if all(hit.score > rival.score for rival in rivals):
            kept[-4:] = [*(other for other in kept[-4:] if other not in rivals), hit]
    return sorted(kept, key=lambda hit: hit.start)
