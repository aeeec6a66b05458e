"""Adapt the tagger to your speakers or language, from corrections, labels or verbatim transcripts."""

import argparse
import logging

from disfl_plugin.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="recordings, folders, or manifests")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model folder to write")
    parser.add_argument(
        "--labels",
        nargs="+",
        default=[],
        metavar="FILE",
        help="default: the file of the same name beside each recording",
    )
    parser.add_argument(
        "--partial", action="store_true", help="not every filler is labelled: learn from the labelled spans only"
    )
    options.add_language(parser)
    options.add_reading(parser)
    options.add_tagger(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.tagging.training.adaptation import fit

    tagger, logger = options.lazy_tagger(args), logging.getLogger(__name__)
    result = fit(
        args.audio,
        args.output,
        args.labels,
        tagger,
        args.language,
        args.partial,
        options.device(args),
        args.channel,
        args.data_root,
        args.overwrite,
    )
    print(f"before: {result.before}\nafter:  {result.after}, cross-validated")
    if result.after.fillers.f1 < result.before.fillers.f1 or result.after.words.damaged > result.before.words.damaged:
        logger.warning("The adapted model is in part worse than the one it came from. Label more before you use it")
    if result.after.unjudged > result.before.unjudged:
        logger.warning("It also finds more fillers where you gave no verdict. Check those with disfl report --model")
    if result.before.fillers.expected < 20:
        logger.info("With fewer than 20 labelled fillers, these scores say little")
    logger.info("Use it with --model %s", args.output)
    return 0
