"""Remove fillers from a recording, and shorten its blocks and long silences."""

import argparse
import logging
from collections import Counter

from disfl_plugin.cli import options, wording
from disfl_plugin.errors import DisflError


def _metadata(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.lower(), float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", metavar="AUDIO", help="the recording")
    parser.add_argument("-o", "--output", metavar="OUT", help=".wav, .flac, .aiff, .mp3, .m4a, .ogg or .opus")
    parser.add_argument("--cuts", metavar="FILE", help="write the cut list: .json, .txt (Audacity), .TextGrid or .csv")
    given = parser.add_mutually_exclusive_group()
    given.add_argument("--apply", metavar="FILE", help="cut what this list says, instead of finding cuts")
    given.add_argument("--corrections", metavar="FILE", help="the report page's verdicts, which overrule the tagger")
    parser.add_argument("--dry-run", action="store_true", help="list the cuts, and write no audio")
    parser.add_argument("--mute", action="store_true", help="silence the cuts instead, which keeps the timeline")
    for kind in ("fillers", "blocks", "silences"):
        parser.add_argument(f"--keep-{kind}", action="store_true", help=f"leave {kind} as they are")
    parser.add_argument(
        "--shorten-elongations", action="store_true", help="also shorten held sounds, at the same pitch"
    )
    wording.add_drop_repetitions(parser)
    wording.add_asr(parser, "finds the repeated words")
    parser.add_argument(
        "--pause", type=float, default=0.4, metavar="S", help="seconds left of a block or silence (default: 0.4)"
    )
    parser.add_argument(
        "--block-model", default="default", metavar="PATH", help="a model from the block_removal recipe"
    )
    parser.add_argument(
        "--votes", type=options.positive, metavar="N", help="of that ensemble's 14, needed to cut a block"
    )
    parser.add_argument(
        "--meta", type=_metadata, action="append", default=[], metavar="NAME=NUMBER", help="metadata for that model"
    )
    options.add_reading(parser, manifests=False)
    options.add_tagger(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    if not args.output and not args.dry_run:
        raise DisflError("give -o OUT for the cleaned recording, or --dry-run")
    from disfl_plugin.audio.progress import progress_bar
    from disfl_plugin.audio.reading import Clip
    from disfl_plugin.cleaning.block_model import BlockModel
    from disfl_plugin.cleaning.cleaner import Cleaner
    from disfl_plugin.cleaning.plan import Settings

    settings = Settings(
        not args.keep_fillers,
        not args.keep_blocks,
        not args.keep_silences,
        args.shorten_elongations,
        args.pause,
        repetitions=args.drop_repetitions,
    )
    blocks = BlockModel.load(args.block_model, args.votes)
    cleaner = Cleaner(settings, options.lazy_tagger(args), blocks, dict(args.meta), options.device(args), args.asr)
    clip = Clip(args.audio, channel=args.channel)
    with progress_bar([clip], 1 + args.drop_repetitions) as (progress, _):
        plan = cleaner.clean(
            clip,
            None if args.dry_run else args.output,
            args.cuts,
            args.apply,
            args.mute,
            progress,
            args.corrections,
            args.overwrite,
        )
    if args.dry_run:
        for start, end, reason in plan.cuts:
            print(f"{start:7.2f} to {end:7.2f} s  {reason}")
    kinds = ", ".join(
        f"{count} {reason}" for reason, count in Counter(cut.label or "listed" for cut in plan.cuts).items()
    )
    logging.getLogger(__name__).info(
        "%.1f s of %.1f s in %d cuts%s", plan.removed_s, plan.duration, len(plan.cuts), kinds and f": {kinds}"
    )
    return 0
