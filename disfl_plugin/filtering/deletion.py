"""Text deletion that cannot take a German "um" for an English one."""

from collections.abc import Sequence

from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.rewrite import strip_pseudo_words
from disfl_plugin.lexicon.text import filler_sounds


def written_fillers(tokens: Sequence[str], language: str | None, heard: Sequence[bool]) -> list[str | None]:
    """Each token's filler sound, or None for a word.

    With no ``language``, a spelling that is a word somewhere counts only where the tagger ``heard`` a filler.
    """
    sounds = filler_sounds(tokens, load_inventory(language or "en"))
    if language:
        return sounds
    certain = filler_sounds(tokens, load_inventory("en").in_any_language())
    return [sound if is_heard else sure for sound, sure, is_heard in zip(sounds, certain, heard, strict=True)]


def delete_untimed(text: str, language: str | None) -> str:
    """Without word times, the tagger can vouch for no word."""
    tokens = text.split()
    sounds = written_fillers(tokens, language, [False] * len(tokens))
    return strip_pseudo_words(" ".join(token for token, sound in zip(tokens, sounds, strict=True) if not sound))
