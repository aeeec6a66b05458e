"""Score tags against reference labels, and transcripts against a manifest."""

import argparse
import json

from disfl_plugin.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results",
        metavar="RESULTS",
        help="JSON lines from disfl tag, transcribe or align, or any recogniser's transcripts",
    )
    parser.add_argument("--labels", metavar="PATH", help="reference times: a label file, or a folder of them")
    parser.add_argument(
        "--manifest", metavar="FILE", help="speakers (spk_id) for intervals, and transcripts (wrd) for WER"
    )
    parser.add_argument(
        "--match",
        default="widened",
        choices=["widened", "overlap", "collar100", "collar200"],
        help="when a filler counts as found (default: it overlaps the reference widened by 0.25 s a side)",
    )
    options.add_language(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.scoring.summary import figures_table, score_files, scored_files
    from disfl_plugin.storage.overwriting import Outputs

    with Outputs(args.command, scored_files(args.results, args.labels, args.manifest), args.overwrite) as outputs:
        if args.output not in (None, "-"):
            outputs.claim(args.output)
        figures = score_files(args.results, args.labels, args.manifest, args.match, args.language)
        with outputs.open_text(args.output) as file:
            if options.wants_json(args):
                print(json.dumps({name: figure.to_json() for name, figure in figures.items()}), file=file)
            else:
                print(figures_table(figures), file=file)
    return 0
