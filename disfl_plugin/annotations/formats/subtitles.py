"""SRT and WebVTT.

They are parsed here, because libraries end a cue at a line of one space, and so lose the text of YouTube's files.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.rows import Entry, gathered, spoken
from disfl_plugin.annotations.tiers import WORD_TIERS, text_of
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Event, Word
from disfl_plugin.lexicon.script import is_unspaced
from disfl_plugin.storage.text import read_text

SUBTITLE_SUFFIXES = (".srt", ".vtt")

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_LIKE_TIMING = re.compile(r"\s*[\d:.,]+\s*-->|\s*\S{0,9}\d:\d\S{0,12}\s*-+>\s*\S{0,9}\d:\d")
_TIME_OR_VOICE = re.compile(rf"<({_TIME})>|<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_RUBY_TEXT = re.compile(r"<rt>.*?(?:</rt>|(?=</ruby>))")  # a reading of the word beside it, not another word
_MARKUP = re.compile(
    r"</?(?:v|lang|ruby|font|span)(?:[.\s][^<>]*)?>"
    r"|</?[cibu](?:\.[^\s<>]*)?(?:\s+\w+=[^<>]*|\s*)>"  # these hold no free text, so "a<b and c>d" is none of them
    rf"|<{_TIME}>|\{{\\[^{{}}]*\}}",
    re.IGNORECASE,
)
_NO_CUE = re.compile(r"^\n(?:NOTE|STYLE|REGION)(?=\s).*?(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
_INSTANT_S = 0.05  # YouTube scrolls its lines with a cue of 10 ms

# A cue that we write ends at a pause, and has up to two lines, as broadcasters have it.
_PAUSE_S = 0.7
_LONGEST_S = 7.0
_MOST_CHARACTERS = 84


@dataclass(frozen=True)
class _Cue:
    """``lines`` keep their markup. If ``ends_blank``, a line of spaces lies below them."""

    start: float
    end: float
    lines: list[str]
    ends_blank: bool
    place: str


def read(path: Path) -> list[Annotation]:
    """Each cue is one `Word`, unless tags inside it time its words."""
    return gathered(Entry(span) for cue in _spoken_cues(path) for span in _spans_in(cue))


def cue_texts(path: Path) -> list[str]:
    """What each cue adds to the transcript, without markup."""
    texts = (_plain(" ".join(cue.lines)) for cue in _spoken_cues(path))
    return [text for text in texts if text]


def _spoken_cues(path: Path) -> list[_Cue]:
    """The cues without the text that is only shown again."""
    return _without_scrolled_lines(_with_highlights_joined(_cues(path)))


def _seconds(time: str) -> float:
    seconds = 0.0
    for part in time.replace(",", ".").split(":"):
        seconds = 60 * seconds + float(part)
    return round(seconds, 3)


def _cues(path: Path) -> list[_Cue]:
    content = read_text(path)
    is_webvtt = content.lstrip().startswith("WEBVTT")
    if is_webvtt:  # comments and styles become empty lines, so that the others keep their numbers
        content = _NO_CUE.sub(lambda block: "\n" * block[0].count("\n"), content)
    lines = content.split("\n")
    starts = [index for index, line in enumerate(lines) if _LIKE_TIMING.match(line)]
    if not starts and content.strip() and not is_webvtt:
        raise DisflError(f"{path}: not subtitles in the {path.suffix[1:].upper()} format")
    cues: list[_Cue] = []
    for first, following in pairwise([*starts, len(lines)]):
        place = f"{path}, line {first + 1}"
        timing = _TIMING.fullmatch(lines[first])
        if not timing:
            raise DisflError(f"{place}: the cue's times cannot be read; write them like 00:01:02.500 --> 00:01:04.000")
        start = _seconds(timing[1])
        end = _seconds(timing[2])
        if end < start:
            raise DisflError(f"{place}: end ({end:g} s) is before start ({start:g} s)")
        below = lines[first + 1 : following]
        if following < len(lines) and _ends_with_identifier(below, next_number=len(cues) + 2):
            below.pop()
        text = [line.strip() for line in below if line.strip()]
        ends_blank = len(below) > len(text) + 1 and below[len(text)].isspace()
        cues.append(_Cue(start, end, text, ends_blank, place))
    return cues


def _ends_with_identifier(lines: Sequence[str], next_number: int) -> bool:
    """Whether the last of the lines between two timings names the second cue."""
    if not lines or not lines[-1].strip():
        return False
    return lines[-1].strip() == str(next_number) or (len(lines) > 1 and not lines[-2].strip())


def _plain(text: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", _RUBY_TEXT.sub("", text))).split())


def _with_highlights_joined(cues: list[_Cue]) -> list[_Cue]:
    """Whisper's ``--highlight_words`` shows a cue again for each word, which it underlines, and for each pause."""
    joined: list[_Cue] = []
    underlined_at = -1  # in the cue that is being shown
    for cue in cues:
        text = " ".join(cue.lines)
        position = text.find("<u>")
        is_same = bool(joined) and _plain(text) == _plain(" ".join(joined[-1].lines))
        if is_same and underlined_at >= 0 and (position < 0 or position > underlined_at):
            joined[-1] = replace(joined[-1], end=max(joined[-1].end, cue.end))
            underlined_at = max(underlined_at, position)
        else:
            joined.append(cue)
            underlined_at = position
    return joined


