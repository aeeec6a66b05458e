"""Options of the commands that give words: which models hear them, and which of the words are kept."""

import argparse

from disfl_plugin.defaults import DEFAULT_ASR, MULTILINGUAL_ASR

DEFAULT_ASR_HELP = f"{DEFAULT_ASR} for English, and {MULTILINGUAL_ASR} for any other language"


def add_asr(parser: argparse.ArgumentParser, purpose: str = "the recogniser") -> None:
    about = f"{purpose}: a Hugging Face CTC or Whisper model or a SpeechBrain model, by name or folder"
    parser.add_argument("--asr", metavar="NAME", help=f"{about} (default: {DEFAULT_ASR_HELP})")


def add_aligner(parser: argparse.ArgumentParser, default: str | None = DEFAULT_ASR, *other_names: str) -> None:
    by_default = default or f"a CTC recogniser itself, or else {DEFAULT_ASR}"
    about = f"the CTC model that times the words, by name or folder (default: {by_default})"
    parser.add_argument("--aligner", *other_names, default=default, metavar="NAME", help=about)


def add_style(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verbatim", action="store_true", help="put the fillers into the text and the words")
    add_drop_repetitions(parser)


def add_drop_repetitions(parser: argparse.ArgumentParser) -> None:
    about = 'leave out repeated words, all but the last: "I I want" becomes "I want" (English only)'
    parser.add_argument("--drop-repetitions", action="store_true", help=about)
