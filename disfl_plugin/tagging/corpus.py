"""Tagging a corpus into a folder, by one process or many, so that a killed run can be resumed."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from disfl_plugin.annotations.results import CORPUS_RESULTS, words_to_json
from disfl_plugin.audio.container import file_status
from disfl_plugin.audio.progress import progress_bar
from disfl_plugin.audio.reading import stated_duration
from disfl_plugin.corpus.manifests import Item, check_distinct, find_inputs
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.storage.journal import Journal
from disfl_plugin.storage.output import check_outside, open_output
from disfl_plugin.tagging.distributed import Team, joined_team, own_device
from disfl_plugin.tagging.tagger import Tagger, as_tagger

logger = logging.getLogger(__name__)

T = TypeVar("T")
FAILURES, _JOURNAL = "failed.jsonl", "journal"
_OPENING_S = 0.3  # what a file costs whatever its length, as seconds of audio


@dataclass(frozen=True)
class CorpusRun:
    """How many items this run tagged, how many it found done, and how many it set aside."""

    tagged: int
    reused: int
    failed: int


def tag_corpus(
    inputs: str | Path | Sequence[str | Path],
    output: str | Path,
    tagger: Tagger | str | Path = "default",
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
    explain: bool = False,
) -> CorpusRun:
    """`disfl tag MANIFEST -o DIR`. Under ``torchrun``, every process calls it with the same arguments."""
    paths, folder = [inputs] if isinstance(inputs, str | Path) else inputs, Path(output)
    check_outside(paths, [folder / name for name in (CORPUS_RESULTS, FAILURES, _JOURNAL)])
    if (folder / CORPUS_RESULTS).exists() and not (folder / _JOURNAL).is_dir():
        raise DisflError(f"{folder / CORPUS_RESULTS}: no corpus run left this here; choose another folder")
    items, journal = find_inputs(paths, channel, data_root), Journal(folder / _JOURNAL)
    check_distinct(items)
    loaded = as_tagger(tagger, own_device(device))
    with joined_team() as team:
        if len(set(team.gather((loaded.model_id, explain, _digest([item.id for item in items]))))) > 1:
            raise DisflError("the processes differ in their inputs, model or precision; give each the same")
        model = loaded.model_id, explain
        keys = _interleaved(team.gather([_key(item, model) for item in items[team.rank :: team.size]]))
        # One reading for all, and before any writes, or the processes would deal out different work.
        done = team.gather(set() if team.rank else {key for key, _ in journal.entries()})[0]
        due = [index for index, key in enumerate(keys) if key not in done]
        own = _own_share([items[index] for index in due], team)
        failures = _tag([(items[due[index]], keys[due[index]]) for index in own], loaded, journal, explain, team)
        failures = {key: reason for part in team.gather(failures) for key, reason in part.items()}
        if not team.rank:
            _write_results(folder, items, keys, journal, failures)
        team.gather(None)  # so that every process returns to finished files
    return CorpusRun(len(due) - len(failures), len(items) - len(due), len(failures))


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
    work: Sequence[tuple[Item, str]], tagger: Tagger, journal: Journal, explain: bool, team: Team
) -> dict[str, str]:
    """Returns the reason for each failure. Those stay out of the journal, so that the next run tries them again."""
    clips, failures = [item.clip for item, _ in work], {}
    with journal.writing() as write, progress_bar([] if team.rank else clips) as (progress, clear_bar):
        for (item, key), tags in zip(work, tagger.tag_all(clips, progress), strict=True):
            if isinstance(tags, AudioError):
                clear_bar()
                logger.error("%s", tags)
                failures[key] = str(tags)
            else:
                channel = {} if item.clip.channel is None else {"channel": item.clip.channel}
                write(key, channel | tags.to_json(explain) | words_to_json(tags.events))
    return failures


def _write_results(
    folder: Path, items: Sequence[Item], keys: Sequence[str], journal: Journal, failures: dict[str, str]
) -> None:
    results = {key: json.dumps(value) for key, value in journal.entries()}  # as text, which takes far less memory
    if lost := [item for item, key in zip(items, keys, strict=True) if key not in results and key not in failures]:
        raise DisflError(f"{folder}: the result for {lost[0].id} is not here; all machines must share this folder")
    with open_output(folder / CORPUS_RESULTS) as good, open_output(folder / FAILURES) as bad:
        for item, key in zip(items, keys, strict=True):
            record = {"error": failures[key]} if key in failures else json.loads(results[key])
            print(json.dumps(item.to_json() | record), file=bad if key in failures else good)
