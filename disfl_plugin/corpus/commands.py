"""What a conversion command in a manifest would read. None is ever run.

Kaldi and Lhotse name audio by commands such as ``sox a.flac -t wav - remix 2 |``. Changing the format, the rate or
the level moves no word, so the file is read in their place. A choice of channel or of times is followed. Anything
else is refused.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from disfl_plugin.audio.channels import channel_name
from disfl_plugin.audio.clip import sample_rate_of
from disfl_plugin.audio.container import header_if_readable
from disfl_plugin.corpus.rows import first_existing
from disfl_plugin.storage.numbers import parse_seconds
from disfl_plugin.storage.tables import Row

_PIPES = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")
_SILENCED_ERRORS = re.compile(r"\s2> ?/dev/null")
_NEEDS_A_SHELL = re.compile(r"[;&<>()]+|.*[$`*].*")

_SOX_FLAGS = re.compile(r"-[RDGLBqsu1-4]|-V\d?|--(?:no-dither|guard|ignore-length|no-show-progress|norm(?:=.*)?)")
_SOX_LONG_OPTIONS = {"--type": "-t", "--rate": "-r", "--channels": "-c", "--bits": "-b", "--encoding": "-e"}
_SOX_LEVEL_OPTIONS = ("-v", "--vol", "--volume")
_SOX_HARMLESS_EFFECTS = ("rate", "dither", "channels", "vol", "gain", "norm")
_SOX_LOSSLESS_TYPES = ("wav", "wavpcm", "flac", "sph", "nist", "aiff", "au")
_SOX_RAW_TYPES = re.compile(r"raw|[suf]\d+|[su][bwl]|ul|al")

_FFMPEG_FLAGS = ("-y", "-n", "-vn", "-sn", "-nostdin", "-nostats", "-hide_banner", "-bitexact")
_FFMPEG_HARMLESS_OPTIONS = ("-v", "-loglevel", "-threads", "-ab", "-b:a", "-map_metadata", "-sample_fmt", "-fflags")
# The values of other options that leave the sound as it is, once the input is named.
_FFMPEG_HARMLESS_OUTPUT = re.compile(
    r"-ac \d+|-f (?:wav|flac)|-(?:acodec|c:a|codec:a|c) (?:pcm_\w+|flac|copy)|-map 0:a(?::0)?"
)
_FFMPEG_CHANNEL = re.compile(r"-map_channel 0\.0\.(\d+)|-(?:af|filter:a) pan=(?:mono|1c)\| ?c0 ?= ?c(\d+)")


class _Refusal(ValueError):
    """Its text is the part of a command whose effect cannot be reproduced."""


@dataclass
class Source:
    """The audio that a command gives. ``channel`` counts from 0, and the times are seconds of the file."""

    path: str = ""
    channel: int | None = None
    start_s: float = 0.0
    end_s: float | None = None
    is_mixed: bool = False  # its channels have become one

    @property
    def is_mono(self) -> bool:
        return self.is_mixed or self.channel is not None

    def pick(self, channel: int) -> None:
        """Take one channel of what the earlier steps left."""
        if channel < 0 or (self.is_mono and channel > 0):
            raise _Refusal("a channel that is not there")
        if not self.is_mono:
            self.channel = channel

    def trim(self, start_s: float, end_s: float | None) -> None:
        """Take a part of what the earlier steps left."""
        if start_s < 0 or (end_s is not None and end_s < start_s):
            raise _Refusal("a time that counts from the end")
        if end_s is not None:
            end_s += self.start_s
            self.end_s = end_s if self.end_s is None else min(end_s, self.end_s)
        self.start_s += start_s

    def cells(self) -> dict[str, str]:
        """The same, as the cells of a manifest's row."""
        cells = {"wav": self.path}
        if self.channel in (0, 1):  # as a side, which a file of one channel does without
            cells["channel"] = channel_name(self.channel)
        elif self.channel is not None:
            cells["channel_index"] = str(self.channel)
        if self.start_s or self.end_s is not None:
            cells["start"] = str(round(self.start_s, 6))
        if self.end_s is not None:
            cells["end"] = str(round(self.end_s, 6))
        return cells


