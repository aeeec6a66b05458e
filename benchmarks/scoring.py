"""Score 100,000 utterances, intervals included, against SpeechBrain's ErrorRateStats without them."""

import random

from speechbrain.utils.metric_stats import ErrorRateStats
from timing import best_time, data_folder

from disfl_plugin import DisfluencyStats
from disfl_plugin.corpus.manifests import read_manifest

UTTERANCES = 100_000

transcripts = [item.transcript.split() for item in read_manifest(data_folder(__doc__) / "wuw2/utterances.csv")]
rng, vocabulary = random.Random(0), [word for words in transcripts for word in words]
ids, speakers = [str(index) for index in range(UTTERANCES)], [str(index // 100) for index in range(UTTERANCES)]
targets = rng.choices(transcripts, k=UTTERANCES)
# Real transcripts, with one word in twenty dropped and one in five replaced.
predictions = [
    [rng.choice(vocabulary) if rng.random() < 0.2 else w for w in words if rng.random() > 0.05] for words in targets
]


def ours() -> None:
    stats = DisfluencyStats()
    stats.append(ids, predictions, targets, speakers)
    stats.summarize()


def speechbrain() -> None:
    stats = ErrorRateStats()
    stats.append(ids, predictions, targets)
    stats.summarize()


own, peer = best_time(ours), best_time(speechbrain)
print(f"DisfluencyStats: {peer / own:.1f}x ErrorRateStats ({own:.2f} s against {peer:.2f} s)")
