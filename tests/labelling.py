"""Label files for tests, from bare intervals."""

from disfl_plugin import Annotation, Event, Word, read_annotations, write_annotations
from disfl_plugin.annotations.tiers import LABEL_TIERS, text_of
from disfl_plugin.events import Interval


def write_intervals(path, tier, intervals, duration, name="a"):
    events = [Event(*interval) for interval in intervals]
    words = [Word(text, start, end) for start, end, text in intervals]
    write_annotations(path, [Annotation(audio=f"{name}.wav", duration=duration, events=events, words=words)], tier)


def read_intervals(path, tiers=LABEL_TIERS):
    (annotation,) = read_annotations(path, tiers)
    return [Interval(*span.span, text_of(span)) for span in [*annotation.events, *annotation.words]]
