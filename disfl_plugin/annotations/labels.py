"""What the labels in a user's files mean."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.intervals import SUFFIXES, is_spoken, read_rows
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, WORD, Event
from disfl_plugin.lexicon.inventory import Inventory, load_inventory
from disfl_plugin.lexicon.text import filler_sounds, normalise
from disfl_plugin.storage.tables import Row

LABEL_TIERS = ("disfluencies", "events", "words")
_NAMES = {"fp": FP, "filler": FP, "filled pause": FP, "elo": ELO, "lengthening": ELO, "elongation": ELO}
_LENGTHENING = "<lengthening"


def label_kind(text: str, inventory: Inventory) -> str:
    """FP or ELO, by a name for it, a filler's spelling or a pseudo-word. Any other text is a word."""
    text = text.lower()
    if any(filler_sounds([text], inventory)):
        return FP
    return ELO if text.startswith(_LENGTHENING) else _NAMES.get(" ".join(normalise(text)), WORD)


def with_kinds(rows: Sequence[Row], inventory: Inventory) -> list[Row]:
    """One recording's rows, labelled FP, ELO or word. Spoken words are read in context, and noise marks left out."""
    fillers, known = filler_sounds([row.get("word", "") for row in rows], inventory), []
    for row, sound in zip(rows, fillers, strict=True):
        if not is_spoken(row):
            kind = label_kind(row["label"], inventory)
        elif sound or row["word"].startswith(_LENGTHENING):
            kind = FP if sound else ELO
        elif normalise(row["word"]):
            kind = WORD
        else:
            continue
        known.append(Row(row | {"label": kind}, row.place))
    return known


def read_labels(path: str | Path, language: str = "en") -> dict[str, list[Event]]:
    """Each recording's labels, from a label file or a folder of them. Without IDs, a file's name is the ID."""
    files, inventory = [Path(path)], load_inventory(language)
    if Path(path).is_dir():
        files = [file for file in sorted(Path(path).rglob("[!.]*")) if file.suffix.lower() in SUFFIXES]
    rows: dict[str, list[Row]] = defaultdict(list)
    sources: dict[str, Path] = {}
    for file in files:
        for row in read_rows(file, LABEL_TIERS):
            name = row.text("id") if "id" in row else file.stem
            if sources.setdefault(name, file) != file:
                raise DisflError(f"{file}: {sources[name]} has labels of {name} too; keep one of them")
            # A slip in a table's label must not pass for a word.
            named = is_spoken(row) or row.text("label").lower() == WORD or file.suffix.lower() not in (".csv", ".tsv")
            if not named and label_kind(row["label"], inventory) == WORD:
                raise row.error(f"the label {row['label']!r} is not FP, ELO or word; words go in a column named word")
            rows[name].append(row)
    return {
        name: [Event(*row.span(), row["label"], row.get("sound", "")) for row in with_kinds(own, inventory)]
        for name, own in rows.items()
    }
