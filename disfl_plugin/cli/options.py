"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from disfl_plugin.audio.channels import channel_index
from disfl_plugin.errors import DisflError

if TYPE_CHECKING:
    from disfl_plugin.tagging.tagger import Tagger

SAMPLE = Path(__file__).parents[1] / "samples" / "hesitant.flac"


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="*", metavar="AUDIO", help="audio files, folders, or manifests")
    parser.add_argument("--sample", action="store_true", help="use the bundled sample (a synthetic voice)")
    add_reading(parser)


def channel(text: str) -> int:
    try:
        return channel_index(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_reading(parser: argparse.ArgumentParser, manifests: bool = True) -> None:
    parser.add_argument("--channel", type=channel, help="left, right, A, B or a number from 0 (default: mix them all)")
    if manifests:
        about = "where a manifest's relative paths and $data_root start (default: its folder)"
        parser.add_argument("--data-root", metavar="DIR", help=about)


def add_output(parser: argparse.ArgumentParser, about: str = "write here instead of to standard output") -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help=about)
    parser.add_argument("--format", choices=["text", "jsonl"], help="default: text, or jsonl for -o NAME.jsonl")
    add_overwrite(parser)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    about = "replace outputs that this command did not write, or that were changed since (never an input)"
    parser.add_argument("--overwrite", action="store_true", help=about)


def add_export(parser: argparse.ArgumentParser) -> None:
    about = (
        "also write labels: .TextGrid, .txt (Audacity), .ctm, .rttm, .csv, .json, .jsonl, .srt or .vtt; "
        "{name} stands for each recording's name"
    )
    parser.add_argument("--export", metavar="FILE", help=about)


def add_language(parser: argparse.ArgumentParser, default: str | None = "en") -> None:
    about = "which written words are fillers: a code such as en, es or ms, or a YAML file"
    parser.add_argument("--language", default=default, metavar="CODE", help=about + " (default: en)" * bool(default))


def add_compute(parser: argparse.ArgumentParser, several_encoders: bool = False) -> None:
    about = "a local copy of the model's encoder, instead of the hub's" + " (twice for large)" * several_encoders
    parser.add_argument("--encoder", action="append" if several_encoders else "store", metavar="FOLDER", help=about)
    parser.add_argument("--device", default="cpu", help="cpu (default), cuda, cuda:1, ...")
    parser.add_argument("--threads", type=positive, metavar="N", help="CPU threads (default: all cores)")


def add_precision(parser: argparse.ArgumentParser) -> None:
    about = "the encoder's (default: auto, which is bf16 where the processor has it)"
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16"], help=about)


def add_tagger(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="the tagger: default, large (2.4 GB), lite (no download), thesis, or a folder")
    add_precision(parser)
    add_compute(parser, several_encoders=True)


def inputs(args: argparse.Namespace) -> list[str]:
    if not args.audio and not args.sample:
        raise DisflError("give an audio file, a folder or a manifest, or try --sample")
    return [*args.audio, *([str(SAMPLE)] if args.sample else [])]


def wants_json(args: argparse.Namespace) -> bool:
    return bool(args.format == "jsonl" if args.format else str(args.output).lower().endswith((".jsonl", ".json")))


def device(args: argparse.Namespace) -> str:
    """Apply ``--threads``, and check ``--device``."""
    import torch

    if args.threads:
        torch.set_num_threads(args.threads)
    try:
        torch.zeros(1, device=args.device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise DisflError(f"--device {args.device}: this machine has no such device; use cpu") from error
    return str(args.device)


def lazy_tagger(args: argparse.Namespace) -> "Tagger | str":
    """The model's name where that is enough, so that it is loaded only if it is used."""
    return tagger(args) if args.encoder or args.precision else str(args.model or "default")


def tagger(args: argparse.Namespace) -> "Tagger":
    from disfl_plugin.tagging.tagger import Tagger

    return Tagger.load(args.model or "default", args.encoder, device(args), args.precision or "auto")
