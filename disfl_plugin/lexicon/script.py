"""A transcript as people write it, taken apart into the tokens that were spoken and who spoke them."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from disfl_plugin.lexicon.text import replace_marks

_NAME = r"(?:(?:Dr|Mrs?|Ms|Prof)\.? )?[^\W\d_a-z][\w'-]{0,24}(?: [^\W_a-z][\w'-]{0,24}){0,2}|(?i:speaker|spk)[ _]?\d+"
_LINE_LABEL = re.compile(rf"^[ \t>-]*\[?({_NAME})\]?[ \t]*(?:\([\d:.]+\))?:(?!\d)", re.MULTILINE)
_LABEL_AFTER_SENTENCE = re.compile(rf"(?<=[.?!] )({_NAME}):\s")
_PLAINLY_A_LABEL = re.compile(r"[A-Z]\d*|(?i:speaker|spk)[ _]?\w{1,3}|(?i:interviewer|participant|doctor|patient)")
_STAGE_DIRECTION = re.compile(
    r"\((?:laugh|cough|sigh|pause|silence|inaudible|unintelligible|unclear|crosstalk|applause|music|noise)\w*\)"
    r"|\(\d\d?(?::\d\d){1,2}(?:\.\d+)?\)",
    re.IGNORECASE,
)
UNSPACED_LANGUAGES = frozenset({"zh", "yue", "ja", "th", "lo", "my", "km"})  # written without spaces between words
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "FULLWIDTH", "THAI", "LAO", "MYANMAR", "KHMER")
_SPOKEN_SIGNS = "%&+@°"


class Token(NamedTuple):
    """A word as it is written, with its punctuation. ``speaker`` is empty where the transcript names none."""

    text: str
    speaker: str = ""


def read_script(text: str, speaker: str = "") -> list[Token]:
    """The spoken tokens of a transcript, without speakers' marks or noise marks.

    Args:
        text: The transcript.
        speaker: Who speaks until the first speaker's mark.

    >>> read_script("D: Any pain? [cough]\\nP: Um, no.")[1:3]
    [Token(text='pain?', speaker='D'), Token(text='Um,', speaker='P')]
    """
    return [Token(word, name) for name, turn in turns(text, speaker) for word in spoken_tokens(turn)]


def without_speakers(text: str) -> str:
    """The transcript without its speakers' marks, and with all else as it is."""
    return " ".join(turn for _, turn in turns(text))


def turns(text: str, speaker: str = "") -> list[tuple[str, str]]:
    """Each turn's speaker and text."""
    names = "|".join(map(re.escape, sorted(_speakers(text), key=len, reverse=True)))
    if not names:
        return [(speaker, text)]
    # A semicolon is a common slip for the colon. Within a sentence, only the colon is sure enough.
    mark = re.compile(
        rf"(?:^|(?<=[.?!] ))[ \t>-]*\[?({names})\]?[ \t]*(?:\([\d:.]+\))?[:;]|(?<![\w'])({names}):(?=\s)",
        re.MULTILINE,
    )
    found = []
    position = 0
    for match in mark.finditer(text):
        found.append((speaker, text[position : match.start()]))
        speaker = match[1] or match[2]
        position = match.end()
    return [*found, (speaker, text[position:])]


def _speakers(text: str) -> set[str]:
    """The names before colons. A lone "Remember:" is a word, so a name must recur or stand among others."""
    counts = Counter(_LINE_LABEL.findall(text))
    lines = sum(bool(line.strip()) for line in text.splitlines())
    is_dialogue = len(counts) > 1 and 2 * counts.total() >= lines
    names = {name for name, count in counts.items() if is_dialogue or count > 1 or _PLAINLY_A_LABEL.fullmatch(name)}
    if counts and lines == 1:  # a dialogue on one line, as a manifest's cell has it
        counts.update(_LABEL_AFTER_SENTENCE.findall(text))
        names = {name for name, count in counts.items() if count > 1 or _PLAINLY_A_LABEL.fullmatch(name)}
    if any(len(name) == 1 for name in names):
        names |= set(re.findall(r"(?<!\S)([A-Z]):\s", text))
    return names


def spoken_tokens(text: str) -> list[str]:
    """The words of a text without marks. Punctuation that stands alone joins the word before it.

    >>> spoken_tokens("- Well - (laughs) no {breath} !")
    ['Well -', 'no !']
    """
    tokens: list[str] = []
    for token in replace_marks(_STAGE_DIRECTION.sub(" ", text), lambda _: "").split():
        if is_spoken(token):
            tokens.append(token)
        elif tokens:
            tokens[-1] += f" {token}"
    return tokens


def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return bool(character) and unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def is_spoken(token: str) -> bool:
    """False for punctuation alone."""
    return any(letter.isalnum() or letter in _SPOKEN_SIGNS for letter in token)
