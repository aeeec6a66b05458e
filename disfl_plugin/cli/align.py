"""Time a transcript that you have, put its missing fillers back, or cut it into utterances."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from disfl_plugin.annotations.tiers import ALIGNED
from disfl_plugin.cli import options, wording
from disfl_plugin.cli.lines import event_lines
from disfl_plugin.errors import DisflError

if TYPE_CHECKING:
    from disfl_plugin.audio.reading import Progress
    from disfl_plugin.cli.batch import Results
    from disfl_plugin.corpus.item import Item
    from disfl_plugin.filtering.aligner import Aligner


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    parser.add_argument(
        "--transcript",
        metavar="PATH",
        help="plain text, subtitles, CTM, a TextGrid, Whisper's JSON, or a folder of them "
        "(default: the manifest's text, or the file of the same name beside each recording)",
    )
    wording.add_style(parser)
    parser.add_argument(
        "--utterances", metavar="FILE", help="also write a manifest (.csv or .json) of utterances, cut in pauses"
    )
    wording.add_aligner(parser)
    options.add_language(parser, None)
    options.add_tagger(parser)
    options.add_output(parser)
    options.add_export(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.cli.batch import Result, for_each_input, one_by_one
    from disfl_plugin.corpus.manifests import check_distinct
    from disfl_plugin.corpus.naming import blank_annotation, files_read
    from disfl_plugin.filtering.manifest import UtteranceManifest
    from disfl_plugin.filtering.sources import TranscriptFinder
    from disfl_plugin.storage.overwriting import Outputs

    items = _readable_items(args)
    finder = TranscriptFinder(args.transcript, len(items))
    transcripts = [str(file) for file in map(finder.file_of, items) if file]

    @cache
    def aligner() -> "Aligner":
        from disfl_plugin.filtering.aligner import Aligner

        tagger = options.lazy_tagger(args)
        return Aligner(args.aligner, tagger, args.language, options.device(args), args.precision or "auto")

    def one(item: "Item", progress: "Progress") -> Result:
        tokens = finder.tokens(item)
        result = aligner().align(
            item.clip, tokens, progress=progress, verbatim=args.verbatim, drop_repetitions=args.drop_repetitions
        )
        if manifest:
            manifest.add(item.id, item.clip, result.utterances, blank_annotation(item).speaker)
        lines = [*event_lines(result.events), f"text:   {result.text}", f"tagged: {result.tagged}"]
        return Result(result, lines, [result.to_json()])

    def process(items: Sequence["Item"], progress: "Progress") -> "Results":
        return one_by_one(partial(one, progress=progress), items)

    with Outputs(args.command, [*files_read(args.audio, items), *transcripts], args.overwrite) as outputs:
        manifest = None
        if args.utterances:
            _check_own_file(args)
            check_distinct(items)
            manifest = UtteranceManifest(args.utterances, outputs)
        code = for_each_input(args, process, ALIGNED, passes=2, also_read=transcripts)
        if manifest and (manifest.rows or not code):
            manifest.write()
        if code:
            outputs.keep_earlier()
    return code


def _readable_items(args: argparse.Namespace) -> list["Item"]:
    """The run itself reports an input that cannot be read."""
    from disfl_plugin.corpus.manifests import find_inputs

    items = []
    for path in options.inputs(args):
        with suppress(DisflError):
            items += find_inputs([path], args.channel, args.data_root)
    return items


def _check_own_file(args: argparse.Namespace) -> None:
    if any(other and Path(other).resolve() == Path(args.utterances).resolve() for other in (args.output, args.export)):
        raise DisflError(f"{args.utterances}: two outputs name the same file")
