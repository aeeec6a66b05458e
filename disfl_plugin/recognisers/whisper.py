"""Whisper, from Hugging Face."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.lexicon.script import UNSPACED_LANGUAGES, is_unspaced
from disfl_plugin.recognisers.huggingface import quietly
from disfl_plugin.recognisers.recogniser import SHORTEST, Recogniser

# Greedy search can say one phrase again and again until the text is full. transformers knows such a text by how well
# it compresses, and samples a new one at rising temperatures. Its guards on confidence stay off: they drop speech.
_LOOP_GUARD = {"compression_ratio_threshold": 2.4, "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)}
_HALF_A_CHARACTER = "\ufffd"
_OWN_CODES = {"jv": "jw", "nb": "no", "fil": "tl"}  # where Whisper departs from the standard


@contextmanager
def _seeded(device: torch.device) -> Iterator[None]:
    """The same audio gives the same text, and the caller's random numbers are not disturbed."""
    if device.type == "cpu":
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            yield
    else:
        with torch.random.fork_rng(range(torch.accelerator.device_count()), device_type=device.type):
            torch.manual_seed(0)
            yield


class HuggingFaceWhisper(Recogniser):
    """Without a ``language``, it detects one for each chunk."""

    def __init__(self, folder: Path, device: str, language: str | None) -> None:
        with quietly():
            self.processor = transformers.WhisperProcessor.from_pretrained(folder, clean_up_tokenization_spaces=False)
            model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self.module = self.model = model.to(device).eval()
        self.languages = {unit: code[2:-2] for code, unit in getattr(model.generation_config, "lang_to_id", {}).items()}
        self.asked = language and _OWN_CODES.get(language, language)
        if self.asked and self.asked not in (self.languages.values() or ["en"]):
            raise DisflError(f"{language}: this Whisper model does not know that language code")

    @torch.inference_mode()
    def words(self, waveform: Tensor) -> list[Word]:
        inputs = self.processor(
            at_least(waveform, SHORTEST).numpy(),
            sampling_rate=SAMPLE_RATE,
            return_tensors="pt",
            return_attention_mask=True,
        ).to(self.model.device)
        has_own_times = bool(getattr(self.model.generation_config, "alignment_heads", None))  # fine-tuning loses them
        with quietly():
            output = self._generate(inputs, has_own_times)
        if has_own_times:
            return self._grouped(output["sequences"][0].tolist(), output["token_timestamps"][0].tolist())
        units = output[0].tolist()
        step_s = len(waveform) / SAMPLE_RATE / max(len(units), 1)
        return self._grouped(units, [(index + 1) * step_s for index in range(len(units))])

    def _generate(self, inputs: Any, with_times: bool) -> Any:
        encoded = self.model.get_encoder()(inputs.input_features)
        self.language = "en"
        prompt = {}
        if self.languages:
            self.language = self.asked or self.languages[int(self.model.detect_language(encoder_outputs=encoded))]
            prompt = {"language": self.language, "task": "transcribe"}
        with _seeded(self.model.device):
            return self.model.generate(
                inputs.input_features,  # a second try needs them, though they are not encoded again
                encoder_outputs=encoded,
                attention_mask=inputs.attention_mask,
                return_token_timestamps=with_times,
                **_LOOP_GUARD,
                **prompt,
            )

    def _grouped(self, units: list[int], ends_s: list[float]) -> list[Word]:
        """Words from units and the time at which each ends. In a script without spaces, each unit is a word."""
        decode = self.processor.tokenizer.decode
        spoken = [index for index, unit in enumerate(units) if unit < self.processor.tokenizer.eos_token_id]
        # One character can take several units.
        pieces: list[Word] = []
        pending: list[int] = []
        for index in spoken:
            pending.append(index)
            text = decode([units[each] for each in pending])
            if not text.endswith(_HALF_A_CHARACTER) or index == spoken[-1]:
                start = ends_s[pending[0] - 1] if pending[0] else 0.0
                pieces.append(Word(text, start, max(start, ends_s[index])))
                pending = []

        words = pieces[:1]
        for previous, piece in pairwise(pieces):
            if self._begins_word(previous.word, piece.word):
                words.append(piece)
            else:
                words[-1] = Word(words[-1].word + piece.word, words[-1].start, max(words[-1].end, piece.end))
        return [Word(part, *word.span) for word in words for part in word.word.split()]

    def _begins_word(self, previous: str, piece: str) -> bool:
        if piece.startswith(" "):
            return True
        is_seam = is_unspaced(previous[-1:]) or is_unspaced(piece[:1])
        return self.language in UNSPACED_LANGUAGES and is_seam and piece[:1].isalnum()
