"""Decoding a test set under each condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from disfl_plugin.ablation.caching import cached_recogniser
from disfl_plugin.ablation.conditions import BASELINE, CONDITIONS, setting
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.item import Item
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Event
from disfl_plugin.filtering.transcriber import Transcriber
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.recognisers.loading import load_aligner, load_recogniser
from disfl_plugin.recognisers.recogniser import CTCRecogniser
from disfl_plugin.scoring.disfluent import UtteranceScore, score_utterance

Events = Mapping[str, Sequence[Event]]
Scores = dict[str, list[UtteranceScore]]  # by condition


def chosen_conditions(asked: Sequence[str] | None, has_labels: bool) -> list[str]:
    if unknown := set(asked or ()) - CONDITIONS.keys():
        raise DisflError(f"unknown condition {min(unknown)}: choose from {', '.join(CONDITIONS)}")
    if asked and "reference" in asked and not has_labels:
        raise DisflError("the condition reference needs labels with the fillers' times")
    wanted = {BASELINE, *(asked or CONDITIONS)} - (set() if has_labels else {"reference"})
    return [name for name in CONDITIONS if name in wanted]


@dataclass(frozen=True)
class TestSet:
    items: Sequence[Item]
    events: Events
    reference: Events
    language: str

    def decode(self, asr: Any, conditions: Sequence[str], cache: Path, device: str) -> Scores:
        recogniser = cached_recogniser(load_recogniser(asr, device, self.language), cache, self.language)
        is_ctc, inventory = isinstance(recogniser, CTCRecogniser), load_inventory(self.language)
        aligner = None if is_ctc else cached_recogniser(load_aligner(device=device), cache, self.language)
        scores: Scores = {name: [] for name in conditions if is_ctc or name != "mask"}
        for item in tqdm(self.items, "Decoding", disable=None, leave=False):
            waveform = read_audio(item.clip)
            for name, results in scores.items():
                mode, events = setting(name, is_ctc, self.events[item.id], self.reference.get(item.id, []))
                transcriber = Transcriber(recogniser, mode, language=self.language, aligner=aligner)
                heard = transcriber.transcribe(waveform, events=events)
                results.append(score_utterance(item.transcript or "", heard.text, inventory, heard.tagged))
        return scores
