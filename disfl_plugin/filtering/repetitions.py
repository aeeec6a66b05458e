"""Finding words that a speaker repeats in hesitating: "I I want", "which has which has"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from disfl_plugin.events import FP, REP, Word
from disfl_plugin.lexicon.inventory import language_code, load_inventory
from disfl_plugin.lexicon.text import filler_sounds, normalise

LONGEST_PHRASE = 6  # words
_LONGEST_PAUSE_S = 8.0  # a stutterer may need seconds; after a longer pause, it is said again for a listener
_HESITANT_PAUSE_S = 0.3

_NUMBER = re.compile(
    r".*\d.*|zero|oh|o|nought|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty(-\w+)?|hundred|thousand|million|billion|double|triple"
)
_SAID_TWICE_ON_PURPOSE = frozenset(
    # For emphasis.
    "very really much many more far long big little tiny huge great good bad super way never ever always quite "
    "too well real pretty old deep hot slowly again "
    # As an answer, a greeting or a call.
    "yes yeah yep no nope nay aye ok okay right sure alright fine bye hello hi hey please thanks sorry wait stop go "
    "now there here hear come dear uh-huh mm-hmm mhm mhmm "
    # As a sound, or as one expression.
    "ha ho la blah yada knock tut chop night hush boo choo dot etc testing test "
    # By grammar: "said that that was", "had had".
    "that had".split()
)
# Meant when they run on ("so so good", "what it is is", "we do do that", "gave her her coat"), but not after a pause.
_FLUENTLY_TWICE = frozenset({"so", "is", "do", "her"})
_ARTICLES = ("the", "a", "an")
_SAID_TWICE_AS_PHRASES = frozenset({"thank you", "come on", "i know", "all right", "oh no", "oh dear", "my god"})
_CHAIN_LINKS = frozenset({"and", "by", "after", "upon", "or", "to"})  # "over and over and over"
_WORDS_OF_ONE_LETTER = ("i", "a")  # any other is being spelt out


def knows_repetitions(language: str | None) -> bool:
    """The repeats that are meant are listed for English alone. Malay doubles a noun for its plural."""
    return language is None or language_code(language) == "en"


def with_repetitions(words: Sequence[Word], language: str | None = "en") -> list[Word]:
    """Label repeated words ``REP``, all but the last saying. Fillers between the sayings do not matter.

    Args:
        words: In order, with fillers labelled ``FP``.
        language: Nothing is labelled in a language other than English.

    >>> said = [Word(word, index, index + 1) for index, word in enumerate("I I want very very little".split())]
    >>> [word.label for word in with_repetitions(said)]
    ['REP', '', '', '', '', '']
    """
    marked = list(words)
    if not knows_repetitions(language):
        return marked
    # A held "ummm" that the tagger took for an elongated word has no FP label.
    sounds = filler_sounds([word.word for word in words], load_inventory("en"))
    places = [index for index, word in enumerate(words) if word.label != FP and not sounds[index]]
    spoken = [words[index] for index in places]
    keys = [" ".join(normalise(word.word)) for word in spoken]
    start = 0
    while start < len(spoken):
        lengths = range(1, LONGEST_PHRASE + 1)
        length = next((length for length in lengths if _is_repeated(spoken, keys, start, length)), 0)
        for index in places[start : start + length]:
            marked[index] = replace(words[index], label=REP)
        start += max(length, 1)
    return marked


def _is_repeated(words: Sequence[Word], keys: Sequence[str], start: int, length: int) -> bool:
    """Whether the ``length`` words from ``start`` are said again at once, and not on purpose."""
    again = start + length
    phrase = keys[start:again]
    if not _same_words(phrase, keys[again : again + length]):
        return False
    both = words[start : again + length]
    pause_s = words[again].start - words[again - 1].end
    return not (
        len({word.speaker for word in both}) > 1
        or pause_s > _LONGEST_PAUSE_S
        or (length == 1 and phrase[0] in _FLUENTLY_TWICE and pause_s < _HESITANT_PAUSE_S)
        or any(_ends_sentence(word.word) for word in both[:-1])
        or _is_name(both)
        or _is_meant(phrase)
        or _is_chain(keys, start, length)
    )


def _same_words(first: Sequence[str], second: Sequence[str]) -> bool:
    """The second saying may go on into a contraction: "I I'm", "it it's"."""
    if len(first) != len(second) or not all(first):
        return False
    return first[:-1] == second[:-1] and first[-1] in (second[-1], second[-1].partition("'")[0])


def _ends_sentence(token: str) -> bool:
    bare = token.rstrip("\"')\u201d\u2019")
    return bare.endswith((".", "?", "!")) and not bare.endswith("...")


def _is_name(words: Sequence[Word]) -> bool:
    """As in "Bora Bora". A hesitation has a capital at most on its first word, or on "I"."""
    return all(word.word.istitle() and len(word.word.rstrip(",.-")) > 1 for word in words)


def _is_meant(phrase: Sequence[str]) -> bool:
    return (
        any(_NUMBER.fullmatch(word) for word in phrase)
        or any(len(word) == 1 and word not in _WORDS_OF_ONE_LETTER for word in phrase)
        # A whole noun phrase often ends one sentence and begins the next, which text without full stops cannot show.
        or (len(phrase) == 2 and phrase[0] in _ARTICLES and phrase[1] not in _ARTICLES)
        or " ".join(phrase) in _SAID_TWICE_AS_PHRASES
        or (len(set(phrase)) == 1 and phrase[0] in _SAID_TWICE_ON_PURPOSE)
    )


def _is_chain(keys: Sequence[str], start: int, length: int) -> bool:
    """Whether a pair that is said twice is part of "on and on and on"."""
    if length != 2:
        return False
    first, second = keys[start : start + 2]
    goes_on = second in _CHAIN_LINKS and list(keys[start + 4 : start + 5]) == [first]
    came_before = first in _CHAIN_LINKS and start > 0 and keys[start - 1] == second
    return goes_on or came_before


def without_repetitions(words: Sequence[Word]) -> list[Word]:
    """Leave out the words labelled ``REP``. A sentence that began with one keeps its capital."""
    kept = []
    dropped = None
    for word in words:
        if word.label == REP:
            dropped = dropped or word
            continue
        if dropped and word.label != FP:
            if dropped.word[0].isupper():
                word = replace(word, word=word.word[0].upper() + word.word[1:])
            dropped = None
        kept.append(word)
    return kept
