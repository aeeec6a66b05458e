"""Every label format, by the ending of a file's name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats import audacity, ctm, json_lines, json_object, rttm, subtitles, table, textgrid
from disfl_plugin.annotations.tiers import LABEL_TIERS
from disfl_plugin.errors import DisflError


@dataclass(frozen=True)
class Format:
    """A label format.

    Attributes:
        read: From a file to an annotation for each ID and channel in it.
        write: From annotations and the name of a tier to the text of a file.
        has_ids: Whether one file can hold several recordings.
        is_for_speech: Whether other tools take its spans for what was said, so that it cannot hold cuts.
    """

    read: Callable[[Path], list[Annotation]]
    write: Callable[[Sequence[Annotation], str], str]
    has_ids: bool = False
    is_for_speech: bool = False


TEXTGRID = Format(textgrid.read, textgrid.write)
FORMATS = {
    ".textgrid": TEXTGRID,
    ".csv": Format(table.read, table.write, has_ids=True),
    ".tsv": Format(table.read, partial(table.write, separator="\t"), has_ids=True),
    ".txt": Format(audacity.read, audacity.write),
    ".json": Format(json_object.read, json_object.write),
    ".jsonl": Format(json_lines.read, json_lines.write, has_ids=True),
    ".ctm": Format(ctm.read, ctm.write, has_ids=True, is_for_speech=True),
    ".rttm": Format(rttm.read, rttm.write, has_ids=True, is_for_speech=True),
    ".srt": Format(subtitles.read, subtitles.write_srt, is_for_speech=True),
    ".vtt": Format(subtitles.read, subtitles.write_webvtt, is_for_speech=True),
}


def format_of(path: str | Path) -> Format:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        endings = " ".join(FORMATS).replace(".textgrid", ".TextGrid")
        raise DisflError(f"{path}: the name of a label file ends in one of {endings}")
    return FORMATS[suffix]


def read_annotations(path: str | Path, tiers: Sequence[str] = LABEL_TIERS) -> list[Annotation]:
    """Read a label file of any format.

    Args:
        path: Its ending names the format.
        tiers: The tiers to look for in a TextGrid, best first.

    Returns:
        An annotation for each ID and channel in the file, with the labels as they are written there.
        A file without IDs gives annotations without one.
    """
    label_format = format_of(path)
    if label_format is TEXTGRID:
        return textgrid.read(Path(path), tiers) or [Annotation()]
    return label_format.read(Path(path)) or [Annotation()]
