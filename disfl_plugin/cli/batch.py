"""Running a command over its inputs: output, progress, and carrying on past a bad file."""

import argparse
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from disfl_plugin.annotations.exporter import Exporter
from disfl_plugin.annotations.results import check_results_output
from disfl_plugin.audio.progress import progress_bar
from disfl_plugin.audio.reading import Progress, check_readable
from disfl_plugin.cli import options
from disfl_plugin.corpus.manifests import Item, find_inputs
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import Interval
from disfl_plugin.storage.output import open_output

logger = logging.getLogger(__name__)


class Result(NamedTuple):
    """What a command has to say of one input: JSON lines, readable lines, and labels to export."""

    records: list[dict[str, Any]]
    lines: list[str]
    labels: Sequence[Interval] = ()
    duration_s: float | None = None


Results = Iterator[Result | AudioError]
Process = Callable[[Sequence[Item], Progress], Results]


class _NothingDone(DisflError):
    """Leaves an earlier output file as it was."""


def one_by_one(process: Callable[[Item], Result], items: Sequence[Item]) -> Results:
    for item in items:
        try:
            yield process(item)
        except AudioError as error:
            yield error


def _results(process: Process, items: Sequence[Item], progress: Progress) -> Results:
    """``process`` loads the models, so it starts only at the first input that can be read."""
    for index, item in enumerate(items):
        try:
            check_readable(item.clip)
        except AudioError as error:
            yield error
        else:
            yield from process(items[index:], progress)
            return


def for_each_input(
    args: argparse.Namespace, process: Process, tier: str = "", passes: int = 1, also_read: Sequence[str] = ()
) -> int:
    """``process`` gives one result or error for each item. ``tier`` names the labels that ``--export`` writes."""
    paths, items, failures, done = options.inputs(args), [], 0, 0
    for path in paths:
        try:
            items += find_inputs([path], args.channel, args.data_root)
        except DisflError as error:
            logger.error("%s", error)
            failures += 1
    sources = [*paths, *also_read, *(item.clip.path for item in items)]
    if tier and args.export and args.output and Path(args.export).resolve() == Path(args.output).resolve():
        raise DisflError(f"{args.output}: -o and --export name the same file")
    if args.output:
        check_results_output(args.output, (item.clip.path for item in items))
    exporter = Exporter(args.export, tier, items, sources) if tier and args.export else None
    render = _json if options.wants_json(args) else _text
    with (
        suppress(_NothingDone),
        open_output(args.output, sources) as output,
        progress_bar([item.clip for item in items], passes) as (progress, clear_bar),
    ):
        for item, result in zip(items, _results(process, items, progress), strict=True):
            clear_bar()
            if isinstance(result, AudioError):
                logger.error("%s", result)
                continue
            if exporter:
                exporter.add(item, result.labels, result.duration_s)
            print(render(item, result), file=output, flush=True)
            done += 1
        if not done:
            raise _NothingDone
    if exporter:
        exporter.finish()
    return int(failures > 0 or done < len(items))


def _json(item: Item, result: Result) -> str:
    return "\n".join(json.dumps(item.to_json() | record) for record in result.records)


def _text(item: Item, result: Result) -> str:
    name = item.audio if item.id == Path(item.audio).stem else f"{item.audio} ({item.id})"
    return "\n  ".join([name, *result.lines])
