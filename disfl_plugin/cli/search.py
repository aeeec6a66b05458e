"""Find every place where a word is said, from one recording of it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.tiers import HITS
from disfl_plugin.cli import options
from disfl_plugin.events import Event

if TYPE_CHECKING:
    from disfl_plugin.audio.reading import Progress
    from disfl_plugin.cli.batch import Results
    from disfl_plugin.corpus.manifests import Item


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-q",
        "--query",
        action="append",
        required=True,
        help="a recording of the term, or FILE@START-END in seconds; repeat for several",
    )
    options.add_inputs(parser)
    parser.add_argument("--method", default="default", help="default, paper (no download), or a model folder")
    parser.add_argument(
        "--threshold", type=float, metavar="SCORE", help="from 0 to 1; lower finds more (default: the method's own)"
    )
    parser.add_argument("--cache", metavar="DIR", help="keep features here, so that a second search is nearly instant")
    options.add_precision(parser)
    options.add_compute(parser)
    options.add_output(parser)
    options.add_export(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.cli.batch import Result, for_each_input, one_by_one

    def process(items: Sequence["Item"], progress: "Progress") -> "Results":
        from disfl_plugin.errors import AudioError, DisflError
        from disfl_plugin.search.searcher import Searcher

        try:
            searcher = Searcher(
                args.query,
                args.method,
                args.threshold,
                args.cache,
                args.encoder,
                options.device(args),
                args.precision or "auto",
            )
        except AudioError as error:  # a bad query ends the run, unlike a bad recording
            raise DisflError(str(error)) from error

        def one(item: "Item") -> Result:
            found = list(zip(args.query, searcher.search(item.clip, progress), strict=True))
            timed = sorted((hit.start, hit.end, hit.score, query) for query, hits in found for hit in hits)
            events = [Event(start, end, Path(query).name, score=score) for start, end, score, query in timed]
            lines = [f"{start:7.2f} to {end:7.2f} s  score {score:.2f}  {query}" for start, end, score, query in timed]
            records = [{"query": query, "hits": [hit.to_json() for hit in hits]} for query, hits in found]
            return Result(Annotation(events=events), lines or ["no hits"], records)

        return one_by_one(one, items)

    query_files = [*args.query, *(query.rpartition("@")[0] for query in args.query)]
    return for_each_input(args, process, HITS, also_read=query_files)