def _scrolled_lines(previous: _Cue, cue: _Cue) -> int:
    """How many of the cue's first lines were already on the screen, and have only moved up."""
    if cue.start - previous.end > _INSTANT_S:
        return 0
    shown = [_plain(line) for line in previous.lines]
    lines = [_plain(line) for line in cue.lines]
    # A cue that only repeats the last one is said again, unless it is too brief to read or makes room below.
    may_add_nothing = cue.end - cue.start <= _INSTANT_S or cue.ends_blank
    most = min(len(shown), len(lines) if may_add_nothing else len(lines) - 1)
    return next((count for count in range(most, 0, -1) if lines[:count] == shown[-count:]), 0)


def _without_scrolled_lines(cues: list[_Cue]) -> list[_Cue]:
    """Roll-up captions, such as YouTube's, show each line again in the next cue. In others, a repeat was spoken."""
    counts = [_scrolled_lines(previous, cue) for previous, cue in pairwise(cues)]
    scrolling = [cue for cue, count in zip(cues[1:], counts, strict=True) if count]
    has_instant = any(cue.end - cue.start <= _INSTANT_S for cue in scrolling)
    has_word_times = any(re.search(f"<{_TIME}>", line) for cue in cues for line in cue.lines)
    mostly_scrolls = len(scrolling) > max(1, len(counts) / 2)
    if not (has_instant or has_word_times or mostly_scrolls):
        return cues
    return [cues[0], *(replace(cue, lines=cue.lines[count:]) for cue, count in zip(cues[1:], counts, strict=True))]


def _spans_in(cue: _Cue) -> Iterator[Event | Word]:
    """The stretches of text between the tags that give a time or a speaker."""
    text = " ".join(cue.lines)
    stretches: list[tuple[float, str, str]] = []
    start = cue.start
    speaker = ""
    position = 0
    for tag in _TIME_OR_VOICE.finditer(text):
        stretches.append((start, speaker, text[position : tag.start()]))
        position = tag.end()
        if tag[1]:
            start = min(max(start, _seconds(tag[1])), cue.end)
        else:
            speaker = _plain(tag[2])
    stretches.append((start, speaker, text[position:]))
    for start, speaker, marked_up in stretches:
        if words := _plain(marked_up):
            end = next((later for later, _, _ in stretches if later > start), cue.end)
            yield spoken(words, start, end, cue.place, speaker)


def as_cues(words: Sequence[Word]) -> list[Word]:
    """Words joined into cues, which end at a pause, a sentence's end or a change of speaker."""
    cues: list[Word] = []
    for word in words:
        if cues and _continues(cues[-1], word):
            space = "" if is_unspaced(cues[-1].word[-1:]) and is_unspaced(word.word[:1]) else " "
            cues[-1] = replace(cues[-1], word=cues[-1].word + space + word.word, end=word.end, label="")
        else:
            cues.append(word)
    return cues


def _continues(cue: Word, word: Word) -> bool:
    return (
        word.speaker == cue.speaker
        and word.start - cue.end < _PAUSE_S
        and not cue.word.endswith((".", "?", "!", "\u3002"))
        and word.end - cue.start <= _LONGEST_S
        and len(cue.word) + 1 + len(word.word) <= _MOST_CHARACTERS
    )


def _cues_to_write(annotations: Sequence[Annotation], tier: str) -> Sequence[Event | Word]:
    (annotation,) = annotations
    return as_cues(annotation.words) if tier in WORD_TIERS else annotation.events


def _timing(cue: Event | Word, decimal_mark: str) -> str:
    times = []
    for time_s in cue.span:
        seconds, milliseconds = divmod(round(time_s * 1000), 1000)
        minutes, seconds = divmod(seconds, 60)
        hours, minutes = divmod(minutes, 60)
        times.append(f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{milliseconds:03}")
    return " --> ".join(times)


def write_srt(annotations: Sequence[Annotation], tier: str) -> str:
    blocks = []
    for number, cue in enumerate(_cues_to_write(annotations, tier), 1):
        # SRT has no escapes of its own, but its players read HTML's, and would hide whatever looks like a tag.
        text = " ".join(text_of(cue).split()).replace("<", "&lt;").replace(">", "&gt;")
        blocks.append(f"{number}\n{_timing(cue, ',')}\n{text}\n")
    return "\n".join(blocks)


def write_webvtt(annotations: Sequence[Annotation], tier: str) -> str:
    blocks = ["WEBVTT\n"]
    for cue in _cues_to_write(annotations, tier):
        voice = f"<v {html.escape(cue.speaker, quote=False)}>" if cue.speaker else ""
        text = " ".join((voice + html.escape(text_of(cue), quote=False)).split())
        blocks.append(f"{_timing(cue, '.')}\n{text}\n")
    return "\n".join(blocks)
