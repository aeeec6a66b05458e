"""`disfl tag MANIFEST -o DIR/`: a corpus run."""

import argparse
import logging
import os
from pathlib import Path

from disfl_plugin.cli import options
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.devices import own_device
from disfl_plugin.errors import DisflError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("in a corpus run, for FilterItem")
    about = "also find each transcript's written fillers in its audio, with the forced aligner"
    group.add_argument("--match-fillers", action="store_true", help=about)
    group.add_argument("--aligner", metavar="NAME", help=f"the CTC model for that (default: {DEFAULT_ASR})")
    group.add_argument("--language", metavar="CODE", help="which written words are fillers (default: en)")


def is_asked_for(args: argparse.Namespace) -> bool:
    """Whether ``-o`` names a folder."""
    from disfl_plugin.corpus.manifests import is_manifest

    if args.output in (None, "-"):
        return False
    output = Path(args.output)
    if output.is_dir() or args.output.endswith(("/", os.sep)):
        return True
    has_many_inputs = any(is_manifest(path) or Path(path).is_dir() for path in args.audio)
    return has_many_inputs and not (output.suffix or output.exists() or args.format)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.annotations.results import CORPUS_RESULTS
    from disfl_plugin.tagging.corpus import FAILURES, tag_corpus

    if args.export or args.format == "text":
        raise DisflError("a corpus run writes JSON lines only: leave out --export and --format, or give -o a file name")
    args.device = own_device(args.device)
    matcher = None
    if args.match_fillers:
        from disfl_plugin.filtering.matching import FillerMatcher

        matcher = FillerMatcher(args.aligner or DEFAULT_ASR, args.language or "en", options.device(args))
    done = tag_corpus(
        options.inputs(args),
        args.output,
        tagger=options.lazy_tagger(args),
        device=options.device(args),
        channel=args.channel,
        data_root=args.data_root,
        explain=args.explain,
        overwrite=args.overwrite,
        matcher=matcher,
    )
    if int(os.environ.get("RANK", 0)):  # the first process speaks for all
        return 0
    folder = Path(args.output)
    logger.info("%d tagged and %d already done: %s", done.tagged, done.reused, folder / CORPUS_RESULTS)
    if matcher:
        logger.info("%d of %d written fillers were found in the audio", done.matched_fillers, done.written_fillers)
    if done.failed:
        logger.error("%d set aside, with the reasons: %s", done.failed, folder / FAILURES)
    return int(done.failed > 0)