def command_source(command: str, row: Row, folders: Sequence[Path]) -> Source:
    """Follow a command, or several joined by pipes.

    Args:
        command: As a shell would take it, with or without Kaldi's final ``|``.
        row: Where the command stands, for an error.
        folders: Where a relative path may start.
    """
    pipeline = _Pipeline(folders)
    try:
        for program, *arguments in _stages(command):
            name = PurePosixPath(program).name
            if name not in _PROGRAMS:
                raise _Refusal(name)
            _PROGRAMS[name](pipeline, iter(arguments))
        if not pipeline.source.path:
            raise _Refusal("a command without a file")
    except ValueError as error:
        part = error if isinstance(error, _Refusal) else command.strip()
        raise row.error(
            f"commands are not run, and the effect of {str(part)!r} cannot be reproduced; "
            "save the command's output, and name that file instead"
        ) from error
    return pipeline.source


def _stages(command: str) -> list[list[str]]:
    words = shlex.shlex(_SILENCED_ERRORS.sub(" ", command), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    words.commenters = ""
    stages: list[list[str]] = [[]]
    for word in words:
        if word == "|":
            stages.append([])
        elif _NEEDS_A_SHELL.fullmatch(word):
            raise _Refusal(word)
        else:
            stages[-1].append(word)
    return [stage for stage in stages if stage]


class _Pipeline:
    """The source so far, as each program of a pipeline is followed."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.source = Source()
        self.rate: float | None = None  # once a program has changed it

    def read(self, inputs: Sequence[str]) -> None:
        """The first program must read one file, and each later one the pipe."""
        files = [name for name in inputs if name not in _PIPES]
        if len(inputs) > 1 or len(files) != (0 if self.source.path else 1):
            raise _Refusal(" ".join(inputs) or "a command without a file")
        if files:
            self.source.path = first_existing(files[0], self.folders)

    def current_rate(self) -> float:
        return self.rate or sample_rate_of(self.source.path)


def _cat(pipeline: _Pipeline, words: Iterator[str]) -> None:
    pipeline.read(list(words))


def _flac(pipeline: _Pipeline, words: Iterator[str]) -> None:
    files = []
    for word in words:
        if word == "-" or not word.startswith("-"):
            files.append(word)
        elif word == "-o" and next(words, "") == "-":
            continue
        elif not re.fullmatch(r"-[cdsfF]+|--(?:decode|stdout|silent|totally-silent|force)", word):
            raise _Refusal(f"flac {word}")
    pipeline.read(files)


def _sph2pipe(pipeline: _Pipeline, words: Iterator[str]) -> None:
    files = []
    options = {}
    for word in words:
        if word[:2] in ("-f", "-c", "-t", "-s"):
            options[word[:2]] = word[2:] or next(words, "")
        elif not word.startswith("-"):
            files.append(word)
        elif word not in ("-p", "-u", "-a"):
            raise _Refusal(f"sph2pipe {word}")
    pipeline.read(files)
    if "-c" in options:
        pipeline.source.pick(int(options["-c"]) - 1)
    for option in options.keys() & {"-t", "-s"}:
        per_second = pipeline.current_rate() if option == "-s" else 1
        start, end = options[option].split(":")
        pipeline.source.trim(parse_seconds(start or "0") / per_second, parse_seconds(end) / per_second if end else None)


def _sox(pipeline: _Pipeline, words: Iterator[str]) -> None:
    file, stated = _sox_file(words)
    pipeline.read([file])
    # Options before the input overrule its header, which changes the speed unless they agree with it.
    header = header_if_readable(pipeline.source.path)
    if _SOX_RAW_TYPES.fullmatch(stated.get("-t", "")):
        raise _Refusal(f"sox -t {stated['-t']}")
    if header and "-r" in stated and _hertz(stated["-r"]) != pipeline.current_rate():
        raise _Refusal(f"sox -r {stated['-r']} {file}")
    if header and file not in _PIPES and int(stated.get("-c", header.channels)) != header.channels:
        raise _Refusal(f"sox -c {stated['-c']} {file}")
    output, wanted = _sox_file(words)
    if output not in _PIPES or wanted.get("-t", "wav") not in _SOX_LOSSLESS_TYPES:
        raise _Refusal(f"sox {file} {output}" if output not in _PIPES else f"sox -t {wanted['-t']}")
    for effect, *arguments in _sox_effects(words):
        _sox_effect(pipeline, effect, arguments)
    if wanted.get("-c") == "1":
        pipeline.source.is_mixed = True
    if "-r" in wanted:
        pipeline.rate = _hertz(wanted["-r"])


def _sox_file(words: Iterator[str]) -> tuple[str, dict[str, str]]:
    """The next file's name, and the options that stand before it."""
    options: dict[str, str] = {}
    for word in words:
        if word == "-" or not word.startswith("-"):
            return word, options
        if _SOX_FLAGS.fullmatch(word):
            continue
        option, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        option = _SOX_LONG_OPTIONS.get(option, option)
        if option not in (*_SOX_LONG_OPTIONS.values(), *_SOX_LEVEL_OPTIONS, "--endian"):
            raise _Refusal(f"sox {word}")
        options[option] = value or next(words, "")
        if option == "-t":
            options[option] = options[option].lower().removeprefix(".")
    raise _Refusal("sox without an input and an output")


def _sox_effects(words: Iterator[str]) -> list[list[str]]:
    """Each effect's name with its arguments, none of which is a plain word."""
    effects: list[list[str]] = []
    for word in words:
        if not effects or (word.isalpha() and word != "dB"):
            effects.append([])
        effects[-1].append(word)
    return effects


def _sox_effect(pipeline: _Pipeline, effect: str, arguments: list[str]) -> None:
    text = " ".join([effect, *arguments])
    header = header_if_readable(pipeline.source.path)
    mixes_all = text == "remix -" or (text in ("remix 1,2", "remix 1-2") and (not header or header.channels == 2))
    if channel := re.fullmatch(r"remix (\d+)", text):
        pipeline.source.pick(int(channel[1]) - 1)
    elif mixes_all or text == "channels 1":
        pipeline.source.is_mixed = True
    elif effect == "trim" and len(arguments) in (1, 2):
        start_s, *rest = (_sox_seconds(argument, pipeline.current_rate()) for argument in arguments)
        end_s = None
        if rest:  # a length, unless "=" makes it a position
            end_s = rest[0] if arguments[1].startswith("=") else start_s + rest[0]
        pipeline.source.trim(start_s, end_s)
    elif effect == "rate" and arguments and arguments[-1][:1].isdecimal():
        pipeline.rate = _hertz(arguments[-1])
    elif effect not in _SOX_HARMLESS_EFFECTS and not re.fullmatch(r"speed 1(\.0*)?", text):
        raise _Refusal(f"sox {text}")


def _sox_seconds(position: str, rate: float) -> float:
    if position.startswith("-"):
        raise _Refusal(f"sox trim {position}")
    position = position.removeprefix("=")
    return int(position[:-1]) / rate if position.endswith("s") else parse_seconds(position)


def _hertz(text: str) -> float:
    return 1000 * float(text[:-1]) if text.endswith("k") else float(text)


def _ffmpeg(pipeline: _Pipeline, words: Iterator[str]) -> None:
    times: dict[str, float] = {}
    has_input = False
    mixes = False
    for word in words:
        if word in _FFMPEG_FLAGS or (has_input and word in _PIPES):
            continue
        value = next(words, "")
        text = f"{word} {value}"
        if word == "-i" and not has_input:
            pipeline.read([value])
            _ffmpeg_trim(pipeline.source, times)  # times before the input apply first
            times = {}
            has_input = True
        elif word in ("-ss", "-t", "-to"):
            times[word] = parse_seconds(value)
        elif channel := _FFMPEG_CHANNEL.fullmatch(text):
            pipeline.source.pick(int(channel[1] or channel[2]))
        elif has_input and text == "-ac 1":
            mixes = True
        elif has_input and word == "-ar":
            pipeline.rate = _hertz(value)
        elif not (
            word in _FFMPEG_HARMLESS_OPTIONS
            or text == "-f wav"
            or (has_input and _FFMPEG_HARMLESS_OUTPUT.fullmatch(text))
        ):
            raise _Refusal(f"ffmpeg {text.strip()}")
    _ffmpeg_trim(pipeline.source, times)
    pipeline.source.is_mixed |= mixes  # after any choice of channel, wherever the option stands


def _ffmpeg_trim(source: Source, times: dict[str, float]) -> None:
    start_s = times.get("-ss", 0.0)
    source.trim(start_s, start_s + times["-t"] if "-t" in times else times.get("-to"))


_PROGRAMS: dict[str, Callable[[_Pipeline, Iterator[str]], None]] = {
    "cat": _cat,
    "ffmpeg": _ffmpeg,
    "flac": _flac,
    "sox": _sox,
    "sph2pipe": _sph2pipe,
}
