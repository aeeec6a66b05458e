"""SRT and WebVTT."""

import html
import io
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from webvtt import Caption, WebVTT
from webvtt.errors import MalformedCaptionError, MalformedFileError
from webvtt.models import Timestamp

from disfl_plugin.errors import DisflError
from disfl_plugin.events import Interval
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import read_text

SUBTITLE_SUFFIXES = (".srt", ".vtt")
_PAUSE_S, _LONGEST_S, _MOST_CHARACTERS = 0.7, 7.0, 84  # of a cue: two lines, as broadcasters have it


def subtitle_rows(path: str | Path) -> list[Row]:
    lines, kind = [line.strip() for line in read_text(path).strip().split("\n")], Path(path).suffix.lower()[1:]
    try:
        captions = WebVTT.from_buffer(lines, kind).captions if any(lines) else []
    except (MalformedFileError, MalformedCaptionError) as error:
        raise DisflError(f"{path}: not subtitles in the {kind.upper()} format") from error
    # The library passes over a cue whose times it cannot read, and its words would be lost.
    timed = sum("-->" in line and bool(below) for line, below in pairwise(lines))
    if timed > len(captions):
        raise DisflError(f"{path}: {timed - len(captions)} of its cues have no number, or times that cannot be read")
    return [
        Row(
            {
                "start": str(caption.start_time.in_milliseconds() / 1000),
                "end": str(caption.end_time.in_milliseconds() / 1000),
                "word": " ".join(html.unescape(caption.text).split()),
            },
            f"{path}, cue {number}",
        )
        for number, caption in enumerate(captions, 1)
    ]


def as_cues(words: Sequence[Interval]) -> list[Interval]:
    cues: list[Interval] = []
    for word in words:
        joined = Interval(cues[-1].start, word.end, f"{cues[-1].label} {word.label}") if cues else None
        if (
            joined
            and word.start - cues[-1].end < _PAUSE_S
            and not cues[-1].label.endswith((".", "?", "!"))
            and joined.end - joined.start <= _LONGEST_S
            and len(joined.label) <= _MOST_CHARACTERS
        ):
            cues[-1] = joined
        else:
            cues.append(word)
    return cues


def subtitle_text(suffix: str, cues: Sequence[Interval]) -> str:
    captions, file = [], io.StringIO()
    for start, end, label in cues:
        # SRT has no escapes of its own, but its players read HTML's, and would hide whatever looks like a tag.
        text = html.escape(label, False) if suffix == ".vtt" else label.replace("<", "&lt;").replace(">", "&gt;")
        captions.append(
            Caption(*(str(Timestamp.from_seconds(time_s)) for time_s in (start, end)), " ".join(text.split()))
        )
    WebVTT(captions=captions).write(file, suffix[1:])
    return file.getvalue().rstrip() + "\n"
