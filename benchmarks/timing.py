"""What the benchmarks share: real speech in three sizes, and a fair stopwatch."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.events import SAMPLE_RATE


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data_folder", type=Path, required=True, help="holds librispeech/, malay/ and wuw2/")
    return parser.parse_args().data_folder


def real_speech(data: Path, seconds: int) -> torch.Tensor:
    parts, samples = [], 0
    for item in find_inputs([data / "librispeech", data / "malay"]):
        parts.append(read_audio(item.clip))
        samples += len(parts[-1])
        if samples >= seconds * SAMPLE_RATE:
            break
    return torch.cat(parts)[: seconds * SAMPLE_RATE]


def best_time(work: Callable[[], object], budget_s: float = 0.4) -> float:
    """The fastest of as many runs as fit in the budget. The first counts too, but only if it fills it alone."""
    times: list[float] = []
    while sum(times) < budget_s or (len(times) < 2 and times[0] < 2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
