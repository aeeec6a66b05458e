"""The ablation's scores inside any SpeechBrain recipe."""

import json
from collections.abc import Sequence
from itertools import repeat
from typing import Any, TextIO

from speechbrain.utils.metric_stats import ErrorRateStats, MetricStats

from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.scoring.disfluent import UtteranceScore, score_utterance, summarise

Text = str | Sequence[str]


def write_alignments(file: TextIO, ids: Sequence[str], scores: Sequence[UtteranceScore]) -> None:
    """SpeechBrain's own summary and alignments, of the words that were scored."""
    stats = ErrorRateStats()
    stats.append(ids, [score.hypothesis for score in scores], [score.reference for score in scores])
    stats.write_stats(file)


class DisfluencyStats(MetricStats):
    """Use it as ``ErrorRateStats``. Targets are verbatim transcripts; either side may hold pseudo-words."""

    def __init__(self, language: str = "en") -> None:
        self.inventory = load_inventory(language)
        self.clear()

    def clear(self) -> None:
        super().clear()
        self.speakers: list[str] = []

    def append(
        self, ids: Sequence[str], predict: Sequence[Text], target: Sequence[Text], speakers: Sequence[str] | None = None
    ) -> None:
        """Each text is a string or a list of words. Without ``speakers``, intervals resample utterances."""
        if len({len(ids), len(predict), len(target), len(speakers or ids)}) > 1:
            raise ValueError("ids, predict, target and speakers must be equally long")
        texts = ([text if isinstance(text, str) else " ".join(text) for text in side] for side in (target, predict))
        self.scores += map(score_utterance, next(texts), next(texts), repeat(self.inventory))
        self.ids += ids
        self.speakers += speakers or ids

    def summarize(self, field: str | None = None) -> Any:
        """``WER`` (also ``error_rate``) is a plain number. The other fields are those of `disfl ablate`."""
        self.summary = summarise(self.scores, self.speakers)
        self.summary["WER"] = self.summary["error_rate"] = self.summary["all"]["wer"]["value"]
        return self.summary if field is None else self.summary[field]

    def write_stats(self, filestream: TextIO, verbose: bool = False) -> None:
        print(json.dumps(self.summarize(), indent=1), file=filestream)
        write_alignments(filestream, self.ids, self.scores)
