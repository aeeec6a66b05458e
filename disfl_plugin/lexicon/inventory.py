"""The pseudo-words (Rodríguez, Torres and Varona 2001) and each language's spellings for them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import yaml

from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, Event
from disfl_plugin.storage.text import read_text

FILLED_SOUNDS = ("a", "e", "m")
LENGTHENED_SOUNDS = (*FILLED_SOUNDS, "i", "l", "n", "o", "s")
NOISES = ("environment", "aspiration", "lips")
UNKNOWN_SOUND = "trash"
PAUSE = "<pause>"
PSEUDO_WORD = re.compile(r"<(?:filled|lengthening|noise):\w+>|<pause>", re.IGNORECASE)

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,})*", re.IGNORECASE)
_PRESETS = Path(__file__).parent / "languages"


def filled(sound: str) -> str:
    """The pseudo-word of a filled pause; an unknown sound is the paper's ``trash``."""
    return f"<filled:{sound or UNKNOWN_SOUND}>"


def pseudo_word(event: Event) -> str:
    """``<filled:m>`` for an FP and ``<lengthening:e>`` for an ELO."""
    return filled(event.sound) if event.label == FP else f"<lengthening:{event.sound}>"


@dataclass(frozen=True, eq=False)
class Inventory:
    """``fillers`` maps a spelling to its sound. ``meaningful`` holds look-alikes, spelt with hyphens."""

    fillers: Mapping[str, str] = field(default_factory=dict)
    meaningful: frozenset[str] = frozenset()
    words_elsewhere: frozenset[str] = frozenset()
    phones: Mapping[str, str] = field(default_factory=dict)
    noises: Mapping[str, str] = field(default_factory=dict)  # from a keyword in a mark to its noise

    @cached_property
    def filler_parts(self) -> frozenset[str]:
        """Text without any of these words has no filler."""
        return frozenset(part for spelling in self.fillers for part in spelling.split("-"))

    @property
    def units(self) -> dict[str, str]:
        """Each pseudo-word's acoustic unit: in every preset, the paper's 16 spellings and 13 units."""
        sounds = dict.fromkeys([*FILLED_SOUNDS, UNKNOWN_SOUND, *self.fillers.values()])
        own = [
            *(f"<noise:{noise}>" for noise in dict.fromkeys([*NOISES, *self.noises.values()])),
            PAUSE,
            *map(filled, sounds),
        ]
        lengthenings = {f"<lengthening:{sound}>": sound for sound in (*LENGTHENED_SOUNDS, *self.phones)}
        return {word: word for word in own} | {
            word: filled(sound) if sound in sounds else word for word, sound in lengthenings.items()
        }

    def matching_unit(self, unit: str, by_phones: bool = False) -> str | None:
        """The letter or phone that a new unit starts from. Noises, pauses and ``trash`` have none."""
        kind, _, sound = unit.strip("<>").partition(":")
        if kind not in ("filled", "lengthening") or sound == UNKNOWN_SOUND:
            return None
        return self.phones.get(sound, sound) if by_phones else sound

    def in_any_language(self) -> "Inventory":
        """Only the spellings that are safe to delete when the language is not known."""
        return replace(
            self, fillers={word: sound for word, sound in self.fillers.items() if word not in self.words_elsewhere}
        )


def language_code(language: str | Path | None) -> str | None:
    """The shortest code of a language, without its region or script. A language file has none.

    >>> language_code("en-US"), language_code("pt_BR"), language_code("spa"), language_code("dutch.yaml")
    ('en', 'pt', 'es', None)
    """
    tag = _LANGUAGE_TAG.fullmatch(str(language or ""))
    if not tag:
        return None
    code = tag[1].lower()
    if len(code) == 2:
        return code
    from langcodes import standardize_tag

    return standardize_tag(code).partition("-")[0]


def load_inventory(language: str | Path = "en") -> Inventory:
    """A preset by its code, or a YAML file. Any other code has no filler spellings, so no word is deleted."""
    if code := language_code(language):
        return _preset(code)
    if Path(language).suffix.lower() not in (".yaml", ".yml"):
        raise DisflError(f"{language}: not a language code such as en or de, nor a YAML file")
    return _read(Path(language))


@cache
def _preset(code: str) -> Inventory:
    path = _PRESETS / f"{code}.yaml"
    return _read(path) if path.is_file() else Inventory()


def _read(path: Path) -> Inventory:
    try:
        # BaseLoader keeps every value text: "no" and "on" are spellings here, not truth values.
        data = {key.lower(): value for key, value in yaml.load(read_text(path), yaml.BaseLoader).items()}
        if unknown := data.keys() - {"fillers", "meaningful", "words_elsewhere", "phones", "noises"}:
            raise DisflError(f"{path}: unknown key {min(unknown)}")
        inventory = Inventory(
            _inverted(data["fillers"]),
            frozenset(_listed(data.get("meaningful", []))),
            frozenset(_listed(data.get("words_elsewhere", []))),
            dict(data.get("phones", {})),
            _inverted(data.get("noises", {})),
        )
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise DisflError(f"{path}: not a language file, which begins like 'fillers: {{a: [uh], m: [um]}}'") from error
    if bad := [word for word in inventory.units if not PSEUDO_WORD.fullmatch(word)]:
        raise DisflError(f"{path}: {bad[0]} is no pseudo-word; name sounds with letters only")
    return inventory


def _listed(spellings: str | list[str]) -> list[str]:
    return [word.lower() for word in (spellings.replace(",", " ").split() if isinstance(spellings, str) else spellings)]


def _inverted(groups: Mapping[str, list[str]]) -> dict[str, str]:
    return {spelling: name.lower() for name, spellings in groups.items() for spelling in _listed(spellings)}
