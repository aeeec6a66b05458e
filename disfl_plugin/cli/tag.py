"""Find filled pauses (FP) and elongated words (ELO)."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from disfl_plugin.annotations.tiers import EVENTS
from disfl_plugin.cli import options, tag_corpus, tag_live
from disfl_plugin.cli.lines import event_lines
from disfl_plugin.defaults import PCM_ENCODINGS
from disfl_plugin.errors import AudioError, DisflError

if TYPE_CHECKING:
    from disfl_plugin.audio.reading import Progress
    from disfl_plugin.cli.batch import Results
    from disfl_plugin.corpus.manifests import Item


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_tagger(parser)
    parser.add_argument("--explain", action="store_true", help="show each feature's share in each decision")
    options.add_output(parser, "a file, or DIR/ for a corpus run that can be resumed and shared out by torchrun")
    options.add_export(parser)
    tag_corpus.add_arguments(parser)
    pipe = parser.add_argument_group("with - as AUDIO: raw mono samples from standard input, tagged live by lite")
    pipe.add_argument("--rate", type=options.positive, metavar="HZ", help="their rate (default: 16000)")
    pipe.add_argument("--encoding", choices=PCM_ENCODINGS, help="default: s16le")


def run(args: argparse.Namespace) -> int:
    if args.match_fillers and ("-" in args.audio or not tag_corpus.is_asked_for(args)):
        raise DisflError("--match-fillers is for a corpus run: give a manifest, and a folder as -o DIR/")
    if (args.aligner or args.language) and not args.match_fillers:
        raise DisflError("--aligner and --language go with --match-fillers; the tagger needs neither")
    if "-" in args.audio:
        return tag_live.run(args)
    if args.rate or args.encoding:
        raise DisflError("--rate and --encoding are for raw samples from a pipe (disfl tag -); a file states its own")
    if tag_corpus.is_asked_for(args):
        return tag_corpus.run(args)
    from disfl_plugin.cli.batch import Result, for_each_input

    def process(items: Sequence["Item"], progress: "Progress") -> "Results":
        for tags in options.tagger(args).tag_all([item.clip for item in items], progress):
            if isinstance(tags, AudioError):
                yield tags
            else:
                yield Result(tags, event_lines(tags.events, args.explain), [tags.to_json(args.explain)])

    return for_each_input(args, process, EVENTS)
