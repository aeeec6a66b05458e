"""Building taggers from folds, in the same way whether they are to be tested or shipped."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP
from disfl_plugin.tagging.decision import NEITHER, Decision, Edges
from disfl_plugin.tagging.network import FILLER, Evidence
from disfl_plugin.tagging.source import Source
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.brain import Trainer
from disfl_plugin.tagging.training.cached import CachedEncoder
from disfl_plugin.tagging.training.decision import Labelled, fit_decision, label_candidates
from disfl_plugin.tagging.training.examples import MADE_UP, Example
from disfl_plugin.tagging.training.targets import completed

logger = logging.getLogger(__name__)

Fold = int | None  # the fold that a model never sees, or None for the model that learns from all
# Crops are drawn around fillers, so a network overrates their odds about threefold. The rounds gain from that, since
# their first teachers miss fillers. What the students and the decision learn from is corrected by this log-odds.
CAUTION = 1.0
_FEWEST_CANDIDATES = 30  # of each class, for a density worth having


def taught(examples: Sequence[Example], teachers: Sequence[Source], caution: float = 0.0) -> list[Example]:
    """The examples, with the mean of the teachers' logits wherever their own labels say nothing.

    ``caution`` is taken off the log-odds of a filler.
    """
    result = []
    for example in tqdm(examples, "Teaching", disable=None, leave=False):
        wanted = Evidence.of(example.targets)
        if wanted.kind.isnan().any() or wanted.held.isnan().any():
            with teachers[0].inference():
                logits = torch.stack([teacher(example.samples).cpu() for teacher in teachers]).mean(0)
                logits[:, FILLER] -= caution
            said = Evidence.of(logits).probabilities()
            example = replace(example, targets=completed(example.targets, said))
        result.append(example)
    return result


@dataclass
class TaggerRecipe:
    """Trains each kind of tagger once on everything, and once without each of ``test_folds``.

    KDE-Bayes is fitted on out-of-fold evidence. A network that is to be tested on a fold is taught by a
    teacher that never saw that fold either, and its decision is fitted without the fold's candidates.

    Attributes:
        examples: Those of all the corpora.
        trainers: The settings for ``large``, ``default``, ``lite`` and the networks of ``rounds``, by name.
        rounds: The networks that lead up to ``large``. Those of a round label the speech for the next together.
        finishing: For a model that gets a short last stage, the settings that differ in it, and as ``share`` how
            much its weights count.
        encoder: Gives an encoder by its name in the trainers' settings.
        teacher: A finished tagger's evidence, or None to train ``large`` here as the teacher.
        test_folds: The folds that are held out in turn. One is enough to fit the decision.
        features: What KDE-Bayes decides on, among `disfl_plugin.tagging.candidates.FEATURES`.
        edges: How far an FP stops short of a word.
        save_folder: Where the checkpoints go.
        run_opts: SpeechBrain's, with ``device`` and ``precision``.
    """

    examples: Sequence[Example]
    trainers: Mapping[str, Trainer]
    rounds: Sequence[Sequence[str]]
    finishing: Mapping[str, Mapping[str, Any]]
    encoder: Callable[[str], CachedEncoder]
    teacher: Source | None
    test_folds: Sequence[int]
    features: Sequence[str]
    edges: Edges
    save_folder: Path
    run_opts: dict[str, Any]
    _teachers: dict[Fold, Source] = field(default_factory=dict)

    @property
    def saved_folds(self) -> list[Fold]:
        """A tagger for a fold needs the candidates of other test folds for its decision."""
        return [None, *self.test_folds] if len(self.test_folds) > 1 else [None]

    def taggers(self, model: str) -> dict[Fold, Tagger]:
        """The tagger to ship and, if there are several test folds, one to test on each."""
        sources: dict[Fold, Source] = {}
        held_out: list[Labelled] = []
        for fold in self.test_folds:
            sources[fold] = self.source(model, fold)
            unseen = [example for example in self.examples if example.fold == fold and example.origin not in MADE_UP]
            judged = taught(unseen, [self.teacher_for(fold)], CAUTION)
            held_out += [label_candidates(example, sources[fold], self.features) for example in judged]
        sources[None] = self.source(model, None)
        taggers = {}
        for without in self.saved_folds:
            decision = self._decision(model, [own for own in held_out if own.fold != without])
            taggers[without] = Tagger(sources[without], decision)
        return taggers

    def _decision(self, model: str, held_out: Sequence[Labelled]) -> Decision:
        """With few candidates of some class, a model that starts from another keeps that one's decision."""
        counts = Counter(label for example in held_out for label in example.labels)
        start_from = self.trainers[model].start_from
        if start_from and min(counts[label] for label in (FP, ELO, NEITHER)) < _FEWEST_CANDIDATES:
            logger.info("Too few candidates to fit a decision, so %s keeps that of %s", model, start_from)
            return Tagger.load(start_from).decision
        return fit_decision(held_out, self.features, self.edges)

    def source(self, model: str, without: Fold) -> Source:
        """The model's network, trained on all but one fold."""
        teacher = self.teacher_for(without)
        trainer = self.trainers[model]
        if model == "large" and not self.teacher:
            source = teacher
        else:
            start = Tagger.load(trainer.start_from).source if trainer.start_from else None
            source = self._train(model, trainer, without, [teacher], CAUTION, start)
        if model not in self.finishing:
            return source
        # The last stage alone would take more short words for fillers, so its weights are averaged with those before.
        settings = dict(self.finishing[model])
        share = settings.pop("share")
        finished = self._train(model, replace(trainer, **settings), without, [teacher], CAUTION, source)
        for before, after in zip(source.parameters(), finished.parameters(), strict=True):
            if after is not before:  # they share their encoders
                after.data = before.data.lerp(after.data, share)
        return finished

    def teacher_for(self, without: Fold) -> Source:
        """The first round learns from labelled audio alone, and ``large`` from the last round."""
        if self.teacher:
            return self.teacher
        if without not in self._teachers:
            teachers: list[Source] = []
            for names in [*self.rounds, ["large"]]:
                teachers = [self._train(name, self.trainers[name], without, teachers) for name in names]
            self._teachers[without] = teachers[0]
        return self._teachers[without]

    def _train(
        self,
        name: str,
        trainer: Trainer,
        without: Fold,
        teachers: Sequence[Source],
        caution: float = 0.0,
        start: Source | None = None,
    ) -> Source:
        logger.info("Training %s on %s", name, "all folds" if without is None else f"all folds but {without}")
        seen = [example for example in self.examples if without is None or example.fold != without]
        seen = [example for example in seen if trainer.mix.get(example.origin)]
        if teachers:
            seen = taught(seen, teachers, caution)
        elif not any(example.origin == "transcribed" for example in seen):
            raise DisflError("no verbatim transcripts to learn from: give manifests, or --teacher large")
        encoders = list(map(self.encoder, trainer.encoders))
        return trainer.train(seen, encoders, self.save_folder / name, self.run_opts, start)
