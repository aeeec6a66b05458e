"""`--export`: a label file for each of a corpus's recordings, or one for all."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.registry import FORMATS, format_of
from disfl_plugin.annotations.writing import claim_label_file, write_label_file
from disfl_plugin.audio.reading import duration_of
from disfl_plugin.corpus.manifests import Item, check_distinct
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.overwriting import Outputs

_NAME = "{name}"


class Exporter:
    """Writes one tier of each item's annotation. Every name is checked when it is made, before any work.

    Args:
        pattern: A label file's path, in which ``{name}`` stands for an item's ID.
        tier: What to write, such as ``events``.
        items: All that may be added.
        outputs: Those of the run.
    """

    def __init__(self, pattern: str, tier: str, items: Sequence[Item], outputs: Outputs) -> None:
        self.pattern = pattern
        self.tier = tier
        self.outputs = outputs
        self._gathered: list[Annotation] = []
        self._file_duration = cache(duration_of)  # many segments may share a file
        from_manifest = any(item.row for item in items)
        needs_ids = len(items) > 1 or (from_manifest and Path(pattern).suffix.lower() != ".csv")
        self.is_combined = format_of(pattern).has_ids and needs_ids and _NAME not in pattern
        if self.is_combined:
            check_distinct(items)
            claim_label_file(outputs, pattern, tier, None)
            return
        if shared := [path for path, count in Counter(map(self._path, items)).items() if count > 1]:
            endings = " ".join(suffix for suffix, label_format in FORMATS.items() if label_format.has_ids)
            raise DisflError(
                f"{shared[0]}: several recordings would be exported there; "
                f"use {_NAME} and distinct names, or one of {endings}"
            )
        for item in items:
            claim_label_file(outputs, self._path(item), tier, item.clip.channel)

    def _path(self, item: Item) -> str:
        return self.pattern.replace(_NAME, re.sub(r"[/\\]", "_", item.id))

    def add(self, item: Item, annotation: Annotation) -> None:
        """A recording's own file appears at once. A file for all waits for `finish`."""
        if self.is_combined:  # by ID and in the item's own times, as scoring tools expect
            self._gathered.append(replace(annotation, id=item.id))
            return
        # In the times of the whole file, which is what an editor opens.
        duration_s = annotation.duration
        if annotation.offset is not None or not math.isfinite(duration_s):
            duration_s = self._file_duration(item.clip.path)
        whole = replace(annotation.shifted(item.clip.start_s), id="", offset=None, duration=duration_s)
        write_label_file(self.outputs, self._path(item), [whole], self.tier)
        self.outputs.commit(self._path(item))

    def finish(self) -> None:
        if self._gathered:
            write_label_file(self.outputs, self.pattern, self._gathered, self.tier)
