"""NIST's optional words: a reference has them in parentheses, and a hypothesis may have them or not."""

import re
from collections.abc import Sequence

import numpy as np

from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.lexicon.text import filler_sounds, spoken_words

OPTIONAL_WORD = re.compile(r"(?<!\S)\(([^\s()]+)\)(?!\S)")


def without_optional(reference: str, hypothesis: str, inventory: Inventory) -> str:
    """The hypothesis without the tokens that answer the reference's optional words, in the best alignment.

    ``(%HESITATION)`` is answered by any filler, and a fragment such as ``(WA-)`` by any word that begins so.

    >>> from disfl_plugin.lexicon.inventory import load_inventory
    >>> without_optional("(%HESITATION) I (WA-) WANT IT", "um i was want it uh", load_inventory("en"))
    'i want it uh'
    """
    tokens = hypothesis.split()
    is_filler = np.array([bool(sound) for sound in filler_sounds(tokens, inventory)], bool)
    words = [" ".join(spoken_words(token)) for token in tokens]
    # Splitting at the optional words leaves them at the odd places.
    rows: list[tuple[np.ndarray, bool]] = []
    for index, part in enumerate(OPTIONAL_WORD.split(reference)):
        if index % 2:
            rows.append((is_filler if any(filler_sounds([part], inventory)) else _answers(part, words), True))
        else:
            rows += [(_answers(word, words), False) for word in spoken_words(part)]
    answering = _answering(rows, len(tokens))
    return " ".join(token for index, token in enumerate(tokens) if index not in answering)


def _answers(written: str, words: Sequence[str]) -> np.ndarray:
    """Which of the normalised ``words`` count as this word of a reference."""
    before = ".*" if written.startswith("-") else ""
    after = ".*" if written.endswith("-") else ""
    pattern = re.compile(before + re.escape(" ".join(spoken_words(written))) + after)
    return np.array([bool(pattern.fullmatch(word)) for word in words], bool)


def _answering(rows: Sequence[tuple[np.ndarray, bool]], length: int) -> set[int]:
    """The positions that optional words take in an alignment with the fewest errors.

    Args:
        rows: For each word of the reference, which of the hypothesis's tokens answer it, and whether it is optional.
        length: The number of those tokens.
    """
    insertions = np.arange(length + 1, dtype=np.float32)
    costs = [insertions]
    for answers, is_optional in rows:
        paired = costs[-1][:-1] + np.where(answers, 0, np.inf if is_optional else 1)
        row = costs[-1] + (0 if is_optional else 1)
        row[1:] = np.minimum(row[1:], paired)
        costs.append(np.minimum.accumulate(row - insertions) + insertions)

    answering = set()
    word = len(rows)
    token = length
    while word and token:
        answers, is_optional = rows[word - 1]
        if costs[word][token] == costs[word - 1][token] + (0 if is_optional else 1):
            word -= 1
        elif costs[word][token] == costs[word][token - 1] + 1:
            token -= 1
        else:
            word -= 1
            token -= 1
            if is_optional:
                answering.add(token)
    return answering
