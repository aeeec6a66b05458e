"""Write a lexicon and n-gram models with pseudo-words, for Kaldi/k2, SpeechBrain and torchaudio."""

import argparse
import logging

from disfl_plugin.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transcripts", metavar="TEXT", help="a manifest, or a text file with one sentence a line")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder to write")
    parser.add_argument(
        "--pronunciations", metavar="FILE", help="a lexicon to extend (default: spell the words in letters)"
    )
    parser.add_argument(
        "--orders", nargs="+", type=options.positive, default=[2, 3, 4], metavar="K", help="default: 2 3 4"
    )
    options.add_language(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.corpus.lexicon import build_lexicon

    lexicon = build_lexicon(
        args.transcripts, args.output, args.pronunciations, args.language, args.orders, args.overwrite
    )
    logging.getLogger(__name__).info(
        "Wrote %d words and %d units to %s", len(lexicon.words), len(lexicon.units), args.output
    )
    return 0
