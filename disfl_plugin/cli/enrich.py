"""Add pseudo-words to a manifest's transcripts, from their marks and from what the tagger hears."""

import argparse

from disfl_plugin.cli import options, wording
from disfl_plugin.defaults import DEFAULT_ASR


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", metavar="MANIFEST", help="a SpeechBrain, Kaldi or Lhotse manifest, or a folder")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.json", help="the new manifest")
    wording.add_aligner(parser, DEFAULT_ASR, "--asr")
    options.add_language(parser)
    options.add_reading(parser)
    options.add_tagger(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.filtering.corpus import enrich_manifest

    tagger = options.lazy_tagger(args)
    enrich_manifest(
        args.manifest,
        args.output,
        args.aligner,
        tagger,
        args.language,
        options.device(args),
        args.channel,
        args.data_root,
        overwrite=args.overwrite,
    )
    return 0
