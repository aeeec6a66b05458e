"""Wideband speech with fillers, and with the sounds that resemble them, from Piper voices."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.errors import import_extra
from disfl_plugin.storage.cache import cached_file, load_cached
from disfl_plugin.tagging.training.corpus import Labeller
from disfl_plugin.tagging.training.utterance import Token, Utterance

_FILLERS = ["uh", "um", "uh", "um", "ah", "er"]
# Piper would spell some of these out, so they are given as phonemes.
_MEANINGFUL = ["ʌhˈʌ", "ˈʌhˈʌ", "mhˈm", "ˈʌmhˈʌm", "mmhˈmm", "ˈʌʔˈoʊ", "ˈʌ ˈoʊ", "ˈʌʔˈʌ", "ɑːhˈɑː", "ˈoʊ"]  # noqa: RUF001


class Voice:
    """A voice of ``rhasspy/piper-voices``, such as ``en_US-ljspeech-medium``."""

    def __init__(self, name: str) -> None:
        self.name, self.piper = name, import_extra("piper", "train")
        locale, speaker, quality = name.split("-")
        file = f"{locale[:2]}/{locale}/{speaker}/{quality}/{name}.onnx"
        self.voice = self.piper.PiperVoice.load(model_folder("rhasspy/piper-voices", [file, f"{file}.json"]) / file)

    def say(self, text: str, slowness: float = 1.0) -> torch.Tensor:
        chunks = list(self.voice.synthesize(text, self.piper.SynthesisConfig(length_scale=slowness)))
        return read_audio(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate)


def _hesitant(sentence: str, rng: np.random.Generator) -> str:
    words = sentence.split()
    for _ in range(rng.choice([0, 1, 1, 2])):
        index, filler = rng.integers(len(words)), rng.choice(_FILLERS)
        if index:
            words[index - 1] = words[index - 1].rstrip(",.") + ","
        words.insert(index, f"{filler},")
    return " ".join(words)


def synthesize(voices: Sequence[str], labeller: Labeller, folder: str | Path, seed: int) -> Iterator[Utterance]:
    """Each voice reads each sentence, hesitating at random."""
    sentences = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
    rng = np.random.default_rng(seed)
    for voice in map(Voice, voices):
        for text in tqdm([_hesitant(sentence, rng) for sentence in sentences], voice.name, disable=None):
            waveform = _cached(voice, text, rng.uniform(0.9, 1.35), folder)
            if tokens := labeller(torch.nn.functional.pad(waveform, (2400, 2400)), text):
                yield Utterance(f"{voice.name}: {text}", voice.name, None, tokens)


def meaningful_clips(voices: Sequence[str], folder: str | Path) -> list[Token]:
    """Sounds such as "uh-huh", "mm-hmm" and "uh-oh", as words to splice in."""
    return [
        Token.of(_cached(voice, f"[[{phonemes}{mark}]]", slowness, folder).numpy(), "uh-huh")
        for voice in map(Voice, voices)
        for phonemes in _MEANINGFUL
        for mark, slowness in zip(".?!", (1.0, 1.2, 0.9), strict=True)
    ]


def _cached(voice: Voice, text: str, slowness: float, folder: str | Path) -> torch.Tensor:
    """Piper's noise has no seed, so a second run must reuse the audio to reuse what follows from it."""
    key = f"{voice.name} {text} {slowness}".encode()
    return load_cached(cached_file(folder, key, lambda: voice.say(text, slowness)))
