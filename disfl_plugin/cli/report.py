"""Write a page on which to see, hear and correct a recording's events."""

import argparse
import logging
from pathlib import Path

from disfl_plugin.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", metavar="AUDIO", help="the recording, which the page will contain")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: NAME.report.html in this folder")
    options.add_reading(parser, manifests=False)
    options.add_tagger(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.audio.progress import progress_bar
    from disfl_plugin.audio.reading import Clip
    from disfl_plugin.report.review import review

    output = args.output or f"{Path(args.audio).stem}.report.html"
    clip = Clip(args.audio, channel=args.channel)
    with progress_bar([clip]) as (progress, _):
        review(clip, output, options.lazy_tagger(args), options.device(args), progress, args.overwrite)
    logging.getLogger(__name__).info("Open %s", output)
    return 0
