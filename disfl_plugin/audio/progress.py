"""A progress bar in seconds of audio."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from disfl_plugin.audio.reading import Clip, Progress, stated_duration

_BAR = "{percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
_MOST_HEADERS = 500


@contextmanager
def progress_bar(clips: Sequence[Clip], passes: int = 1) -> Iterator[tuple[Progress, Callable[[], None]]]:
    """A function to report seconds of audio to, and one that clears the bar before a line is printed."""
    # Opening every file of a corpus first would keep the work waiting.
    sample = clips[:: len(clips) // _MOST_HEADERS + 1] if sys.stderr.isatty() else []
    total_s = passes * len(clips) * sum(stated_duration(clip) or 0 for clip in sample) / max(len(sample), 1)
    with tqdm(total=total_s, bar_format=_BAR, delay=2, leave=False, disable=not total_s) as bar:
        yield lambda done_s: bar.update(min(done_s, total_s - bar.n)), bar.clear
