"""Transcribe speech, with fillers filtered before decoding or written out."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from disfl_plugin.annotations.tiers import RECOGNISED
from disfl_plugin.cli import options, wording
from disfl_plugin.cli.lines import event_lines

if TYPE_CHECKING:
    from disfl_plugin.audio.reading import Progress
    from disfl_plugin.cli.batch import Results
    from disfl_plugin.corpus.item import Item


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    wording.add_asr(parser)
    parser.add_argument(
        "--filter",
        default="auto",
        choices=["auto", "none", "tag", "mask", "cut", "mute"],
        help="auto (default) is mask for a CTC model and tag for any other",
    )
    wording.add_style(parser)
    wording.add_aligner(parser, None)
    options.add_language(parser, None)
    options.add_tagger(parser)
    options.add_output(parser)
    options.add_export(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.cli.batch import Result, for_each_input, one_by_one

    filtering = args.filter != "none"

    def process(items: Sequence["Item"], progress: "Progress") -> "Results":
        from disfl_plugin.filtering.transcriber import Transcriber

        tagger = options.lazy_tagger(args)
        transcriber = Transcriber(args.asr, args.filter, tagger, args.language, options.device(args), args.aligner)

        def one(item: "Item") -> Result:
            result = transcriber.transcribe(
                item.clip,
                compare=not options.wants_json(args),
                progress=progress,
                verbatim=args.verbatim,
                drop_repetitions=args.drop_repetitions,
            )
            lines = [
                *event_lines(result.events),
                f"no filter: {result.unfiltered}",
                f"verbatim:  {result.text}" if args.verbatim else f"filtered:  {result.text}",
                f"tagged:    {result.tagged}",
            ]
            return Result(result, lines if filtering else [result.text], [result.to_json()])

        return one_by_one(one, items)

    return for_each_input(args, process, RECOGNISED, passes=1 + filtering)
