"""`disfl tag -`: raw samples from a pipe, tagged as they come."""

import argparse
import json
import sys
from collections.abc import Sequence
from io import BufferedIOBase
from typing import cast

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.cli import options
from disfl_plugin.cli.lines import event_lines
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Event


def run(args: argparse.Namespace) -> int:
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
    stream = options.tagger(args).stream(args.rate or SAMPLE_RATE)
    as_json = options.wants_json(args)

    def json_line(events: list[Event]) -> str:
        return json.dumps(Annotation(audio="-", duration=stream.duration, events=events).to_json(args.explain))

    def show(events: Sequence[Event]) -> None:
        for event in events:
            print(json_line([event]) if as_json else "\n".join(event_lines([event], args.explain)), flush=True)

    for chunk in pcm_chunks(cast(BufferedIOBase, sys.stdin.buffer), args.encoding or "s16le"):
        show(stream.feed(chunk))
    show(stream.finish())
    if as_json:
        print(json_line([]))
    return 0
