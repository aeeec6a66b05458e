"""From a corpus's items to the annotations that stand for them."""

import math
from collections.abc import Iterable
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.corpus.item import Item

_KALDI_FILES = ("wav.scp", "text", "segments", "utt2spk", "reco2file_and_channel")


def blank_annotation(item: Item) -> Annotation:
    """Says which recording, segment and channel the item is, and nothing of what it holds."""
    clip = item.clip
    is_segment = clip.start_s > 0 or clip.end_s is not None
    return Annotation(
        audio=item.audio,
        id=item.to_json().get("id", ""),
        channel=clip.channel,
        offset=clip.start_s if is_segment else None,
        speaker=item.speaker if item.has_speaker else "",
        duration=math.inf if clip.end_s is None else clip.end_s - clip.start_s,
    )


def files_read(paths: Iterable[str | Path], items: Iterable[Item] = ()) -> list[str | Path]:
    """The inputs of a run on these paths, none of which an output may replace."""
    files: list[str | Path] = [item.clip.path for item in items]
    for path in paths:
        files += [Path(path) / name for name in _KALDI_FILES] if Path(path, "wav.scp").is_file() else [path]
    return files
