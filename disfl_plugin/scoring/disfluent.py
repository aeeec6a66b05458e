"""Word errors told apart by whether they are due to a filler."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.lexicon.rewrite import tagged_tokens
from disfl_plugin.lexicon.text import filler_sounds, spoken_words
from disfl_plugin.scoring.events import Counts, ratio, table, total
from disfl_plugin.scoring.intervals import bootstrap, paired_difference
from disfl_plugin.scoring.optional import OPTIONAL_WORD, without_optional
from disfl_plugin.scoring.wer import WordErrors, word_errors

_FILLER = "<filled>"


@dataclass(frozen=True)
class SplitErrors(Counts):
    """A disfluent error is a word written where a filler was. With the fluent ones, they make up the WER's errors."""

    fluent_errors: int = 0
    words: int = 0
    disfluent_errors: int = 0
    fillers: int = 0

    @property
    def fluent_error_rate(self) -> float:
        return 100 * ratio(self.fluent_errors, self.words)

    @property
    def disfluent_error_rate(self) -> float:
        return 100 * ratio(self.disfluent_errors, self.fillers)


class UtteranceScore(NamedTuple):
    """The words are kept as text: a list for each of a corpus's utterances would keep the garbage collector busy."""

    reference_text: str
    hypothesis_text: str
    errors: WordErrors
    verbatim: WordErrors
    disfluent_errors: int
    fillers: int

    @property
    def reference(self) -> list[str]:
        return self.reference_text.split()

    @property
    def hypothesis(self) -> list[str]:
        return self.hypothesis_text.split()

    @property
    def split(self) -> SplitErrors:
        return _split(self.errors, self.disfluent_errors, self.fillers)


def _split(errors: WordErrors, disfluent: int, fillers: int) -> SplitErrors:
    return SplitErrors(errors.errors - disfluent, errors.words, disfluent, fillers)


def _verbatim(text: str, words: list[str], inventory: Inventory) -> list[str]:
    """``words`` with their fillers, every filler alike: transcribers do not agree on "uh" and "ah"."""
    if "<" not in text and "%" not in text and inventory.filler_parts.isdisjoint(words):
        return words
    tokens = tagged_tokens(text, inventory)
    return [_FILLER if token[0] == "<" else token for token in tokens if token[0] != "<" or token.startswith("<filled")]


def _disfluent_errors(verbatim: Sequence[str], hypothesis: Sequence[str]) -> int:
    """Of the alignments with the fewest errors, the most insertions that one can have at fillers."""
    error = len(hypothesis) + 1  # an insertion at a filler costs 1 less, which can only break ties
    ids, steps = np.array(list(map(hash, hypothesis)), np.int64), np.arange(error)
    costs = np.zeros(error, np.int64)  # less the cost of inserting every word so far, so that an insertion is free
    for token in verbatim:
        if token == _FILLER:
            costs = np.minimum.accumulate(costs + steps) - steps
        else:
            diagonal = costs[:-1] - error * (ids == hash(token))
            costs += error
            np.minimum(costs[1:], diagonal, out=costs[1:])
            np.minimum.accumulate(costs, out=costs)
    return int(-costs[-1] % error)


def score_utterance(transcript: str, text: str, inventory: Inventory, tagged: str | None = None) -> UtteranceScore:
    """``text`` is scored against the fluent words, and ``tagged`` (or else ``text``) against the verbatim ones."""
    if "(" in transcript and OPTIONAL_WORD.search(transcript):
        return _with_optional_words(transcript, text, inventory, tagged)
    verbatim, hypothesis = _verbatim(transcript, spoken_words(transcript), inventory), spoken_words(text)
    heard = (
        _verbatim(text, hypothesis, inventory) if tagged is None else _verbatim(tagged, spoken_words(tagged), inventory)
    )
    fillers = verbatim.count(_FILLER)
    reference = [token for token in verbatim if token != _FILLER] if fillers else verbatim
    errors = word_errors(reference, hypothesis)
    may_insert = errors.errors + len(hypothesis) - len(reference) > 1
    return UtteranceScore(
        " ".join(reference),
        " ".join(hypothesis),
        errors,
        word_errors(verbatim, heard) if fillers or heard is not hypothesis else errors,
        _disfluent_errors(verbatim, hypothesis) if fillers and may_insert else 0,
        fillers,
    )


def _with_optional_words(transcript: str, text: str, inventory: Inventory, tagged: str | None) -> UtteranceScore:
    """They count neither as words nor as errors. An optional filler still makes it an utterance with fillers."""
    text = without_optional(transcript, text, inventory)
    tagged = tagged and without_optional(transcript, tagged, inventory)
    score = score_utterance(OPTIONAL_WORD.sub("", transcript), text, inventory, tagged)

    def if_filler(optional: re.Match[str]) -> str:
        return optional[1] if any(filler_sounds([optional[1]], inventory)) else ""

    with_fillers = score_utterance(OPTIONAL_WORD.sub(if_filler, transcript), text, inventory)
    return score._replace(disfluent_errors=with_fillers.disfluent_errors, fillers=with_fillers.fillers)


def summarise(
    scores: Sequence[UtteranceScore], speakers: Sequence[str], baseline: Sequence[UtteranceScore] | None = None
) -> dict[str, Any]:
    """WER on ``all``, ``with_fillers`` and ``without_fillers``, each with its ``change`` from ``baseline``."""
    summary: dict[str, Any] = {}
    errors, voices = table([score.errors for score in scores]), np.unique(speakers, return_inverse=True)[1]
    fillers = np.array([score.fillers for score in scores])
    for name, chosen in (("all", fillers >= 0), ("with_fillers", fillers > 0), ("without_fillers", fillers == 0)):
        if chosen.any():
            wer = bootstrap(errors[chosen], voices[chosen], lambda counts: WordErrors(*counts.tolist()).wer)
            summary[name] = {
                "utterances": int(chosen.sum()),
                **vars(WordErrors(*errors[chosen].sum(0).tolist())),
                "wer": wer.to_json(),
            }
            if baseline:
                runs = ([run[row].errors for row in np.flatnonzero(chosen).tolist()] for run in (scores, baseline))
                change = paired_difference(next(runs), next(runs), voices[chosen], "wer")
                summary[name] |= {"change": change.to_json(), "significant": change.excludes_zero}
    split = _split(
        WordErrors(*errors.sum(0).tolist()), sum(score.disfluent_errors for score in scores), int(fillers.sum())
    )
    rates = {
        "verbatim_wer": total([score.verbatim for score in scores]).wer,
        "fluent_error_rate": split.fluent_error_rate,
        "disfluent_error_rate": split.disfluent_error_rate,
    }
    return summary | {name: None if np.isnan(rate) else round(rate, 4) for name, rate in rates.items()}
