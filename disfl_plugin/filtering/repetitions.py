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
_BREAKS_OFF = ("-", "\u2013", "\u2014")
_OPENING_MARKS = '"(\u201c\u2018'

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
# These may end one clause and begin the next: "when I move it it hurts", "what kind is it is it sharp".
_ENDS_OR_BEGINS_CLAUSE = re.compile(
    r"it|you|this|(is|are|was|were|do|does|did|have|has|can|could|will|would) (it|you|this|that|there|they|he|she)\b.*"
)
_BEFORE_A_CLAUSE = frozenset(
    "and but or so because cause if well yeah yes no oh ok okay then now actually maybe".split()
)
# The first may be a verb's own: "come in in person", "turn it on on Monday".
_PARTICLES = frozenset({"in", "on", "off", "over", "by", "through", "down", "up", "out", "around"})
_OBJECTS = frozenset("me you him her it us them this that".split())
_PHRASAL_VERB = re.compile(
    r"came|went|got|gone|took"
    r"|(com|go|get|log|check|sign|head|mov|turn|put|stay|walk|kick|fill|hand|drop|stop|pass|carry|hold|call|switch)"
    r"(e?s|e|\w?ed|\w?ing)?"
)
_ARTICLES = ("the", "a", "an")
_SAID_TWICE_AS_PHRASES = re.compile(
    r"thank you.*|(come|hold|hang|go) on|i know|all right|oh no|oh dear|my god|excuse me|as well|well as"
    r"|(uh|mm|um) h(uh|m+)"
)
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
    second = keys[again : again + length]
    if len(second) < length or not all(phrase):
        return False
    both = words[start : again + length]
    pause_s = words[again].start - words[again - 1].end  # a filler between the sayings is part of it
    is_hesitant = pause_s >= _HESITANT_PAUSE_S
    is_broken_off = is_hesitant or words[again - 1].word.endswith(_BREAKS_OFF)
    if not (_same_words(phrase, second) or (is_broken_off and _stops_short(phrase, second))):
        return False
    is_within_clause = not _begins_clause(words, keys, start)
    return not (
        len({word.speaker for word in both}) > 1
        or pause_s > _LONGEST_PAUSE_S
        or (length == 1 and phrase[0] in _FLUENTLY_TWICE and not is_hesitant)
        or (is_within_clause and _may_end_clause(phrase, keys[start - 1]))
        or any(_ends_sentence(word.word) for word in both[:-1])
        or _is_name(both)
        or _is_meant(phrase)
        or _is_chain(keys, start, length)
    )


def _same_words(first: Sequence[str], second: Sequence[str]) -> bool:
    """The second saying may go on into a contraction: "I I'm", "it it's"."""
    stem, _, ending = second[-1].partition("'")
    is_contracted = first[-1] == stem and ending != "t"  # "can" and "can't" are opposites
    return first[:-1] == second[:-1] and (first[-1] == second[-1] or is_contracted)


def _stops_short(first: Sequence[str], second: Sequence[str]) -> bool:
    """As in "we ha- we have". One word alone proves nothing: "an antibiotic", "can be better"."""
    return (
        len(first) > 1
        and first[:-1] == second[:-1]
        and second[-1].startswith(first[-1])
        and not second[-1].endswith(("n't", "not"))
        and not _NUMBER.fullmatch(second[-1])
        and first[-1] not in _OBJECTS  # "for you, for your family"
    )


def _begins_clause(words: Sequence[Word], keys: Sequence[str], start: int) -> bool:
    """Whether that is plain to see. The middle one of three sayings ends no clause either."""
    if start == 0:
        return True
    before = words[start - 1]
    return (
        before.speaker != words[start].speaker
        or before.word.endswith((",", ".", "?", "!", ":", ";"))
        or keys[start - 1] in _BEFORE_A_CLAUSE
        or keys[start - 1] == keys[start]
    )


def _may_end_clause(phrase: Sequence[str], word_before: str) -> bool:
    """Whether the first saying may belong to the words before it, and the second to those after."""
    text = " ".join(phrase)
    if text in _PARTICLES:
        return word_before in _OBJECTS or bool(_PHRASAL_VERB.fullmatch(word_before))
    return bool(_ENDS_OR_BEGINS_CLAUSE.fullmatch(text))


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
        or bool(_SAID_TWICE_AS_PHRASES.fullmatch(" ".join(phrase)))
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
    """Leave out the words labelled ``REP``. A sentence that began with one keeps its capital and its quotation mark."""
    kept = []
    dropped = None
    for word in words:
        if word.label == REP:
            dropped = dropped or word
            continue
        if dropped and word.label != FP:
            word = replace(word, word=_begun_like(word.word, dropped.word))
            dropped = None
        kept.append(word)
    return kept


def _begun_like(token: str, model: str) -> str:
    if token[0] in _OPENING_MARKS:
        return token
    bare = model.lstrip(_OPENING_MARKS)
    first_letter = token[0].upper() if bare[0].isupper() else token[0]
    return model.removesuffix(bare) + first_letter + token[1:]
