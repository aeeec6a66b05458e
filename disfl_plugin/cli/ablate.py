"""Measure whether filtering lowers a recogniser's WER on a test set."""

import argparse
import logging

from disfl_plugin.cli import options
from disfl_plugin.cli.wording import DEFAULT_ASR_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "manifest",
        metavar="MANIFEST",
        help="a SpeechBrain, Kaldi or Lhotse manifest, or a folder, with verbatim transcripts",
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="DIR", help="for the results, and a cache to resume from"
    )
    parser.add_argument(
        "--asr", action="append", metavar="NAME", help=f"a recogniser; repeat for several (default: {DEFAULT_ASR_HELP})"
    )
    parser.add_argument(
        "--conditions",
        nargs="+",
        metavar="NAME",
        help="from deletion, mask, cut, mute, elo and reference (default: all)",
    )
    parser.add_argument(
        "--labels", metavar="PATH", help="reference times of the fillers: a label file, or a folder of them"
    )
    parser.add_argument(
        "--events", metavar="PATH", help="the JSON lines or the folder from disfl tag, instead of tagging again"
    )
    options.add_language(parser)
    options.add_reading(parser)
    options.add_tagger(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.ablation.comparison import markdown
    from disfl_plugin.api import ablate

    tagger = options.lazy_tagger(args)
    device = options.device(args)
    results = ablate(
        args.manifest,
        args.output,
        args.asr,
        args.conditions,
        args.labels,
        args.events,
        tagger,
        args.language,
        device,
        args.channel,
        args.data_root,
        args.overwrite,
    )
    print(markdown(results))
    logging.getLogger(__name__).info("Open %s/report.html", args.output)
    return 0
