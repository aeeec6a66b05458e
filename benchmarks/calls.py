"""The Python entry points and their peers. entry_points.py runs each in a process of its own: NAME FOLDER."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import soundfile
import torch

import disfl_plugin as disfl
from disfl_plugin.corpus.manifests import Item, read_manifest
from disfl_plugin.defaults import DEFAULT_ASR

Work = Callable[[list[Item]], object]
CALLS: dict[str, Callable[[], Work]] = {}


def call(name: str) -> Callable[[Callable[[], Work]], object]:
    """Registers a function that loads the models, and gives the work to time."""
    return partial(CALLS.__setitem__, name)


def each(function: Callable[[str], object]) -> Work:
    return lambda items: [function(item.clip.path) for item in items]


def waveform(path: str) -> torch.Tensor:
    return torch.from_numpy(soundfile.read(path, dtype="float32")[0])


def in_batches(function: Callable[[torch.Tensor, torch.Tensor], object], size: int) -> Work:
    from speechbrain.utils.data_utils import batch_pad_right

    return lambda items: [
        function(*batch_pad_right([waveform(item.clip.path) for item in items[first : first + size]]))
        for first in range(0, len(items), size)
    ]


@call("stock wav2vec2")
def _() -> Work:
    from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

    model, processor = Wav2Vec2ForCTC.from_pretrained(DEFAULT_ASR), Wav2Vec2Processor.from_pretrained(DEFAULT_ASR)

    @torch.inference_mode()
    def decode(path: str) -> list[str]:
        pieces = [piece for piece in waveform(path).split(15 * 16000) if len(piece) >= 400]
        inputs = [processor(piece, sampling_rate=16000, return_tensors="pt") for piece in pieces]
        return [processor.decode(model(**own).logits[0].argmax(-1)) for own in inputs]

    return each(decode)


def _tagging(model: str, precision: str = "auto") -> Work:
    tagger = disfl.Tagger.load(model, precision=precision)
    return lambda items: list(tagger.tag_all(item.clip for item in items))


CALLS["Tagger, default"] = partial(_tagging, "default")
CALLS["Tagger, default in fp32"] = partial(_tagging, "default", "fp32")
CALLS["Tagger, lite"] = partial(_tagging, "lite")


@call("Tagger.stream, 100 ms chunks")
def _() -> Work:
    tagger = disfl.Tagger.load("lite")

    def live(path: str) -> object:
        stream = tagger.stream()
        return [*map(stream.feed, waveform(path).split(1600)), stream.finish()]

    return each(live)


@call("FilterItem")
def _() -> Work:
    item = disfl.FilterItem(verbatim=False)
    return each(lambda path: item(path, ""))


@call("FilterModule, batches of 32")
def _() -> Work:
    return in_batches(disfl.FilterModule(), 32)


@call("MaskCTC, batches of 32")
def _() -> Work:
    mask = disfl.MaskCTC(["_", " ", *"abcdefghijklmnopqrstuvwxyz"], 0)
    return in_batches(lambda wavs, lens: mask(torch.randn(len(wavs), wavs.shape[1] // 320, 28), wavs, lens), 32)


@call("Transcriber")
def _() -> Work:
    return each(disfl.Transcriber().transcribe)


@call("Cleaner")
def _() -> Work:
    cleaner = disfl.Cleaner()
    return each(lambda path: cleaner.clean(path, Path(path).parents[1] / "cleaned.wav"))


@call("Searcher")
def _() -> Work:
    return each(disfl.Searcher([folder.parent / "query.wav"]).search)


@call("ClipClassifier")
def _() -> Work:
    return each(disfl.ClipClassifier.load(folder.parent / "classifier").classify)


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    work, items = CALLS[sys.argv[1]](), read_manifest(folder / "m.csv")
    work(read_manifest(folder.parent / "short/m.csv"))
    times: list[float] = []
    while sum(times) < 2 and len(times) < 20:
        start = time.perf_counter()
        work(items)
        times.append(time.perf_counter() - start)
    print(min(times))
