"""From a word as it is written to the units that a CTC model would say for it."""

import re
import unicodedata

from num2words import num2words

from disfl_plugin.lexicon.inventory import language_code
from disfl_plugin.lexicon.text import spoken_words
from disfl_plugin.recognisers.ctc import Vocabulary

_HESITANT_LETTERS = frozenset("aeiuhm")  # what a CTC model writes for a filled pause, if anything
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?(st\b|nd\b|rd\b|th\b)?")
_YEARS = range(1100, 2100)
_MOST_DIGITS = 9  # a longer number is a code, which people read digit by digit
_ENGLISH_SIGNS = str.maketrans({"%": " percent ", "&": " and ", "+": " plus ", "@": " at ", "°": " degrees "})
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds"}
_PRICE = re.compile(r"([$€£])(\d[\d,]*)(?:\.(\d\d))?")
_ENGLISH_ABBREVIATIONS = {"ok": "okay", "dr": "doctor", "mr": "mister", "mrs": "missus", "mg": "milligrams"}


def as_spoken(token: str, language: str | None = None) -> list[str]:
    """The lower-case words that are said for a written token.

    >>> as_spoken("$25.") + as_spoken("X-ray,") + as_spoken("1984") + as_spoken("3rd")
    ['twenty', 'five', 'dollars', 'x', 'ray', 'nineteen', 'eighty', 'four', 'third']
    """
    code = language_code(language) or "en"
    if code == "en":
        token = _PRICE.sub(lambda price: f"{price[2]} {_CURRENCIES[price[1]]} {price[3] or ''}", token)
        token = token.translate(_ENGLISH_SIGNS)
    words = spoken_words(_NUMBER.sub(lambda number: f" {_number_in_words(number, code)} ", token))
    return [_ENGLISH_ABBREVIATIONS.get(word, word) for word in words] if code == "en" else words


def _number_in_words(number: re.Match[str], language: str) -> str:
    whole, fraction, ordinal = number.groups()
    digits = whole.replace(",", "")
    try:
        if len(digits) > _MOST_DIGITS or (digits.startswith("0") and not fraction):
            return " ".join(num2words(int(digit), lang=language) for digit in digits)
        if fraction:
            return str(num2words(float(digits + fraction), lang=language))
        is_year = language == "en" and whole == digits and int(digits) in _YEARS
        kind = "ordinal" if ordinal else "year" if is_year else "cardinal"
        return str(num2words(int(digits), lang=language, to=kind))
    except NotImplementedError:  # a language without number words, where the digits stand for any sound
        return number[0]


class Speller:
    """Spells words in a model's letters or word pieces, in whichever case the model has them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._units: dict[str, int] = {}
        for unit, text in enumerate(vocabulary.tokens):
            if text.strip() and unit != vocabulary.blank and (text.islower() or text.lower() not in self._units):
                self._units[text.lower()] = unit
        self._longest = max(map(len, self._units), default=1)

    def spell(self, word: str) -> list[int | None]:
        """The units of a lower-case word, longest first. None stands for a letter that the model lacks."""
        rest = " " + "".join(map(self._known_form, word))  # a word piece that begins a word has a space before it
        units: list[int | None] = []
        while rest:
            starts = (rest[:length] for length in range(min(len(rest), self._longest), 0, -1))
            piece = next((start for start in starts if start in self._units), rest[0])
            if piece in self._units or piece.isalnum():
                units.append(self._units.get(piece))
            rest = rest[len(piece) :]
        return units

    def _known_form(self, letter: str) -> str:
        """An English model hears "é" as "e"."""
        plain = unicodedata.normalize("NFD", letter)[0]
        return plain if letter not in self._units and plain in self._units else letter

    def pseudo_word(self, token: str) -> int | None:
        """The unit of a pseudo-word, in a model that was trained with them."""
        return self._units.get(f" {token.lower()} ")

    def hesitant_units(self) -> list[int]:
        """The units that the model may say during a filled pause."""
        return [
            unit
            for text, unit in self._units.items()
            if set(text.strip()) <= _HESITANT_LETTERS or text.startswith(" <filled:")
        ]
