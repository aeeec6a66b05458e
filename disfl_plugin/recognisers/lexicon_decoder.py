"""Beam search over a lexicon and an n-gram model, with torchaudio's decoder."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from disfl_plugin.errors import import_extra
from disfl_plugin.lexicon.lexicon import BLANK, BOUNDARY, Lexicon
from disfl_plugin.lexicon.ngram import arpa
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.storage.output import write_text


def unit_names(vocabulary: Vocabulary) -> list[str]:
    """A letter model's units as a lexicon spells them."""
    special = {vocabulary.blank: BLANK, vocabulary.boundary: BOUNDARY}
    return [
        special.get(unit) or text.strip().lower() or f"<unused{unit}>" for unit, text in enumerate(vocabulary.tokens)
    ]


class LexiconDecoder:
    """The language model is trained on ``sentences``. Words that the units cannot spell are left out."""

    def __init__(
        self, vocabulary: Vocabulary, lexicon: Lexicon, sentences: Sequence[Sequence[str]], order: int, **search: float
    ) -> None:
        import_extra("flashlight.lib.text", "decoder")
        from torchaudio.models.decoder import ctc_decoder

        units = unit_names(vocabulary)
        lexicon = Lexicon(tuple(entry for entry in lexicon.entries if set(entry[1]) <= set(units)))
        with tempfile.TemporaryDirectory() as folder:
            for name, lines in lexicon.torchaudio_files().items():
                write_text(Path(folder, name), "".join(f"{line}\n" for line in lines))
            write_text(Path(folder, "lm.arpa"), arpa(sentences, order, lexicon.words))
            self.decoder = ctc_decoder(f"{folder}/lexicon.txt", units, f"{folder}/lm.arpa", blank_token=BLANK, **search)

    def __call__(self, log_probs: Tensor) -> list[str]:
        return list(self.decoder(log_probs[None].float().contiguous())[0][0].words)
