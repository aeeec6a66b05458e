"""Building a whole tagger from folds, the same way whether it is to be tested or shipped."""

from collections.abc import Callable, Sequence
from functools import cache

from torch import Tensor

from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.errors import DisflError
from disfl_plugin.tagging.evidence import EncoderEvidence
from disfl_plugin.tagging.network import EvidenceNetwork
from disfl_plugin.tagging.source import FrameFunction
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.decision import fit_decision, label_candidates
from disfl_plugin.tagging.training.utterance import Utterance


class CrossFit:
    """A tagger has one network trained on all its folds, and one trained without each of them.

    What the latter say of the folds that they never saw fits the decision. The first gives half of the
    evidence, and the others share the rest.
    ``train`` takes the folds to leave out, and ``frames`` is the encoder behind its cache.
    """

    def __init__(
        self,
        corpus: Sequence[Utterance],
        encoder: WhisperEncoder,
        frames: FrameFunction,
        train: Callable[[frozenset[int]], EvidenceNetwork],
    ) -> None:
        self.corpus, self.encoder, self.frames, self.train = corpus, encoder, frames, cache(train)
        self.folds = sorted({utterance.fold for utterance in corpus if utterance.fold is not None})
        if len(self.folds) < 3:
            raise DisflError(f"training needs speakers in 3 folds or more, and there are {len(self.folds)}")

    def tagger(self, without: int | None = None) -> Tagger:
        """No part of the result, thresholds included, has seen the fold ``without``."""
        unseen = frozenset([] if without is None else [without])
        networks, recordings = [self.train(unseen)], []
        for fold in (fold for fold in self.folds if fold != without):
            networks.append(self.train(unseen | {fold}))

            def source(waveform: Tensor) -> Tensor:
                logits: Tensor = networks[-1](self.frames(waveform)[None])
                return logits[0]

            recordings += [label_candidates(utterance, source) for utterance in self.corpus if utterance.fold == fold]
        shares = [0.5] + [0.5 / (len(networks) - 1)] * (len(networks) - 1)
        return Tagger(EncoderEvidence(self.encoder, networks, shares), fit_decision(recordings))
