"""Fitting the tagger's decision, and its thresholds, to candidates from every corpus."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from disfl_plugin.classify import CalibratedKDEBayes
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP
from disfl_plugin.functional.grid import frames_of
from disfl_plugin.functional.runs import runs
from disfl_plugin.tagging.candidates import SHORTEST, Candidate, find_candidates
from disfl_plugin.tagging.decision import NEITHER, Decision, Edges, feature_table
from disfl_plugin.tagging.network import FILLER, Evidence
from disfl_plugin.tagging.source import Source
from disfl_plugin.tagging.training.examples import Example

# Densities from points with noisy labels do better smoothed well past the rule of thumb.
BANDWIDTH_SCALE = 2.5
# Losing a word is the worst error, so an FP needs a probability of 0.7, whatever that does for F1.
_THRESHOLDS = {FP: np.arange(0.7, 0.91, 0.05), ELO: np.arange(0.25, 0.61, 0.05)}
_SHARED = 0.2  # the share of a candidate that a true event must cover for the candidate to be that event
_MOST_PER_CORPUS = 1000  # candidates, so that a long corpus does not drown the others


@dataclass(frozen=True)
class Labelled:
    """An example's candidates, what each really is, and how many true events of each label the example has."""

    corpus: str
    fold: int | None
    candidates: list[Candidate]
    labels: list[str]
    expected: dict[str, int]


def label_candidates(example: Example, source: Source, features: Sequence[str]) -> Labelled:
    """The candidates that ``source`` proposes, judged by the example's targets."""
    with source.inference():
        candidates = list(find_candidates(source.clip_frames([example.samples]), features))
    wanted = Evidence.of(example.targets)
    truth = {ELO: (wanted.held[:, -1] > 0.5).numpy(), FP: (wanted.kind[:, FILLER] > 0.5).numpy()}
    labels = []
    for candidate in candidates:
        shares = {label: frames[frames_of(candidate.span)].mean() for label, frames in truth.items()}
        best = max(shares, key=lambda label: shares[label])
        labels.append(best if shares[best] > _SHARED else NEITHER)
    expected = {label: sum(end - start >= SHORTEST for start, end in runs(frames)) for label, frames in truth.items()}
    return Labelled(example.corpus, example.fold, candidates, labels, expected)


def fit_decision(examples: Iterable[Labelled], features: Sequence[str], edges: Edges) -> Decision:
    """The candidates must come from networks that never saw these examples, as in use."""
    kept = _balanced(examples)
    labels = np.array([label for example in kept for label in example.labels])
    if (labels == FP).sum() < 2 or (labels != FP).sum() < 2:
        raise DisflError("too few fillers were found in held-out speech to fit the decision: add data or train longer")
    table = feature_table([candidate for example in kept for candidate in example.candidates], features)
    model = CalibratedKDEBayes(BANDWIDTH_SCALE).fit(table, labels)
    posteriors = dict(zip(model.classes_, model.predict_proba(table).T, strict=True))
    thresholds = {}
    for label, options in _THRESHOLDS.items():
        called = posteriors.get(label, np.zeros(len(labels))) >= options[:, None]
        expected = sum(example.expected[label] for example in kept)
        f1 = 2 * (called & (labels == label)).sum(1) / (called.sum(1) + max(expected, 1))
        # Smoothed, because a few candidates decide between neighbouring thresholds.
        smoothed = np.convolve(np.pad(f1, 1, "edge"), np.ones(3), "valid")
        thresholds[label] = round(float(options[smoothed.argmax()]), 2)
    return Decision(model.bayes_, features, thresholds, edges)


def _balanced(examples: Iterable[Labelled]) -> list[Labelled]:
    """Of a corpus with too many candidates, only every so many examples."""
    corpora = defaultdict(list)
    for example in examples:
        corpora[example.corpus].append(example)
    kept = []
    for own in corpora.values():
        kept += own[:: sum(len(example.candidates) for example in own) // _MOST_PER_CORPUS + 1]
    return kept
