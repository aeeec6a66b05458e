"""Which labels belong to a recording. Every command that reads labels asks here."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.registry import FORMATS, read_annotations
from disfl_plugin.annotations.tiers import LABEL_TIERS
from disfl_plugin.errors import DisflError, refuse_any
from disfl_plugin.events import Event, Word

S = TypeVar("S", Event, Word)

_END_SLACK_S = 0.05  # editors and decoders differ a little on where a file ends
_SAME_DURATION_S = 0.1


def label_files(path: str | Path) -> list[Path]:
    """The file itself, or the label files in a folder and its subfolders."""
    if not Path(path).is_dir():
        return [Path(path)]
    return [file for file in sorted(Path(path).rglob("[!.]*")) if file.suffix.lower() in FORMATS]


class LabelSet:
    """The labels of some recordings, from which each recording's own are picked by ID and channel.

    Labels under a recording's ID are in its own times. Labels under the name of its audio file are in the times of
    that file, so a segment gets those that lie in it. A label file without IDs stands for the recording that it is
    named after.

    Example:
        >>> labels = LabelSet()
        >>> sides = [Annotation(id="call", channel=side, events=[Event(side, side + 1, "FP")]) for side in (0, 1)]
        >>> labels.add(sides, Path("labels.ctm"))
        >>> labels.pick(Annotation(audio="call.wav", channel=1)).events[0].span
        (1, 2)
    """

    def __init__(self) -> None:
        self.by_name: dict[str, list[Annotation]] = {}
        self._sources: dict[tuple[str, int | None], Path] = {}
        self._channels: set[int | None] = set()
        self._picked: set[str] = set()

    @classmethod
    def read(cls, path: str | Path, tiers: Sequence[str] = LABEL_TIERS, default_name: str = "") -> "LabelSet":
        """Read a label file, or a folder of them. ``default_name`` claims labels without an ID for one recording."""
        labels = cls()
        for file in label_files(path):
            labels.add(read_annotations(file, tiers), file, default_name)
        return labels

    def add(self, annotations: Iterable[Annotation], source: Path, default_name: str = "") -> None:
        for annotation in annotations:
            name = annotation.id or default_name or source.stem.removesuffix(".corrections")
            earlier = self._sources.setdefault((name, annotation.channel), source)
            if earlier != source:
                raise DisflError(f"{source}: {earlier} has labels of {name} too; keep one of them")
            self.by_name.setdefault(name, []).append(annotation)
            self._channels.add(annotation.channel)

    @property
    def unpicked(self) -> list[str]:
        """The names that no recording has asked for."""
        return [name for name in self.by_name if name not in self._picked]

    def pick(self, recording: Annotation) -> Annotation | None:
        """The recording's labels in its own times, or None if there are none under its names and channel."""
        own_names = [recording.name, "_".join(recording.name.split())]  # CTM and RTTM allow no space in an ID
        file = Path(recording.audio)
        file_names = [recording.audio, file.name, file.stem, "_".join(file.stem.split())]
        name = next((name for name in [*own_names, *file_names] if name in self.by_name), None)
        if name is None:
            return None
        self._picked.add(name)
        parts = self.by_name[name]
        # A CTM must state a channel, so tools give 1 or A to every utterance, whichever side it was cut from.
        channel_is_placeholder = name not in file_names and self._channels == {0}
        if recording.channel is not None and not channel_is_placeholder:
            parts = [part for part in parts if part.channel in (None, recording.channel)]
        if not parts:
            return None
        labels = _merged(parts)
        in_file_times = name in file_names and not (name in own_names and labels.id)
        if recording.offset is not None and in_file_times:
            labels = _segment_of(labels, recording.offset, recording.duration)
        return labels.named_as(recording)

    def pick_each(self, recordings: Sequence[Annotation]) -> list[Annotation | None]:
        """As `pick`, but a file's name counts only where it cannot mean another of the recordings."""
        users = defaultdict(list)
        for recording in recordings:
            users[Path(recording.audio).stem, recording.channel].append(recording)
        unclear = {
            key
            for key, sharing in users.items()
            if len(sharing) > 1 and any(each.offset is None or each.audio != sharing[0].audio for each in sharing)
        }
        picked = []
        for recording in recordings:
            if (Path(recording.audio).stem, recording.channel) in unclear:
                recording = replace(recording, id=recording.name, audio="")
            picked.append(self.pick(recording))
        return picked


def _merged(parts: Sequence[Annotation]) -> Annotation:
    if len(parts) == 1:
        return parts[0]
    events = sorted((event for part in parts for event in part.events), key=lambda event: event.start)
    words = sorted((word for part in parts for word in part.words), key=lambda word: word.start)
    return replace(parts[0], events=events, words=words)


def _segment_of(labels: Annotation, offset_s: float, duration_s: float) -> Annotation:
    """A span belongs to the segment that holds its middle."""

    def inside(spans: Sequence[S]) -> list[S]:
        own = [span.shifted(-offset_s) for span in spans if 0 <= (span.start + span.end) / 2 - offset_s < duration_s]
        return [replace(span, start=max(span.start, 0.0), end=min(span.end, duration_s)) for span in own]

    return replace(labels, duration=math.inf, events=inside(labels.events), words=inside(labels.words))


def fitted(labels: Annotation, duration_s: float, source: str | Path) -> Annotation:
    """The labels of a recording of this length, without spans of no length.

    Raises:
        DisflError: If ``source`` was made for another length, or has spans past the end. Each of those is named.
    """
    if _SAME_DURATION_S < abs(labels.duration - duration_s) < math.inf:
        raise DisflError(
            f"{source}: made for a recording of {labels.duration:g} s, and this one has {duration_s:.2f} s"
        )
    spans: list[Event | Word] = [*labels.events, *labels.words]
    late = [
        f"{span.place}: ends at {span.end:g} s, after the audio ({duration_s:.2f} s)"
        for span in spans
        if span.end > duration_s + _END_SLACK_S
    ]
    refuse_any(late)

    def clipped(spans: Sequence[S]) -> list[S]:
        return [
            replace(span, end=min(span.end, duration_s)) for span in spans if span.start < min(span.end, duration_s)
        ]

    return replace(labels, duration=duration_s, events=clipped(labels.events), words=clipped(labels.words))
