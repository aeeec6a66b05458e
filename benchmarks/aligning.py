"""The cost of aligning and tagging, as a share of decoding the same speech with stock wav2vec2 in fp32."""

import time
from collections.abc import Callable

import torch
from timing import data_folder

from disfl_plugin import Aligner, Tagger
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.recognisers.loading import load_recogniser

SENTENCES = 12
STOCK_WINDOW_S = 15


def processor_seconds(work: Callable[[], object]) -> float:
    """Processor time, which other programs disturb less than they do the clock."""
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    items = read_manifest(data_folder(__doc__) / "librispeech" / "utterances.csv")[:SENTENCES]
    speech = torch.cat([read_audio(item.clip) for item in items])
    text = " ".join(item.transcript for item in items)
    stock = load_recogniser()
    tagger = Tagger.load()
    aligner = Aligner(tagger=tagger)
    stock.words(speech[:SAMPLE_RATE])
    aligner.align(speech[:SAMPLE_RATE], "also")

    stock_s = processor_seconds(lambda: [stock.words(part) for part in speech.split(STOCK_WINDOW_S * SAMPLE_RATE)])
    print(
        f"{len(speech) / SAMPLE_RATE:.0f} s of speech on {torch.get_num_threads()} threads; stock wav2vec2 takes {stock_s:.1f} s"
    )
    for name, work in {
        "tagging": lambda: tagger.tag(speech),
        "aligning and tagging": lambda: aligner.align(speech, text, verbatim=True),
    }.items():
        own_s = processor_seconds(work)
        print(f"{name}: {own_s:.1f} s, or {own_s / stock_s:.2f} of stock")


if __name__ == "__main__":
    main()
