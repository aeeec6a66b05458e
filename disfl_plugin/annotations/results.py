"""Reading what a tagger or a recogniser gave: one annotation for each recording."""

from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.json_object import from_record
from disfl_plugin.audio.channels import channel_name
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, WORD, Event
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.text import numbered_lines, parse_json

CORPUS_RESULTS = "tags.jsonl"  # in the folder of a corpus run
_LABELS = {"fp": FP, "elo": ELO, "word": WORD}


def results_file(path: str | Path) -> Path:
    """The file itself, or the one in the folder of a corpus run."""
    if not Path(path).is_dir():
        return Path(path)
    file = Path(path) / CORPUS_RESULTS
    if not file.exists():
        raise DisflError(f"{file}: no such file; if disfl tag was writing this folder, run it again to finish")
    return file


def read_results(path: str | Path) -> list[Annotation]:
    """Read the JSON lines of `disfl tag` or `disfl transcribe`, or the folder of a corpus run.

    Returns:
        An annotation for each line, with an ``id``. Two share one only if their channels differ.
    """
    file = results_file(path)
    results: dict[tuple[str, int | None], Annotation] = {}
    for line, place in numbered_lines(file, MANIFEST_BYTES):
        result = _result_in(line, place)
        if (result.id, result.channel) in results:
            raise DisflError(f"{place}: a second result for {result.id}; tag from a manifest that gives each an ID")
        results[result.id, result.channel] = result
    if not results:
        raise DisflError(f"{file}: the file holds no results")
    return list(results.values())


def _result_in(line: str, place: str) -> Annotation:
    record = parse_json(line, place) if line.lstrip().startswith("{") else {}
    if not record.keys() & {"events", "text"} or not record.keys() & {"audio", "id"}:
        raise DisflError(f"{place}: not a result; make this file with --format jsonl")
    result = from_record(record, place)
    result.events[:] = map(_with_known_label, result.events)
    return result if result.id else replace(result, id=result.name)


def _with_known_label(event: Event) -> Event:
    label = _LABELS.get(event.label.lower())
    if label is None:
        raise DisflError(f"{event.place}: the label {event.label!r} is not FP, ELO or word")
    return event if label == event.label else replace(event, label=label)


class StoredResults:
    """The results of a tagging run, to be looked up by the IDs of the manifest that was tagged."""

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self._by_id: dict[str, list[Annotation]] = {}
        for result in read_results(path):
            self._by_id.setdefault(result.id, []).append(result)

    def of(self, name: str, channel: int | None = None) -> Annotation:
        """The result for this ID. ``channel`` chooses between the sides of a call, and must not be another's."""
        results = self._by_id.get(name, [])
        same_channel = [result for result in results if result.channel == channel]
        fitting = same_channel or [result for result in results if None in (channel, result.channel)]
        if not fitting:
            side = f" on channel {channel_name(channel)}" if results and channel is not None else ""
            raise DisflError(f"{self.path}: no result for {name}{side}; run disfl tag on this dataset's manifest")
        if len(fitting) > 1:
            raise DisflError(f"{self.path}: {name} has a result for each channel; say which channel is meant")
        return fitting[0]
