"""`--export`: a label file for each recording, or one for all."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from disfl_plugin.annotations.export import WITH_IDS, Track, check_replaceable, write_tracks
from disfl_plugin.annotations.intervals import check_format
from disfl_plugin.audio.reading import duration_of
from disfl_plugin.corpus.manifests import Item, check_distinct
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Interval
from disfl_plugin.storage.output import check_not_inputs


class Exporter:
    """Checks every name before any work is done."""

    def __init__(self, pattern: str, tier: str, items: Sequence[Item], sources: Sequence[str]) -> None:
        self.pattern, self.tier, self.tracks = pattern, tier, list[Track]()
        self._whole_duration = cache(duration_of)  # many segments may share a file
        several = len(items) > 1 or (any(item.row for item in items) and check_format(pattern) != ".csv")
        self.combined = several and "{name}" not in pattern and check_format(pattern) in WITH_IDS
        paths = Counter([pattern] if self.combined else map(self._path, items))
        if self.combined:
            check_distinct(items)
        elif shared := [path for path, count in paths.items() if count > 1]:
            raise DisflError(
                f"{shared[0]}: several recordings would be exported there; use {{name}} and distinct names, "
                f"or one of {' '.join(WITH_IDS)}"
            )
        check_not_inputs(paths, sources)
        for path in paths:
            check_replaceable(path, tier)

    def _path(self, item: Item) -> str:
        return self.pattern.replace("{name}", re.sub(r"[/\\]", "_", item.id))

    def add(self, item: Item, intervals: Sequence[Interval], duration_s: float | None) -> None:
        clip = item.clip
        if self.combined:  # by ID and in the item's own times, as scoring tools expect
            self.tracks.append(Track(item.id, item.audio, clip.channel, duration_s or 0, intervals))
            return
        # In the times of the whole file, which is what an editor opens.
        moved = [Interval(start + clip.start_s, end + clip.start_s, label) for start, end, label in intervals]
        if duration_s is None or clip.start_s or clip.end_s is not None:
            duration_s = self._whole_duration(clip.path)
        write_tracks(
            self._path(item), self.tier, [Track(Path(clip.path).stem, item.audio, clip.channel, duration_s, moved)]
        )

    def finish(self) -> None:
        if self.tracks:
            write_tracks(self.pattern, self.tier, self.tracks, with_ids=True)
