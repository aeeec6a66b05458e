"""Count fillers, elongations, repetitions and pauses for each recording and speaker, as a table."""

import argparse
import json
import logging
from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.tiers import EVENTS
from disfl_plugin.cli import options, wording
from disfl_plugin.errors import AudioError, DisflError

logger = logging.getLogger(__name__)

_FORMATS = ("csv", "tsv", "jsonl")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "audio files, folders or manifests, or the JSON lines of disfl tag, transcribe or align"
    parser.add_argument("audio", nargs="*", metavar="INPUT", help=about)
    parser.add_argument("--sample", action="store_true", help="use the bundled sample (a synthetic voice)")
    parser.add_argument(
        "--by",
        default="both",
        choices=["both", "recording", "speaker"],
        help="a row for each speaker in each recording (both, the default), each recording, or each speaker",
    )
    options.add_reading(parser)
    wording.add_asr(parser, "for recordings without a transcript")
    wording.add_aligner(parser, None)
    options.add_language(parser, None)
    options.add_tagger(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write here instead of to standard output")
    parser.add_argument("--format", choices=_FORMATS, help="default: csv, or what the name after -o ends in")
    parser.add_argument("--export", metavar="FILE", help="also write a row for each event: .csv, .tsv or .jsonl")
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.annotations.formats.registry import format_of
    from disfl_plugin.annotations.writing import write_label_file
    from disfl_plugin.corpus.item import Item
    from disfl_plugin.corpus.naming import files_read
    from disfl_plugin.filtering.statistics import statistics_table
    from disfl_plugin.filtering.survey import Listener, find_sources
    from disfl_plugin.storage.overwriting import Outputs
    from disfl_plugin.storage.tables import csv_text

    paths = options.inputs(args)
    sources = find_sources(paths, args.channel, args.data_root)
    items = [source for source in sources if isinstance(source, Item)]
    listener = Listener(args.asr, args.aligner, options.lazy_tagger(args), args.language, options.device(args))
    output = None if args.output == "-" else args.output
    failures = []

    def report(error: AudioError) -> None:
        logger.error("%s", error)
        failures.append(error)

    inputs = [*files_read(paths, items), *map(listener.finder.file_of, items)]
    with Outputs(args.command, inputs, args.overwrite) as outputs:
        if output:
            outputs.claim(output)
        if args.export:
            if not format_of(args.export).has_ids:
                raise DisflError(f"{args.export}: the name of a table of events ends in .csv, .tsv or .jsonl")
            outputs.claim(args.export)
        annotations = list(listener.annotations(sources, report))
        if not annotations:
            return 1
        if args.export:
            write_label_file(outputs, args.export, [replace(each, id=each.name) for each in annotations], EVENTS)
        rows = statistics_table(annotations, args.by)
        table_format = args.format or Path(output or "").suffix.lower().removeprefix(".")
        with outputs.open_text(output) as file:
            if table_format in ("json", "jsonl"):
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                file.write(csv_text(rows, list(rows[0]), "\t" if table_format == "tsv" else ","))
        if failures:
            outputs.keep_earlier()
    return int(bool(failures))
