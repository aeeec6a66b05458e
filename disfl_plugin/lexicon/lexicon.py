"""A lexicon with pseudo-words, and its files for each decoder."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from disfl_plugin.errors import DisflError
from disfl_plugin.lexicon.inventory import PAUSE, PSEUDO_WORD, Inventory
from disfl_plugin.storage.text import read_text

BLANK, BOUNDARY = "<blank>", "|"
Entry = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Lexicon:
    """Words and their units. A word may have several entries."""

    entries: tuple[Entry, ...]

    @classmethod
    def of_letters(cls, words: Iterable[str]) -> "Lexicon":
        return cls(tuple((word, tuple(word)) for word in sorted(set(words)) if not PSEUDO_WORD.fullmatch(word)))

    @classmethod
    def read(cls, path: str | Path) -> "Lexicon":
        """One word and its units a line, as in CMUdict, Kaldi (with or without probabilities) and torchaudio."""
        entries = []
        for number, line in enumerate(read_text(path).splitlines(), 1):
            line = re.sub(r'[,;"]', " ", line) if Path(path).suffix.lower() == ".csv" else line
            word, *units = line.split(" #")[0].split() or [""]
            if word and not word.startswith((";;;", "#")) and not PSEUDO_WORD.fullmatch(word):
                units = [unit for unit in units if unit != BOUNDARY and not re.fullmatch(r"\d*\.\d+", unit)]
                if not units:
                    raise DisflError(f"{path}, line {number}: {word} has no pronunciation")
                entries.append((re.sub(r"(?<=.)\(\d+\)$", "", word).lower(), tuple(units)))
        if not entries:
            raise DisflError(f"{path}: the lexicon is empty")
        return cls(tuple(dict.fromkeys(entries)))

    def extended(self, inventory: Inventory) -> "Lexicon":
        return Lexicon((*self.entries, *((word, (unit,)) for word, unit in inventory.units.items())))

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for word, _ in self.entries))

    @property
    def units(self) -> list[str]:
        """Letters or phones, then the pseudo-words' units, so that adding those renumbers nothing."""
        units = {unit for _, spelling in self.entries for unit in spelling}
        return sorted(units, key=lambda unit: (bool(PSEUDO_WORD.fullmatch(unit)), unit))

    def lines(self, *ending: str) -> list[str]:
        return [f"{word}\t{' '.join([*units, *ending])}" for word, units in self.entries]

    def torchaudio_files(self) -> dict[str, list[str]]:
        """The lines of each file, by its name."""
        return {"lexicon.txt": self.lines(BOUNDARY), "tokens.txt": [BLANK, BOUNDARY, *self.units]}

    def kaldi_files(self) -> dict[str, list[str]]:
        """A dictionary folder for ``prepare_lang.sh``, and the symbol tables that k2 reads."""
        silent = [unit for unit in self.units if unit == PAUSE or unit.startswith("<noise:")]
        spoken = [unit for unit in self.units if unit not in (*silent, "SIL", "SPN")]
        unknown = [] if "<unk>" in self.words else ["<unk>"]
        words = ["<eps>", *unknown, *self.words, "#0", "<s>", "</s>"]
        return {
            "lexicon.txt": [*(f"{word} SPN" for word in unknown), *(line.replace("\t", " ") for line in self.lines())],
            "silence_phones.txt": ["SIL", "SPN", *silent],
            "optional_silence.txt": ["SIL"],
            "nonsilence_phones.txt": spoken,
            "extra_questions.txt": [],
            "tokens.txt": [f"{unit} {index}" for index, unit in enumerate(["<eps>", "SIL", "SPN", *spoken, *silent])],
            "words.txt": [f"{word} {index}" for index, word in enumerate(words)],
        }

    def speechbrain_files(self) -> dict[str, list[str]]:
        from speechbrain.dataio.encoder import CTCTextEncoder

        encoder = CTCTextEncoder()
        encoder.add_blank(BLANK)
        encoder.update_from_iterable([" ", *self.units], sequence_input=False)
        with tempfile.TemporaryDirectory() as folder:  # the encoder saves only to a file
            saved = Path(folder) / "label_encoder.txt"
            encoder.save(saved)
            labels = saved.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        symbols = ",".join(word for word in self.words if PSEUDO_WORD.fullmatch(word))
        return {"label_encoder.txt": labels, "lexicon.txt": self.lines(), "user_defined_symbols.txt": [symbols]}


def to_units(tokens: Iterable[str], inventory: Inventory, boundary: str = " ") -> list[str]:
    """Letters for a CTC target. A pseudo-word is one unit, with a boundary on each side as a word has.

    >>> to_units(["to", "<lengthening:e>", "<pause>"], Inventory())
    ['t', 'o', ' ', '<filled:e>', ' ', '<pause>']
    """
    unit_of = inventory.units
    return [unit for token in tokens for unit in (boundary, *([unit_of[token]] if token in unit_of else token))][1:]
