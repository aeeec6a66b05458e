"""The one text normaliser, and the one test of whether a written word is a filler."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from disfl_plugin.lexicon.inventory import PSEUDO_WORD, UNKNOWN_SOUND, Inventory

MARK = re.compile(
    r"\[[^\[\]]*\]|\{[^{}]*\}"  # a bracket that is left open must not reach to the end of the next mark
    r"|<[^\s<>]+>"
    r"|(?<!\w)<[^\W\d][^<>]*[^\s<>]>"  # "<door slam>", but not "x <5 and y > 3" or "x<y and y>z"
)
# Switchboard keeps real words in brackets: [laughter-yeah], {D you know}.
_WRAPPED = re.compile(r"\[(?i:laughter)-([^\]]*)\]|\{[ACDEF] ([^}]*)\}")
_HESITATION = re.compile(r"\(?%hesitation\b\W*", re.IGNORECASE)  # NIST's, and IBM Watson's
_PLAIN = re.compile(r"[a-z0-9 ]*+(?:(?<=[a-z])'[a-z][a-z0-9 ]*+)*+")
_NUMBER = re.compile(
    r"(\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+[nrfxh]ty|hundred))$"
)


@lru_cache(1 << 16)
def _bare(token: str) -> str:
    """Lower case, with punctuation turned into spaces but for apostrophes and hyphens inside a word."""
    token = unicodedata.normalize("NFKC", token).lower().replace("\u2019", "'")
    kept = "".join(c if c in "'-" or unicodedata.category(c)[0] in "LMN" else " " for c in token)
    return " ".join(filter(None, (part.strip("'-") for part in kept.split())))


def replace_marks(text: str, replacement: Callable[[str], str]) -> str:
    """Each noise mark or pseudo-word becomes a token of its own, or nothing."""
    unwrapped = _WRAPPED.sub(lambda match: match[1] or match[2] or "", text)
    return MARK.sub(lambda mark: f" {replacement(mark[0])} ", unwrapped)


def normalise(text: str) -> list[str]:
    """Lower-case words without punctuation, noise marks or pseudo-words.

    >>> normalise("Um, {breath} it's <filled:a> Mm-hmm.")
    ['um', "it's", 'mm-hmm']
    """
    return " ".join(map(_bare, replace_marks(text, lambda _: "").split())).split()


def meaningful_words(tokens: Sequence[str], inventory: Inventory) -> set[int]:
    """Positions of sounds with a meaning, written as one token ("uh-huh") or as two ("uh huh")."""
    words = [_bare(token) for token in tokens]
    found = {index for index, word in enumerate(words) if word in inventory.meaningful}
    for index in (index for index, pair in enumerate(map("-".join, pairwise(words))) if pair in inventory.meaningful):
        # "uh uh" is far more often two fillers than a "no", and "uh, oh" is no "uh-oh".
        if words[index] != words[index + 1] and tokens[index][-1:].isalpha():
            found |= {index, index + 1}
    return found


def filler_sounds(tokens: Sequence[str], inventory: Inventory) -> list[str | None]:
    """For each token as written, the sound of the filler that it spells, or None for any other."""
    sounds = [inventory.fillers.get(word) for word in map(_bare, tokens)]
    if any(sounds):
        meaningful = meaningful_words(tokens, inventory)
        written = PSEUDO_WORD.sub("", " ".join(tokens))
        for index in (index for index, sound in enumerate(sounds) if sound):
            acronym = tokens[index].isupper() and "%" not in tokens[index] and written != written.upper()  # "the ER"
            unit = _bare(tokens[index]) == "mm" and index > 0 and _NUMBER.search(_bare(tokens[index - 1]))  # "5 mm"
            if index in meaningful or acronym or unit:
                sounds[index] = None
    for index, token in enumerate(tokens):
        if token[:1] == "<" and PSEUDO_WORD.fullmatch(token) and token.lower().startswith("<filled:"):
            sounds[index] = token.lower()[len("<filled:") : -1]
        elif "%" in token and _HESITATION.fullmatch(token):
            sounds[index] = UNKNOWN_SOUND
    return sounds


def spoken_words(text: str) -> list[str]:
    """Normalised words with hyphens split, since recognisers and transcribers differ on them."""
    if _PLAIN.fullmatch(lowered := text.lower()):  # most transcripts, and many times faster
        return lowered.split()
    return " ".join(normalise(text)).replace("-", " ").split()


def without_fillers(text: str, inventory: Inventory) -> str:
    """Text deletion: the other tokens stay as they are written."""
    tokens = text.split()
    sounds = filler_sounds(tokens, inventory)
    return " ".join(token for token, sound in zip(tokens, sounds, strict=True) if sound is None)
