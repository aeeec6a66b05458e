"""Adding what the tagger hears to a transcript that leaves it out."""

from collections.abc import Iterable, Sequence

from disfl_plugin.filtering.transcript import make_transcript
from disfl_plugin.lexicon.inventory import PSEUDO_WORD
from disfl_plugin.lexicon.script import is_spoken
from disfl_plugin.recognisers.aligner import Alignment

_FILLED = "<filled"


def alignable(tokens: Iterable[str]) -> list[str]:
    """Those of a transcript's words and pseudo-words that have a sound to align: the words and the fillers."""
    return [token for token in tokens if token.startswith(_FILLED) or _is_word(token)]


def enriched(tokens: Sequence[str], alignment: Alignment, language: str | None, add_fillers: bool = True) -> str:
    """A transcript with pseudo-words for the fillers, lengthenings and pauses that it omits.

    Between two words, what the transcript says comes first: the tagger adds no filler where one is written.

    Args:
        tokens: The transcript's words and pseudo-words.
        alignment: Of ``alignable(tokens)``.
        language: The transcript's.
        add_fillers: False for a transcript that is known to have all its fillers.
    """
    sounds = [word.word[len(_FILLED) + 1 : -1] if word.word.startswith(_FILLED) else None for word in alignment.words]
    heard = make_transcript(alignment.words, sounds, alignment.events, alignment.duration, language).tagged.split()
    words = [token for token in tokens if _is_word(token)]
    result = []
    for word, written, found in zip([*words, ""], _gaps(tokens), _gaps(heard), strict=True):
        kinds = {token.partition(":")[0] for token in written} | (set() if add_fillers else {_FILLED})
        added = [token for token in found if token.partition(":")[0] not in kinds]
        result += [*sorted([*written, *added], key=lambda token: not token.startswith("<lengthening")), word]
    return " ".join(result).strip()


def _is_word(token: str) -> bool:
    return is_spoken(token) and not PSEUDO_WORD.fullmatch(token)


def _gaps(tokens: Sequence[str]) -> list[list[str]]:
    """The pseudo-words and lone punctuation before each word, and after the last."""
    gaps: list[list[str]] = [[]]
    for token in tokens:
        if _is_word(token):
            gaps.append([])
        else:
            gaps[-1].append(token)
    return gaps
