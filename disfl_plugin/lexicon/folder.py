"""The files of a lexicon folder: lexicons for each decoder, and language models."""

from collections.abc import Iterator, Sequence

from disfl_plugin.lexicon.inventory import PSEUDO_WORD, Inventory
from disfl_plugin.lexicon.lexicon import Lexicon
from disfl_plugin.lexicon.ngram import UNKNOWN, arpa

MISSING = "lm/missing.txt"
_MODELS = ("pseudo", "fluent")  # with the pseudo-words, and without
ORDERS = range(2, 7)  # what KenLM loads


def model_names(orders: Sequence[int]) -> list[str]:
    """The paths of the n-gram models within the folder."""
    return [f"lm/{model}.{order}.arpa" for model in _MODELS for order in orders]


class LexiconFolder:
    """What `disfl lexicon` writes.

    Args:
        sentences: The words and pseudo-words of each transcript.
        plain: The words' pronunciations or letters, without pseudo-words.
        inventory: The language's pseudo-words.
        orders: Those of the n-gram models.
    """

    def __init__(
        self, sentences: Sequence[Sequence[str]], plain: Lexicon, inventory: Inventory, orders: Sequence[int]
    ) -> None:
        self.sentences = sentences
        self.plain = plain
        self.lexicon = plain.extended(inventory)
        self.orders = list(dict.fromkeys(orders))
        self.missing = {word for sentence in sentences for word in sentence} - set(self.lexicon.words)
        self._small_files = {MISSING: sorted(self.missing)}
        for decoder, files in (
            ("kaldi", self.lexicon.kaldi_files()),
            ("speechbrain", self.lexicon.speechbrain_files()),
            ("torchaudio", self.lexicon.torchaudio_files()),
        ):
            self._small_files |= {f"{decoder}/{name}": lines for name, lines in files.items()}

    @property
    def names(self) -> list[str]:
        """The paths within the folder, known before the models are counted."""
        texts = [f"lm/{model}.txt" for model in _MODELS]
        return [*self._small_files, *texts, *model_names(self.orders)]

    def files(self) -> Iterator[tuple[str, str]]:
        """Each of the `names` with its text, one at a time."""
        for name, lines in self._small_files.items():
            yield name, "".join(f"{line}\n" for line in lines)
        tagged = [[UNKNOWN if word in self.missing else word for word in sentence] for sentence in self.sentences]
        fluent = [[word for word in sentence if not PSEUDO_WORD.fullmatch(word)] for sentence in tagged]
        for model, text, lexicon in zip(_MODELS, (tagged, fluent), (self.lexicon, self.plain), strict=True):
            yield f"lm/{model}.txt", "".join(" ".join(sentence) + "\n" for sentence in text)
            for order in self.orders:
                yield f"lm/{model}.{order}.arpa", arpa(filter(None, text), order, lexicon.words)
