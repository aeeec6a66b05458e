"""Tagging a corpus into a folder, by one process or many, so that a killed run can be resumed."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from disfl_plugin.annotations.results import CORPUS_RESULTS
from disfl_plugin.audio.clip import Clip
from disfl_plugin.audio.container import file_status
from disfl_plugin.audio.progress import progress_bar
from disfl_plugin.audio.reading import stated_duration
from disfl_plugin.corpus.manifests import Item, check_distinct, find_inputs
from disfl_plugin.corpus.naming import blank_annotation, files_read
from disfl_plugin.devices import own_device
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import Event
from disfl_plugin.storage.journal import Journal
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.storage.stamps import Stamps
from disfl_plugin.tagging.distributed import Team, joined_team
from disfl_plugin.tagging.tagger import Tagger, as_tagger

logger = logging.getLogger(__name__)

T = TypeVar("T")
FAILURES = "failed.jsonl"
MATCHES = "filler_matches"  # in a line of results
_JOURNAL = "journal"
_OPENING_S = 0.3  # what a file costs whatever its length, as seconds of audio


@dataclass(frozen=True)
class CorpusRun:
    """How many items this run tagged, found done and set aside, and how many of all written fillers are matched."""

    tagged: int
    reused: int
    failed: int
    written_fillers: int = 0
    matched_fillers: int = 0


class Matcher(Protocol):
    """What a corpus run needs of a `FillerMatcher`."""

    @property
    def model_id(self) -> str: ...

    def match(self, audio: Clip, transcript: str, events: Sequence[Event]) -> Any: ...


def tag_corpus(
    inputs: str | Path | Sequence[str | Path],
    output: str | Path,
    tagger: Tagger | str | Path = "default",
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
    explain: bool = False,
    overwrite: bool = False,
    matcher: Matcher | None = None,
) -> CorpusRun:
    """`disfl tag MANIFEST -o DIR`. Under ``torchrun``, every process calls it with the same arguments.

    Args:
        inputs: Manifests, folders or audio files.
        output: The folder. What an earlier run left in its journal is not tagged again.
        tagger: A `Tagger`, its name or its folder.
        device: Such as ``cpu``. With ``cuda``, each process takes the GPU of its local rank.
        channel: From 0, for the items that name none.
        data_root: Where a manifest's relative paths start.
        explain: Also write each feature's share in each decision.
        overwrite: Replace results that were changed, or that cover recordings which now cannot be read.
        matcher: A `FillerMatcher`, to find each transcript's written fillers in its audio, once, for `FilterItem`.

    Returns:
        The counts of items.

    Example:
        ``tag_corpus("train.csv", "tags").failed``
    """
    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    folder = Path(output)
    items = find_inputs(paths, channel, data_root)
    check_distinct(items)
    if matcher and all(item.transcript is None for item in items):
        raise DisflError(f"{paths[0]}: there are no transcripts whose fillers could be matched; add a wrd column")
    journal = Journal(folder / _JOURNAL)
    # The stamps lie with the journal, so that a copy of the folder resumes on any machine.
    outputs = Outputs("tag corpus", files_read(paths, items), overwrite, Stamps(journal.folder))
    _stamp_unstamped_results(folder, journal, outputs)
    outputs.claim(folder / CORPUS_RESULTS)
    outputs.claim(folder / FAILURES)
    loaded = as_tagger(tagger, own_device(device))
    with joined_team() as team, outputs:
        model = (loaded.model_id, explain, matcher.model_id) if matcher else (loaded.model_id, explain)
        if len(set(team.gather((model, _digest([item.id for item in items]))))) > 1:
            raise DisflError("the processes differ in their inputs, model or precision; give each the same")
        own_items = items[team.rank :: team.size]
        own_keys = [_key(item, (model, item.transcript) if matcher else model) for item in own_items]
        keys = _interleaved(team.gather(own_keys))
        # One reading for all, and before any writes, or the processes would deal out different work.
        done = team.gather(set() if team.rank else {key for key, _ in journal.entries()})[0]
        due = [index for index, key in enumerate(keys) if key not in done]
        own = _own_share([items[index] for index in due], team)
        work = [(items[due[index]], keys[due[index]]) for index in own]
        failures = _tag(work, loaded, matcher, journal, explain, team)
        failures = {key: reason for part in team.gather(failures) for key, reason in part.items()}
        if failures and not overwrite:
            failed_ids = {item.id for item, key in zip(items, keys, strict=True) if key in failures}
            _check_nothing_is_lost(folder / CORPUS_RESULTS, failed_ids, all_failed=len(failed_ids) == len(items))
            team.gather(None)  # every process has read the earlier results before they are replaced
        if not team.rank:
            _write_results(folder, items, keys, journal, failures, outputs)
        team.gather(None)  # so that every process returns to finished files
    fillers = _filler_counts(folder / CORPUS_RESULTS) if matcher else (0, 0)
    return CorpusRun(len(due) - len(failures), len(items) - len(due), len(failures), *fillers)


def _filler_counts(results: Path) -> tuple[int, int]:
    """How many fillers are written, and how many of them were found."""
    found = [bool(filler["spans"]) for line in _records(results) for filler in line[MATCHES]["written"]]
    return len(found), sum(found)


def _records(path: Path) -> Iterator[dict[str, Any]]:
    """The lines of a file that a run wrote. Any other line gives an empty record."""
    with path.open("rb") as file:
        for line in file:
            try:
                yield dict(json.loads(line))
            except (ValueError, TypeError):
                yield {}


def _stamp_unstamped_results(folder: Path, journal: Journal, outputs: Outputs) -> None:
    """Release 0.2 left no stamps. Its files are known as its own by the journal, which holds every result."""
    results = folder / CORPUS_RESULTS
    failures = folder / FAILURES
    if not journal.folder.is_dir():
        return
    if results.is_file() and not outputs.stamps.of(results):
        journalled = {_digest(entry) for _, entry in journal.entries()}
        entries = ({name: line[name] for name in line if name not in ("audio", "id")} for line in _records(results))
        if all(_digest(entry) in journalled for entry in entries):
            outputs.adopt(results)
    if failures.is_file() and not outputs.stamps.of(failures) and all("error" in line for line in _records(failures)):
        outputs.adopt(failures)


def _check_nothing_is_lost(results: Path, failed_ids: set[str], all_failed: bool) -> None:
    """A wrong ``data_root``, or a drive that is not mounted, must not cost the results of an earlier run."""
    for line in _records(results) if results.is_file() else ():
        if all_failed or (line.get("id") or Path(line.get("audio", "")).stem) in failed_ids:
            raise DisflError(
                f"{results}: left as it was, since {len(failed_ids)} of the recordings cannot be read now; "
                "check --data-root, or pass --overwrite to go on without them"
            )


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


def _key(item: Item, model: object) -> str:
    """It changes with the model, the span and the file, so that nothing stale is reused."""
    try:
        status = file_status(item.clip.path)
    except AudioError:
        return _digest(item.id)
    clip = item.clip
    about = Path(clip.path).resolve(), clip.start_s, clip.end_s, clip.channel, status.st_size, status.st_mtime_ns
    return _digest((model, item.id, about))


def _interleaved(parts: Sequence[Sequence[T]]) -> list[T]:
    """Undoes the slicing ``[rank::size]``."""
    return [parts[index % len(parts)][index // len(parts)] for index in range(sum(map(len, parts)))]


def _own_share(items: Sequence[Item], team: Team) -> list[int]:
    if team.size == 1:
        return list(range(len(items)))
    durations = [_OPENING_S + (stated_duration(item.clip) or 0) for item in items[team.rank :: team.size]]
    return team.share(_interleaved(team.gather(durations)))


def _tag(
    work: Sequence[tuple[Item, str]],
    tagger: Tagger,
    matcher: Matcher | None,
    journal: Journal,
    explain: bool,
    team: Team,
) -> dict[str, str]:
    """Returns the reason for each failure. Those stay out of the journal, so that the next run tries them again."""
    clips, failures = [item.clip for item, _ in work], {}
    with journal.writing() as write, progress_bar([] if team.rank else clips) as (progress, clear_bar):
        for (item, key), tags in zip(work, tagger.tag_all(clips, progress), strict=True):
            if isinstance(tags, AudioError):
                clear_bar()
                logger.error("%s", tags)
                failures[key] = str(tags)
                continue
            record = tags.to_json(explain)
            if matcher:
                record[MATCHES] = matcher.match(item.clip, item.transcript or "", tags.events).to_json()
            write(key, record)
    return failures


def _write_results(
    folder: Path,
    items: Sequence[Item],
    keys: Sequence[str],
    journal: Journal,
    failures: dict[str, str],
    outputs: Outputs,
) -> None:
    results = {key: json.dumps(value) for key, value in journal.entries()}  # as text, which takes far less memory
    if lost := [item for item, key in zip(items, keys, strict=True) if key not in results and key not in failures]:
        raise DisflError(f"{folder}: the result for {lost[0].id} is not here; all machines must share this folder")
    with outputs.open_text(folder / CORPUS_RESULTS) as good, outputs.open_text(folder / FAILURES) as bad:
        for item, key in zip(items, keys, strict=True):
            record = {"error": failures[key]} if key in failures else json.loads(results[key])
            line = json.dumps(blank_annotation(item).identity_json() | record)
            print(line, file=bad if key in failures else good)
    outputs.commit(folder / CORPUS_RESULTS, folder / FAILURES)
