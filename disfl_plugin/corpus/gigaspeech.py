"""GigaSpeech's and WenetSpeech's own JSON, in which each recording lists its segments."""

from collections.abc import Iterator
from typing import Any

Entry = dict[str, Any]


def recordings_in(content: Any) -> Any:
    """The list of recordings, if this is a whole ``GigaSpeech.json``. Any other content comes back as it is."""
    return content["audios"] if isinstance(content, dict) and isinstance(content.get("audios"), list) else content


def has_segments(entry: Entry) -> bool:
    segments = entry.get("segments")
    if not isinstance(segments, list) or not {"aid", "path"} <= entry.keys():
        return False
    return all(isinstance(segment, dict) for segment in segments)


def segment_entries(recording: Entry) -> Iterator[Entry]:
    for segment in recording["segments"]:
        yield {
            "id": segment.get("sid"),
            "path": recording["path"],
            "start": segment.get("begin_time"),
            "end": segment.get("end_time"),
            "text": segment.get("text_tn", segment.get("text")),
            "speaker": segment.get("speaker"),
        }
