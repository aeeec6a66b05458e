"""Label whole clips with a model from the fp_elo or stutter_types recipe."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.cli import options

if TYPE_CHECKING:
    from disfl_plugin.audio.reading import Progress
    from disfl_plugin.cli.batch import Results
    from disfl_plugin.corpus.manifests import Item


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="CLIP", help="clips of up to 30 s, folders, or manifests")
    parser.add_argument("--model", required=True, metavar="PATH", help="a recipe's OUT/model")
    parser.set_defaults(sample=False)
    options.add_reading(parser)
    options.add_compute(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from disfl_plugin.audio.reading import stated_duration
    from disfl_plugin.cli.batch import Result, for_each_input, one_by_one

    def process(items: Sequence["Item"], progress: "Progress") -> "Results":
        from disfl_plugin.clips.classifier import ClipClassifier

        classifier = ClipClassifier.load(args.model, args.encoder, options.device(args))

        def one(item: "Item") -> Result:
            result = classifier.classify(item.clip)
            progress(stated_duration(item.clip) or 0)
            scores = ", ".join(f"{label} {score:.2f}" for label, score in result.scores.items())
            return Result(Annotation(), [f"{result.label}  ({scores})"], [result.to_json()])

        return one_by_one(one, items)

    return for_each_input(args, process)
