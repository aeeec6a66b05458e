"""Score tags against reference labels, and transcripts against a manifest."""

import argparse
import json

from disfl_plugin.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", metavar="RESULTS", help="JSON lines from disfl tag or disfl transcribe")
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
    from disfl_plugin.scoring.summary import TITLES, score_files
    from disfl_plugin.storage.output import open_output

    with open_output(args.output, filter(None, [args.results, args.labels, args.manifest])) as output:
        figures = score_files(args.results, args.labels, args.manifest, args.match, args.language)
        if options.wants_json(args):
            print(json.dumps({name: figure.to_json() for name, figure in figures.items()}), file=output)
        else:
            print(f"{'':<29} value (95% interval)  [counts]", file=output)
            for name, figure in figures.items():
                print(f"{TITLES[name]:<29} {figure}", file=output)
    return 0
