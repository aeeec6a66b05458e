"""Adding what the tagger hears to a transcript that leaves it out."""

from collections.abc import Sequence

from disfl_plugin.events import Event, Word
from disfl_plugin.filtering.filter import without_meaningful
from disfl_plugin.lexicon.inventory import PSEUDO_WORD
from disfl_plugin.lexicon.rewrite import with_pseudo_words
from disfl_plugin.recognisers.recogniser import timed_like


def enriched(
    tokens: Sequence[str],
    guide: Sequence[Word],
    events: Sequence[Event],
    duration_s: float,
    language: str | None,
    add_fillers: bool = True,
) -> str:
    """``tokens`` are a transcript's words and pseudo-words. They get their times from a recogniser's words, ``guide``.

    Between two words, what the transcript says comes first: the tagger adds no filler where one is written.
    """
    words = [token for token in tokens if not PSEUDO_WORD.fullmatch(token)]
    timed = timed_like(" ".join(words), guide, duration_s)
    heard = with_pseudo_words(timed, without_meaningful(events, timed, language)).split()
    result = []
    for word, written, found in zip([*words, ""], _gaps(tokens), _gaps(heard), strict=True):
        kinds = {token.partition(":")[0] for token in written} | (set() if add_fillers else {"<filled"})
        added = [token for token in found if token.partition(":")[0] not in kinds]
        result += [*sorted([*written, *added], key=lambda token: not token.startswith("<lengthening")), word]
    return " ".join(result).strip()


def _gaps(tokens: Sequence[str]) -> list[list[str]]:
    """The pseudo-words before each word, and after the last."""
    gaps: list[list[str]] = [[]]
    for token in tokens:
        if PSEUDO_WORD.fullmatch(token):
            gaps[-1].append(token)
        else:
            gaps.append([])
    return gaps
