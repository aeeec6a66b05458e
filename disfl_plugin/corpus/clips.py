"""Labelled clips: a CSV of clips or spans, or one folder for each class."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.manifests import find_inputs, read_manifest
from disfl_plugin.corpus.rows import AUDIO_COLUMNS, OPTIONAL_COLUMNS, manifest_item
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.tables import Row, read_table


def read_clips(source: str | Path, classes: Mapping[str, Collection[str]], ignore: Collection[str] = ()) -> list[Item]:
    """Items whose ``row["label"]`` is a key of ``classes``, which lists the other labels that mean each class."""
    class_of = {label.lower(): name for name, labels in classes.items() for label in (name, *labels)}
    items = []
    for item in _labelled(Path(source)):
        label = item.row.text("label")
        if label.lower() in class_of:
            item.row["label"] = class_of[label.lower()]
            items.append(item)
        elif label.lower() not in map(str.lower, ignore):
            raise item.row.error(
                f"unknown label {label!r}; add it under classes or ignore (known: {', '.join(class_of)})"
            )
    if absent := classes.keys() - {item.row["label"] for item in items}:
        raise DisflError(f"{source}: the class {min(absent)} has no examples")
    return items


def _labelled(source: Path) -> list[Item]:
    if not source.is_dir():
        return [
            manifest_item(row, source.parent)
            for row in read_table(source, [AUDIO_COLUMNS, "label"], optional=OPTIONAL_COLUMNS)
        ]
    if (source / "clips.csv").exists():
        return _labelled(source / "clips.csv")
    if (source / "words.csv").exists() and (source / "utterances.csv").exists():
        recordings = {item.id: item for item in read_manifest(source / "utterances.csv")}
        return [_span_of(row, recordings) for row in read_table(source / "words.csv", ["id", "start", "end", "label"])]
    items = []
    for item in find_inputs([source]):
        *folders, _ = Path(item.audio).relative_to(source).parts
        if not folders:
            raise DisflError(f"{item.audio}: not in a folder named after its class, and {source} has no clips.csv")
        items.append(replace(item, row=Row(dict(zip(["label", "spk_id"], folders, strict=False)), item.audio)))
    return items


def _span_of(row: Row, recordings: Mapping[str, Item]) -> Item:
    if row["id"] not in recordings:
        raise row.error(f"utterances.csv has no ID {row['id']}")
    recording = recordings[row["id"]]
    row["spk_id"] = recording.speaker
    start, end = (recording.clip.start_s + time_s for time_s in row.span())
    return replace(recording, clip=replace(recording.clip, start_s=start, end_s=end), row=row)
