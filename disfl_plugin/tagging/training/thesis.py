"""Fitting the thesis's model: KDE-Bayes on LM-E and ZCR, with equal priors."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from disfl_plugin.classify import KDEBayes
from disfl_plugin.events import ELO, FP, to_samples
from disfl_plugin.tagging.candidates import THESIS_FEATURES
from disfl_plugin.tagging.decision import Decision
from disfl_plugin.tagging.network import Evidence
from disfl_plugin.tagging.steady_voice import SteadyVoice
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.tagging.training.targets import aligned_targets
from disfl_plugin.tagging.training.utterance import Utterance

SHORTEST_S = 0.2  # the thesis's shortest segment


@torch.no_grad()
def fit_thesis(utterances: Sequence[Utterance]) -> Tagger:
    source = SteadyVoice()
    features, labels, cepstra, sounds = [], [], [], []
    for utterance in utterances:
        events = [event for event in utterance.events() if event.end - event.start >= SHORTEST_S]
        if not events:
            continue
        waveform = torch.from_numpy(utterance.samples)
        for event in events:
            segment = waveform[to_samples(event.start) : to_samples(event.end)]
            features.append([float(transform(segment)) for transform in THESIS_FEATURES.values()])
            labels.append(event.label)
        targets = Evidence.of(aligned_targets(utterance)).sound
        named = ~targets[:, 0].isnan()
        cepstra.append(source.cepstra(waveform)[named])
        sounds.append(targets[named].argmax(1))
    namer = LogisticRegression(max_iter=1000).fit(torch.cat(cepstra).numpy() / 20, torch.cat(sounds).numpy())
    source.sound.weight.zero_()[namer.classes_] = torch.from_numpy(namer.coef_ / 20).float()
    source.sound.bias.fill_(-1e4)[namer.classes_] = torch.from_numpy(namer.intercept_).float()
    decision = Decision(KDEBayes().fit(np.array(features), labels).bayes_, list(THESIS_FEATURES), {FP: 0.5, ELO: 0.5})
    return Tagger(source, decision)
