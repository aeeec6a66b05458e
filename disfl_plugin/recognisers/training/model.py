"""A pretrained CTC model with pseudo-word units, divided into a frozen part and a part that trains."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.framing import at_least
from disfl_plugin.lexicon.inventory import Inventory
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.huggingface import HuggingFaceCTC, quietly
from disfl_plugin.recognisers.lexicon_decoder import unit_names
from disfl_plugin.recognisers.recogniser import SHORTEST
from disfl_plugin.storage.output import atomic_folder


class _Reached(Exception):
    """Ends a forward pass at the first layer that trains."""


class SplitCTC:
    """``top_layers`` transformer layers train with the output layer; with None, the whole model does."""

    def __init__(self, stock: HuggingFaceCTC, top_layers: int | None) -> None:
        self.stock, self.top_layers, self.layers = stock, top_layers, stock.model.base_model.encoder.layers
        if top_layers is not None and not 0 <= top_layers <= len(self.layers):
            raise DisflError(f"top_layers must be from 0 to {len(self.layers)}, or null for the whole model")
        self.first = len(self.layers) - (top_layers or 0)

    @torch.no_grad()
    def frozen(self, waveform: Tensor) -> Tensor:
        """The input of the part that trains. It never changes, so it can be cached."""
        inputs = self.stock.extractor(
            at_least(waveform, SHORTEST).numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt"
        )
        if self.top_layers is None:
            return torch.as_tensor(inputs.input_values[0])
        caught = []

        def catch(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
            caught.append(arguments[0][0])
            raise _Reached

        model = self.stock.model
        with (
            (self.layers[self.first] if self.top_layers else model.lm_head).register_forward_pre_hook(catch),
            suppress(_Reached),
        ):
            model(**inputs.to(model.device))
        return caught[0]

    def trainable(self, inventory: Inventory | None) -> "TrainableCTC":
        """A fresh copy of the stock model's top, with the units of ``inventory`` added."""
        model, tokenizer = self.stock.model, copy.deepcopy(self.stock.tokenizer)
        body: list[nn.Module] = [model.base_model] if self.top_layers is None else list(self.layers[self.first :])
        if self.top_layers and getattr(model.config, "do_stable_layer_norm", False):
            body.append(model.base_model.encoder.layer_norm)
        added = None
        if inventory:
            units = list(dict.fromkeys(inventory.units.values()))
            if tokenizer.add_tokens(units) != len(units) or len(tokenizer) != model.lm_head.out_features + len(units):
                raise DisflError("the model has pseudo-word units already, or its tokenizer and output layer differ")
            added = self._new_rows([inventory.matching_unit(unit) for unit in units])
        body_copy, head = copy.deepcopy((nn.ModuleList(body), model.lm_head))
        return TrainableCTC(body_copy, head, added, tokenizer, self.top_layers is None)

    @torch.no_grad()
    def _new_rows(self, starts: Sequence[str | None]) -> nn.Linear:
        """Each a little less likely than its letter, so that the text starts out unchanged; or else random."""
        head, letters = self.stock.model.lm_head, unit_names(self.stock.vocabulary)
        rows = nn.Linear(head.in_features, len(starts), device=head.weight.device)
        rows.weight.normal_(0, 0.002)
        rows.bias.fill_(-1)
        for index, letter in enumerate(starts):
            if letter in letters:
                rows.weight[index] = head.weight[letters.index(letter)]
                rows.bias[index] += head.bias[letters.index(letter)]
        return rows

    def export(self, trained: "TrainableCTC", folder: Path) -> None:
        """A Hugging Face model folder, which `disfl transcribe --asr` loads."""
        model = copy.deepcopy(self.stock.model)
        encoder = model.base_model.encoder
        homes = [model.base_model] if trained.whole else [*encoder.layers[self.first :], encoder.layer_norm]
        for home, part in zip(homes, trained.body, strict=False):
            home.load_state_dict(part.state_dict())
        model.lm_head.weight, model.lm_head.bias = map(nn.Parameter, trained.output_layer())
        model.config.vocab_size = len(model.lm_head.bias)
        with atomic_folder(folder) as temporary, quietly():
            for piece in (model, trained.tokenizer, self.stock.extractor):
                piece.save_pretrained(temporary)


class TrainableCTC(nn.Module):
    """The ``added`` units are a layer of their own, since they have far more to learn than the ``head``."""

    def __init__(
        self, body: nn.ModuleList, head: nn.Linear, added: nn.Linear | None, tokenizer: Any, whole: bool
    ) -> None:
        super().__init__()
        self.body, self.head, self.added, self.tokenizer, self.whole = body, head, added, tokenizer, whole
        self.vocabulary = Vocabulary.of(tokenizer, tokenizer.pad_token_id)
        self.requires_grad_(True)

    def output_layer(self) -> tuple[Tensor, Tensor]:
        layers = list(filter(None, [self.head, self.added]))
        return torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])

    def forward(self, items: Sequence[Tensor]) -> list[Tensor]:
        """Log-probabilities ``(frames, units)``. Items go one by one, since padding changes these models' output."""
        # The body runs without dropout, which costs a CPU more than the layers do, and without masking,
        # whose embedding the published checkpoints lack.
        self.body.eval()
        results = []
        for item in items:
            hidden = item[None].to(self.head.weight)
            for layer in self.body:
                hidden = layer(hidden)
                hidden = hidden if isinstance(hidden, Tensor) else hidden[0]
            results.append(nn.functional.linear(hidden[0], *self.output_layer()).float().log_softmax(-1))
        return results
