"""Hugging Face CTC recognisers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from torch import Tensor

from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.recogniser import CTCRecogniser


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
    """``adapter`` is the language, by the model's own name for it, of a model with one for each, such as MMS."""

    def __init__(
        self, folder: Path, device: str, dtype: torch.dtype = torch.float32, adapter: str | None = None
    ) -> None:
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
        if adapter:
            self.tokenizer.set_target_lang(adapter)
            model.load_adapter(adapter)
        self.module = self.model = model.to(device).eval()
        self.vocabulary = Vocabulary.of(self.tokenizer, self.tokenizer.pad_token_id)

    @torch.inference_mode()
    def log_probs(self, waveform: Tensor) -> Tensor:
        # One item at a time: padding changes these models' text, with or without an attention mask.
        inputs = self.extractor(waveform.numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
        logits: Tensor = self.model(**inputs.to(self.model.device, self.model.dtype)).logits[0]
        return logits.float().log_softmax(-1).cpu()
