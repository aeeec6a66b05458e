"""Running a command over its inputs: output, progress, and carrying on past a bad file."""

import argparse
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.audio.progress import progress_bar
from disfl_plugin.audio.reading import Progress, check_readable
from disfl_plugin.cli import options
from disfl_plugin.corpus.export import Exporter
from disfl_plugin.corpus.manifests import Item, find_inputs
from disfl_plugin.corpus.naming import blank_annotation, files_read
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.storage.overwriting import Outputs

logger = logging.getLogger(__name__)

_LABEL_FORMATS_ONLY = (".textgrid", ".ctm", ".rttm", ".srt", ".vtt")


class Result(NamedTuple):
    """What a command has to say of one input.

    Attributes:
        annotation: For ``--export``. It need not name its recording.
        lines: For a person to read.
        records: The JSON lines, each without the fields that name the recording.
    """

    annotation: Annotation
    lines: list[str]
    records: list[dict[str, Any]]


Results = Iterator[Result | AudioError]
Process = Callable[[Sequence[Item], Progress], Results]


def one_by_one(process: Callable[[Item], Result], items: Sequence[Item]) -> Results:
    for item in items:
        try:
            yield process(item)
        except AudioError as error:
            yield error


def for_each_input(
    args: argparse.Namespace, process: Process, tier: str = "", passes: int = 1, also_read: Sequence[str] = ()
) -> int:
    """Run a command on every input, and return its exit code.

    Args:
        args: The command line.
        process: Gives one result or error for each item.
        tier: What ``--export`` writes, if the command has that option.
        passes: How often the audio is read, for the progress bar.
        also_read: Further inputs, which no output may replace.
    """
    paths = options.inputs(args)
    items, all_found = _find(paths, args)
    output = None if args.output == "-" else args.output
    render = _json if options.wants_json(args) else _text
    failed = []
    with Outputs(args.command, [*files_read(paths, items), *also_read], args.overwrite) as outputs:
        if output and Path(output).suffix.lower() in _LABEL_FORMATS_ONLY:
            raise DisflError(f"{output}: -o writes text or JSON lines; for this format, use --export")
        if output:
            outputs.claim(output)
        exporter = Exporter(args.export, tier, items, outputs) if tier and args.export else None
        with outputs.open_text(output) as file, progress_bar([item.clip for item in items], passes) as bar:
            progress, clear_bar = bar
            for item, result in zip(items, _results(process, items, progress), strict=True):
                clear_bar()
                if isinstance(result, AudioError):
                    logger.error("%s", result)
                    failed.append(item)
                    continue
                if exporter:
                    exporter.add(item, result.annotation.named_as(blank_annotation(item)))
                print(render(item, result), file=file, flush=True)
        if len(failed) == len(items):
            outputs.discard()
            return 1
        if exporter:
            exporter.finish()
        if failed or not all_found:
            outputs.keep_earlier()
    return int(bool(failed) or not all_found)


def _find(paths: Sequence[str], args: argparse.Namespace) -> tuple[list[Item], bool]:
    """The items, and whether every folder and manifest could be read."""
    items = []
    all_found = True
    for path in paths:
        try:
            items += find_inputs([path], args.channel, args.data_root)
        except DisflError as error:
            logger.error("%s", error)
            all_found = False
    return items, all_found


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


def _json(item: Item, result: Result) -> str:
    identity = blank_annotation(item).identity_json()
    return "\n".join(json.dumps(identity | record) for record in result.records)


def _text(item: Item, result: Result) -> str:
    name = item.audio if item.id == Path(item.audio).stem else f"{item.audio} ({item.id})"
    return "\n  ".join([name, *result.lines])
