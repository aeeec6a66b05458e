"""Hugging Face recognisers: CTC models and Whisper."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from torch import Tensor

from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, Word
from disfl_plugin.functional.framing import at_least
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.recogniser import CTCRecogniser, Recogniser


@contextmanager
def quietly() -> Iterator[None]:
    """transformers reports on unused training weights and on generation settings that are the model's own."""
    log = transformers.utils.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()


class HuggingFaceCTC(CTCRecogniser):
    def __init__(self, folder: Path, device: str, dtype: torch.dtype = torch.float32) -> None:
        with quietly():
            options = {"trust_remote_code": False}
            model, report = transformers.AutoModelForCTC.from_pretrained(
                folder, dtype=dtype, output_loading_info=True, **options
            )
            self.extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, **options)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
        if any("head" in name for name in report["missing_keys"]):
            raise ValueError("it has no trained CTC head")
        for name, tensor in model.state_dict().items():
            if (
                name in report["missing_keys"]
            ):  # unused in decoding, but random, so a cache would not know the model again
                tensor.zero_()
        self.module = self.model = model.to(device).eval()
        self.vocabulary = Vocabulary.of(self.tokenizer, self.tokenizer.pad_token_id)

    @torch.inference_mode()
    def log_probs(self, waveform: Tensor) -> Tensor:
        # One item at a time: padding changes these models' text, with or without an attention mask.
        inputs = self.extractor(waveform.numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
        logits: Tensor = self.model(**inputs.to(self.model.device, self.model.dtype)).logits[0]
        return logits.float().log_softmax(-1).cpu()


class HuggingFaceWhisper(Recogniser):
    """Without a ``language``, it detects one for each chunk."""

    def __init__(self, folder: Path, device: str, language: str | None) -> None:
        with quietly():
            self.processor = transformers.WhisperProcessor.from_pretrained(folder, clean_up_tokenization_spaces=False)
            model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self.module = self.model = model.to(device).eval()
        self.languages = {unit: code[2:-2] for code, unit in getattr(model.generation_config, "lang_to_id", {}).items()}
        if language and language not in (self.languages.values() or ["en"]):
            raise DisflError(f"{language}: this Whisper model does not know that language code")
        self.asked = language

    @torch.inference_mode()
    def words(self, waveform: Tensor) -> list[Word]:
        inputs = self.processor(
            at_least(waveform, SAMPLE_RATE // 5).numpy(),
            sampling_rate=SAMPLE_RATE,
            return_tensors="pt",
            return_attention_mask=True,
        ).to(self.model.device)
        with quietly():
            encoded = self.model.get_encoder()(inputs.input_features)
            self.language, prompt = "en", {}
            if self.languages:
                self.language = self.asked or self.languages[int(self.model.detect_language(encoder_outputs=encoded))]
                prompt = {"language": self.language, "task": "transcribe"}
            output = self.model.generate(
                encoder_outputs=encoded,
                attention_mask=inputs.attention_mask,
                return_token_timestamps=True,
                **prompt,
            )
        return self._grouped(output["sequences"][0].tolist(), output["token_timestamps"][0].tolist())

    def _grouped(self, units: list[int], ends_s: list[float]) -> list[Word]:
        tokenizer = self.processor.tokenizer
        groups: list[list[int]] = []
        for index, unit in enumerate(units):
            if unit < tokenizer.eos_token_id:
                if not groups or tokenizer.decode([unit]).startswith(" "):
                    groups.append([])
                groups[-1].append(index)
        words = []
        for group in groups:
            start = ends_s[group[0] - 1] if group[0] else 0.0
            text = tokenizer.decode([units[index] for index in group])
            words += [Word(part, start, max(start, ends_s[group[-1]])) for part in text.split()]
        return words
