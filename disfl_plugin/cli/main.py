"""Parses the command line, and turns errors into one line and an exit code."""

import argparse
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

from disfl_plugin.cli import (
    ablate,
    align,
    classify,
    clean,
    enrich,
    fit,
    lexicon,
    report,
    score,
    search,
    stats,
    tag,
    transcribe,
)
from disfl_plugin.errors import DisflError

COMMANDS = (tag, transcribe, align, stats, clean, report, fit, search, score, ablate, lexicon, enrich, classify)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"disfl-plugin {version('disfl-plugin')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="disfl",
        description="Find filled pauses (uh, um) in speech, filter them before decoding, and keep elongated words.",
        epilog="Try it: disfl transcribe --sample",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command=name)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not end a run
    logger, handler = logging.getLogger("disfl_plugin"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("disfl: %(message)s"))
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action=None if sys.warnoptions else "ignore"):
            return int(args.run(args))
    except DisflError as error:
        logger.error("%s", error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except OSError as error:
        logger.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    finally:
        logger.handlers, logger.propagate = [], True
