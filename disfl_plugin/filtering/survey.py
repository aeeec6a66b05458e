"""`disfl stats`: from recordings or earlier results to a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tqdm import tqdm

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.results import CORPUS_RESULTS, read_results
from disfl_plugin.audio.reading import check_readable
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.manifests import check_distinct, find_inputs
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.filtering.aligner import Aligner
from disfl_plugin.filtering.sources import TranscriptFinder
from disfl_plugin.filtering.statistics import Cell, Grouping, statistics_table
from disfl_plugin.filtering.transcriber import Transcriber
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.text import read_text
from disfl_plugin.tagging.tagger import Tagger, as_tagger


def find_sources(
    inputs: Iterable[str | Path | Annotation], channel: int | None = None, data_root: str | Path | None = None
) -> list[Annotation | Item]:
    """The annotations in files of results, and the recordings that are still to be heard."""
    sources: list[Annotation | Item] = []
    for given in inputs:
        if isinstance(given, Annotation):
            sources.append(given)
        elif _holds_results(Path(given)):
            sources += read_results(given)
        else:
            sources += find_inputs([given], channel, data_root)
    check_distinct([source for source in sources if isinstance(source, Item)])
    _check_names(sources)
    return sources


def _check_names(sources: Sequence[Annotation | Item]) -> None:
    """Two results of one name would be added up in one row."""
    recordings = (source if isinstance(source, Annotation) else blank_annotation(source) for source in sources)
    counts = Counter((recording.name, recording.channel) for recording in recordings if recording.name)
    for (name, _), count in counts.items():
        if count > 1:
            raise DisflError(f"{name}: {count} of the inputs have this name; give each an ID, or count them apart")


def _holds_results(path: Path) -> bool:
    if path.is_dir():
        return (path / CORPUS_RESULTS).exists()
    if path.suffix.lower() not in (".json", ".jsonl") or not path.is_file():
        return False
    first_line = read_text(path, MANIFEST_BYTES).lstrip().partition("\n")[0]
    return re.search(r'"events"\s*:\s*\[', first_line) is not None


class Listener:
    """Annotates recordings: by their transcripts where they have one, and by a recogniser where not.

    The arguments are `Transcriber`'s. A model is loaded only when it is first needed.
    """

    def __init__(
        self,
        asr: Any = None,
        aligner: Any = None,
        tagger: Tagger | str | Path = "default",
        language: str | None = None,
        device: str = "cpu",
    ) -> None:
        self.asr = asr
        self.aligner = aligner
        self.language = language
        self.device = device
        self._given_tagger = tagger
        self.finder = TranscriptFinder()

    @cached_property
    def _tagger(self) -> Tagger:
        return as_tagger(self._given_tagger, self.device)

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber(self.asr, "auto", self._tagger, self.language, self.device, self.aligner)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.aligner or DEFAULT_ASR, self._tagger, self.language, self.device)

    def annotations(
        self, sources: Sequence[Annotation | Item], on_error: Callable[[AudioError], None] | None = None
    ) -> Iterator[Annotation]:
        """One for each source. With ``on_error``, a recording that fails is passed to it and left out."""
        for source in tqdm(sources, "Counting", disable=None, leave=False):
            try:
                yield source if isinstance(source, Annotation) else self._heard(source)
            except AudioError as error:
                if on_error is None:
                    raise
                on_error(error)

    def _heard(self, item: Item) -> Annotation:
        check_readable(item.clip)
        if self.finder.has_transcript(item):
            return self._aligner.align(item.clip, self.finder.tokens(item)).named_as(blank_annotation(item))
        return self._transcriber.transcribe(item.clip).named_as(blank_annotation(item))


def stats(
    inputs: str | Path | Annotation | Iterable[str | Path | Annotation],
    by: Grouping = "both",
    channel: int | None = None,
    data_root: str | Path | None = None,
    **models: Any,
) -> list[dict[str, Cell]]:
    """`disfl stats`.

    Args:
        inputs: Audio files, folders, manifests, files of results, or what a `Transcriber` or an `Aligner` gave.
        by: A row for each speaker in each recording (``both``), for each ``recording``, or for each ``speaker``.
        channel: For recordings that name none. By default the channels are mixed.
        data_root: Where a manifest's relative paths start.
        **models: ``asr``, ``aligner``, ``tagger``, ``language`` and ``device``, as `Transcriber` takes them.

    Returns:
        Rows that all have the same columns. What is not known is None.

    Example:
        ``pandas.DataFrame(stats("interviews/", by="speaker"))``
    """
    given = [inputs] if isinstance(inputs, str | Path | Annotation) else inputs
    return statistics_table(Listener(**models).annotations(find_sources(given, channel, data_root)), by)
