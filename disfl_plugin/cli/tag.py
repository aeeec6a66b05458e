"""Find filled pauses (FP) and elongated words (ELO)."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, cast

from disfl_plugin.cli import options
from disfl_plugin.defaults import PCM_ENCODINGS
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import SAMPLE_RATE, Event, Interval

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
    pipe = parser.add_argument_group("with - as AUDIO: raw mono samples from standard input, tagged live by lite")
    pipe.add_argument("--rate", type=options.positive, metavar="HZ", help="their rate (default: 16000)")
    pipe.add_argument("--encoding", choices=PCM_ENCODINGS, help="default: s16le")


def event_lines(events: Sequence[Event], explain: bool = False) -> list[str]:
    lines = []
    for event in events:
        lines.append(
            f"{event.start:7.2f} to {event.end:7.2f} s  {event.label:<3}  {event.sound}  score {event.score:.2f}"
        )
        if explain:
            lines.append(
                " " * 8 + "log-odds: " + ", ".join(f"{name} {share:+.1f}" for name, share in event.shares.items())
            )
    return lines or ["no fillers or elongations"]


def run(args: argparse.Namespace) -> int:
    if "-" in args.audio:
        return _tag_pipe(args)
    if args.rate or args.encoding:
        raise DisflError("--rate and --encoding are for raw samples from a pipe (disfl tag -); a file states its own")
    return _tag_corpus(args) if _is_corpus_run(args) else _tag_files(args)


def _tag_files(args: argparse.Namespace) -> int:
    from disfl_plugin.cli.batch import Result, for_each_input

    def process(items: Sequence["Item"], progress: "Progress") -> "Results":
        for tags in options.tagger(args).tag_all([item.clip for item in items], progress):
            if isinstance(tags, AudioError):
                yield tags
                continue
            labels = [Interval(*event.span, event.label) for event in tags.events]
            yield Result([tags.to_json(args.explain)], event_lines(tags.events, args.explain), labels, tags.duration)

    return for_each_input(args, process, "events")


def _is_corpus_run(args: argparse.Namespace) -> bool:
    from disfl_plugin.corpus.manifests import is_manifest

    if args.output in (None, "-"):
        return False
    output, many = Path(args.output), any(is_manifest(path) or Path(path).is_dir() for path in args.audio)
    unmarked = many and not (output.suffix or output.exists() or args.format)
    return output.is_dir() or args.output.endswith(("/", os.sep)) or unmarked


def _tag_corpus(args: argparse.Namespace) -> int:
    from disfl_plugin.annotations.results import CORPUS_RESULTS
    from disfl_plugin.tagging.corpus import FAILURES, tag_corpus
    from disfl_plugin.tagging.distributed import own_device

    if args.export or args.format == "text":
        raise DisflError("a corpus run writes JSON lines only: leave out --export and --format, or give -o a file name")
    args.device = own_device(args.device)
    tagger = options.lazy_tagger(args)
    done = tag_corpus(
        options.inputs(args), args.output, tagger, options.device(args), args.channel, args.data_root, args.explain
    )
    if int(os.environ.get("RANK", 0)):
        return 0
    logger, folder = logging.getLogger(__name__), Path(args.output)
    logger.info("%d tagged and %d already done: %s", done.tagged, done.reused, folder / CORPUS_RESULTS)
    if done.failed:
        logger.error("%d set aside, with the reasons: %s", done.failed, folder / FAILURES)
    return int(done.failed > 0)


def _tag_pipe(args: argparse.Namespace) -> int:
    if len(args.audio) > 1 or args.sample or args.export or args.output not in (None, "-") or args.channel is not None:
        raise DisflError(
            "- is one channel tagged live, to standard output: give no other input, -o, --export or --channel"
        )
    if sys.stdin.isatty():
        raise DisflError(
            "- reads raw samples from a pipe, as in: ffmpeg -i FILE -f s16le -ar 16000 -ac 1 - | disfl tag -"
        )
    from disfl_plugin.audio.pcm import pcm_chunks

    args.model = args.model or "lite"
    stream, as_json = options.tagger(args).stream(args.rate or SAMPLE_RATE), options.wants_json(args)

    def show(events: Sequence[Event]) -> None:
        for event in events:
            line = json.dumps(
                {"audio": "-", "duration": round(stream.duration, 3), "events": [event.to_json(args.explain)]}
            )
            print(line if as_json else "\n".join(event_lines([event], args.explain)), flush=True)

    for chunk in pcm_chunks(cast(BufferedIOBase, sys.stdin.buffer), args.encoding or "s16le"):
        show(stream.feed(chunk))
    show(stream.finish())
    if as_json:
        print(json.dumps({"audio": "-", "duration": round(stream.duration, 3), "events": []}))
    return 0
