"""What the labels in a user's files mean."""

from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.registry import read_annotations
from disfl_plugin.annotations.formats.rows import SPEECH
from disfl_plugin.annotations.picking import LabelSet, label_files
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, REP, UNSURE, WORD, Event, Word
from disfl_plugin.lexicon.inventory import Inventory, load_inventory
from disfl_plugin.lexicon.text import filler_sounds, normalise

_NAMES = {
    "fp": FP,
    "filler": FP,
    "filled pause": FP,
    "elo": ELO,
    "lengthening": ELO,
    "elongation": ELO,
    UNSURE: UNSURE,
}
_NAMES_OF_WORDS = (WORD, REP.lower(), SPEECH)
_LENGTHENING = "<lengthening"


def label_kind(text: str, inventory: Inventory) -> str:
    """FP, ELO or unsure, by a name for it, a filler's spelling or a pseudo-word. Any other text is a word."""
    if text in (WORD, FP, ELO):  # by far the most common
        return text
    text = text.lower()
    if any(filler_sounds([text], inventory)):
        return FP
    if text.startswith(_LENGTHENING):
        return ELO
    return _NAMES.get(" ".join(normalise(text)), WORD)


def _labelled(event: Event, label: str) -> Event:
    return event if event.label == label else replace(event, label=label)  # a copy costs more than reading the row


def as_reference(annotation: Annotation, inventory: Inventory) -> Annotation:
    """Its events and words as events labelled FP, ELO, word or unsure.

    A word without a label is read in context, so that "5 mm" has no filler. Noise marks are left out.
    """
    events = [_labelled(event, label_kind(event.label, inventory)) for event in annotation.events]
    # A verbatim transcript has each filler twice: as an event, and as a labelled word.
    has_events = {event.label for event in events} if annotation.text is not None else set()
    sounds = filler_sounds([word.word for word in annotation.words], inventory)
    for word, sound in zip(annotation.words, sounds, strict=True):
        if word.label:
            kind = label_kind(word.label, inventory)
        elif sound:
            kind = FP
        elif word.word.startswith(_LENGTHENING):
            kind = ELO
        elif normalise(word.word):
            kind = WORD
        else:
            continue
        if kind == WORD or kind not in has_events:
            events.append(Event(*word.span, kind, speaker=word.speaker, word=word.word, place=word.place))
    return replace(annotation, events=sorted(events, key=lambda event: event.start), words=[])


def read_reference(path: str | Path, language: str = "en") -> LabelSet:
    """Read reference labels.

    Args:
        path: A label file, or a folder of them.
        language: Says which written words are fillers.

    Returns:
        Labels whose events are FP, ELO, word or unsure.
    """
    inventory = load_inventory(language)
    labels = LabelSet()
    for file in label_files(path):
        annotations = read_annotations(file)
        if file.suffix.lower() in (".csv", ".tsv"):
            for annotation in annotations:
                _check_labels(annotation, inventory)
        labels.add([as_reference(annotation, inventory) for annotation in annotations], file)
    return labels


def _check_labels(annotation: Annotation, inventory: Inventory) -> None:
    """A table has a column for words, so a slip in its labels must not pass for one."""
    labelled: list[Event | Word] = [*annotation.events, *(word for word in annotation.words if word.label)]
    for span in labelled:
        if span.label.lower() not in _NAMES_OF_WORDS and label_kind(span.label, inventory) == WORD:
            raise DisflError(
                f"{span.place}: the label {span.label!r} is not FP, ELO, word or unsure; "
                "words go in a column named word"
            )


def read_labels(path: str | Path, language: str = "en") -> dict[str, list[Event]]:
    """The events of `read_reference` by ID, for a corpus whose channels are mixed."""
    reference = read_reference(path, language)
    picked = (reference.pick(Annotation(id=name)) for name in reference.by_name)
    return {labels.id: labels.events for labels in picked if labels}
