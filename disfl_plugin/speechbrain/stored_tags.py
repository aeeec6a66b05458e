"""The results of corpus runs, for a data pipeline to look up."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.results import read_results, results_file
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.audio.clip import Clip
from disfl_plugin.errors import DisflError
from disfl_plugin.filtering.matching import Matches
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.text import numbered_lines, parse_json
from disfl_plugin.tagging.corpus import MATCHES

_SAME_TIME_S = 0.05


class StoredItem(NamedTuple):
    """One line of a corpus run. It has ``matches`` if the run was asked for them."""

    tags: Annotation
    matches: Matches | None


class StoredTags:
    """The results in ``paths``, which are folders or files that `disfl tag` wrote. An ID may recur."""

    def __init__(self, paths: Sequence[str | Path]) -> None:
        self._name = ", ".join(map(str, paths))
        self._by_id: dict[str, list[StoredItem]] = defaultdict(list)
        for path in paths:
            for tags, matches in zip(read_results(path), _matches_in(results_file(path)), strict=True):
                self._by_id[tags.id].append(StoredItem(tags, matches))

    def channel_of(self, name: str) -> int | None:
        """The channel that this ID was tagged on, if there is only one."""
        channels = {item.tags.channel for item in self._by_id.get(name, [])}
        return channels.pop() if len(channels) == 1 else None

    def find(self, name: str, clip: Clip | None, duration_s: float) -> StoredItem:
        """The result for this ID and this audio. A waveform that another item has read has no ``clip``."""
        channel = clip.channel if clip else None
        items = self._by_id.get(name, [])
        same_channel = [item for item in items if item.tags.channel == channel]
        on_channel = same_channel or [item for item in items if None in (channel, item.tags.channel)]
        if not on_channel:
            side = f" on channel {channel_name(channel)}" if items and channel is not None else ""
            raise DisflError(f"{self._name}: no result for {name}{side}; run disfl tag on this dataset's manifest")
        fitting = [item for item in on_channel if _is_same_stretch(item.tags, clip, duration_s)]
        if not fitting:
            tags = on_channel[0].tags
            raise DisflError(
                f"{self._name}: {name} had {tags.duration:.2f} s from {tags.offset or 0:.2f} s when it was tagged, "
                f"and has {duration_s:.2f} s from {clip.start_s if clip else 0:.2f} s here. Tag it again or, if it is "
                'a segment, add "start" and "stop" (samples) or "end" (seconds) to takes'
            )
        if clip:
            fitting = [item for item in fitting if Path(item.tags.audio).name == Path(clip.path).name] or fitting
        if any(item.tags.events != fitting[0].tags.events for item in fitting):
            raise DisflError(
                f"{self._name}: {name} has several results; say which channel is meant, or give one folder"
            )
        return next((item for item in fitting if item.matches), fitting[0])


def _is_same_stretch(tags: Annotation, clip: Clip | None, duration_s: float) -> bool:
    if clip and tags.offset is not None and abs(tags.offset - clip.start_s) > _SAME_TIME_S:
        return False
    return not _SAME_TIME_S < abs(tags.duration - duration_s) < math.inf


def _matches_in(file: Path) -> Iterator[Matches | None]:
    for line, place in numbered_lines(file, MANIFEST_BYTES):
        record = parse_json(line, place).get(MATCHES) if MATCHES in line else None
        try:
            yield record and Matches.from_json(record)
        except (KeyError, TypeError, ValueError) as error:
            raise DisflError(f"{place}: its {MATCHES} is damaged; run disfl tag again with --overwrite") from error
