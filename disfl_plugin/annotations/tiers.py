"""The names under which commands write: a TextGrid's tier, or a JSON file's list."""

from collections.abc import Sequence

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.events import Event, Word

EVENTS = "events"
CUTS = "cuts"
HITS = "hits"
RECOGNISED = "recognised"  # not "words", which is the name of most users' own tier
ALIGNED = "aligned"

WORD_TIERS = (RECOGNISED, ALIGNED, "words")
LABEL_TIERS = ("disfluencies", EVENTS, "words")  # where reference labels are looked for, best first


def spans_of(annotation: Annotation, tier: str) -> Sequence[Event | Word]:
    """What a label file with this tier holds: the words, or the events."""
    return annotation.words if tier in WORD_TIERS else annotation.events


def text_of(span: Event | Word) -> str:
    """What a format shows that has one text for each span."""
    return span.word if isinstance(span, Word) else span.label
