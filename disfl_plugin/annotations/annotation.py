"""The one type that every command reads and writes."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from disfl_plugin.events import ELO, Event, Word


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """All that is known of one recording, or of one segment or channel of it.

    Attributes:
        audio: The path of the audio file, as it was given.
        id: Its ID in a manifest or a label file. A plain audio file has none, and goes by its `name`.
        channel: From 0, or None if the channels are mixed.
        offset: Where a segment starts in its file, in seconds, or None for a whole file.
        speaker: Who speaks, for the events and words that name nobody.
        duration: In seconds. It is infinite where a label file does not state it.
        events: Their times count from the start of the segment.
        words: The timed words, likewise.
        text: The transcript, or None if there is none.
        tagged: The transcript with pseudo-words.

    Example:
        >>> talk = Annotation(audio="calls/talk.wav", duration=3.0, events=[Event(1.0, 1.5, "FP", "a")])
        >>> talk.name, talk.shifted(10).events[0].span
        ('talk', (11.0, 11.5))
    """

    audio: str = ""
    id: str = ""
    channel: int | None = None
    offset: float | None = None
    speaker: str = ""
    duration: float = math.inf
    events: list[Event] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    text: str | None = None
    tagged: str | None = None

    @property
    def name(self) -> str:
        """Its ID, or else the name of its audio file without the ending."""
        return self.id or Path(self.audio).stem

    def named_as(self, recording: "Annotation") -> Self:
        """A copy that says which recording it is about: a model that hears a waveform cannot know."""
        return replace(
            self,
            audio=recording.audio,
            id=recording.id,
            channel=recording.channel,
            offset=recording.offset,
            speaker=recording.speaker,
        )

    def shifted(self, by_s: float) -> Self:
        """A copy whose events and words come ``by_s`` seconds later."""
        events = [event.shifted(by_s) for event in self.events]
        words = [word.shifted(by_s) for word in self.words]
        return replace(self, events=events, words=words)

    def identity_json(self) -> dict[str, Any]:
        """The fields that open a line of results, and say what it is about."""
        fields = {
            "audio": self.audio or None,
            "id": self.id or None,
            "channel": self.channel,
            "offset": None if self.offset is None else round(self.offset, 6),
            "speaker": self.speaker or None,
        }
        return {name: value for name, value in fields.items() if value is not None}

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        """Its line of results. With ``explain``, each event has its features' ``shares``."""
        fields = self.identity_json()
        if math.isfinite(self.duration):
            fields["duration"] = round(self.duration, 3)
        if self.text is not None:
            fields["text"] = self.text
        if self.tagged is not None:
            fields["tagged"] = self.tagged
        if self.words or self.text is not None:
            fields["words"] = [word.to_json() for word in self.words]
        fields["events"] = [event.to_json(explain) for event in self.events]
        # With these, a filter that reads the line spares as much as one that has the tagger.
        protected = [event.word_span or event.span for event in self.events if event.label == ELO]
        fields["elongated_words"] = [[round(start, 3), round(end, 3)] for start, end in protected]
        return fields
