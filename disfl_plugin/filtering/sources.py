"""Finding and reading the transcript that a user brings for a recording."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.registry import FORMATS, read_annotations
from disfl_plugin.annotations.formats.subtitles import SUBTITLE_SUFFIXES
from disfl_plugin.annotations.picking import LabelSet
from disfl_plugin.annotations.tiers import ALIGNED, RECOGNISED
from disfl_plugin.corpus.folders import Neighbours
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.errors import AudioError, DisflError
from disfl_plugin.events import Word
from disfl_plugin.lexicon.script import Token, read_script
from disfl_plugin.storage.text import read_text

SUFFIXES = (".lab", ".txt", ".srt", ".vtt", ".ctm", ".json", ".textgrid")  # of a file beside a recording, best first
_TIERS = ("words", ALIGNED, RECOGNISED)  # the user's own come first
_AUDACITY_LABEL = re.compile(r"\d+[.,]\d+\t\d+[.,]\d+\t")
_OUT_OF_ORDER = (".textgrid", ".ctm")  # one speaker's words may all come before the other's

# Not "3:30" at the start of a sentence, which is spoken.
_TIMESTAMP = re.compile(
    r"^[ \t]*(?:\[\d+(?::\d\d){1,2}(?:[.,]\d+)?\]|\d+:\d\d:\d\d(?:[.,]\d+)?(?!\S)|\d+:\d\d[ \t]*$)", re.MULTILINE
)
_NAME_AND_TIME = re.compile(r"^(\S.{0,40}?)(?: {2,}|\t)\d+(?::\d\d){1,2}[ \t]*\n", re.MULTILINE)  # Otter's and Teams'
# What captions show and nobody says: a change of speaker, and music.
_CAPTION_SIGN = re.compile(r"(?:^|(?<=[.?!] ))[-\u2013](?![\d-])|>>+|[\u266a\u266b]")
_NAME_IN_CUE = re.compile(r"(?<=[.?!]) (?=[A-Z]{2,}: )")
_CTM_NOTATION = re.compile(r"(?<=\w)\(\d\)$|^!SIL$")  # Sphinx's number of a pronunciation, and Kaldi's silence


def read_transcript(path: str | Path, recording: Annotation) -> list[Token]:
    """The tokens of one recording's transcript: plain text, subtitles, CTM, a TextGrid or Whisper's JSON."""
    return TranscriptFinder(path).tokens_in(Path(path), recording)


class TranscriptFinder:
    """Gives each item its transcript.

    Args:
        given: A transcript, a file with those of several recordings, or a folder of files named as the recordings
            are. By default a transcript is in the item's manifest, or beside its audio under the same name.
        recordings: How many items there are. A file without IDs can stand for only one.
    """

    def __init__(self, given: str | Path | None = None, recordings: int = 1) -> None:
        self.given = Path(given) if given else None
        self.recordings = recordings
        self._neighbours = Neighbours()
        self._labels: dict[Path, LabelSet] = {}  # the last file alone, which may hold a whole corpus
        if self.given and not self.given.exists():
            raise DisflError(f"{given}: no such file or folder")

    def file_of(self, item: Item) -> Path | None:
        """The file that has the item's transcript, unless that is its manifest or there is none."""
        if self.given and not self.given.is_dir():
            return self.given
        if not self.given and item.transcript is not None:
            return None
        return next(filter(_may_be_transcript, self._files_named_as(item)), None)

    def _files_named_as(self, item: Item) -> list[Path]:
        audio = Path(item.clip.path)
        folder = self.given or audio.parent
        if not folder.is_dir():
            return []
        # Whisper names its files after the audio, with or without the ending.
        names = dict.fromkeys([f"{Path(item.id).name}{audio.suffix}", audio.name, f"{audio.name}{audio.suffix}"])
        return [file for name in names for file in self._neighbours.of(folder / name, SUFFIXES)]

    def has_transcript(self, item: Item) -> bool:
        return item.transcript is not None or self.file_of(item) is not None

    def tokens(self, item: Item) -> list[Token]:
        """Raises `AudioError` for an item without a readable transcript, so that a run can go on to the next."""
        if file := self.file_of(item):
            try:
                return self.tokens_in(file, blank_annotation(item))
            except DisflError as error:
                raise AudioError(str(error)) from error
        if item.transcript is None or self.given:
            where = f"in {self.given}" if self.given else "beside it"
            causes = "".join(f" ({cause})" for cause in map(_why_unreadable, self._files_named_as(item)) if cause)
            raise AudioError(
                f"{item.audio}: no transcript of the same name {where}{causes}; give one with --transcript"
            )
        return read_script(item.transcript)

    def tokens_in(self, file: Path, recording: Annotation) -> list[Token]:
        is_shared = file == self.given and self.recordings > 1
        if _is_plain_text(file):
            if is_shared or (recording.offset is not None and file != self.given and file.stem != recording.id):
                raise DisflError(f"{file}: plain text does not say which part is {recording.name}'s; use a manifest")
            return _not_empty(read_script(_without_timestamps(read_text(file))), file)
        if file not in self._labels or not is_shared:
            self._labels = {file: LabelSet.read(file, _TIERS, "" if is_shared else recording.name)}
        labels = self._labels[file].pick(recording)
        if labels is None:
            raise DisflError(f"{file}: nothing in it has the ID {recording.name}")
        return _not_empty(_tokens_of(labels, file.suffix.lower()), file)


def _may_be_transcript(file: Path) -> bool:
    """Tags and cut lists lie beside recordings too. A damaged file is taken, so that its damage is reported."""
    try:
        if _is_plain_text(file):
            return True
        parts = read_annotations(file, _TIERS)
        is_textgrid = file.suffix.lower() == ".textgrid"
        return any(part.words or part.text or (is_textgrid and _utterances_in(part)) for part in parts)
    except DisflError:
        return file.suffix.lower() not in (".json", ".textgrid")  # which may hold anything


def _why_unreadable(file: Path) -> str:
    try:
        read_annotations(file, _TIERS)
    except DisflError as error:
        return str(error)
    return ""


def _utterances_in(labels: Annotation) -> list[Word]:
    """Labels on a tier of any name are a transcript if most of them have several words."""
    spans = [Word(event.label, *event.span, speaker=event.speaker) for event in labels.events]
    return spans if 2 * sum(" " in span.word for span in spans) > len(spans) else []


def _without_timestamps(text: str) -> str:
    return _TIMESTAMP.sub("", _NAME_AND_TIME.sub(r"\1: ", text))


def _is_plain_text(file: Path) -> bool:
    if file.suffix.lower() == ".txt":
        return not _AUDACITY_LABEL.match(read_text(file))
    return file.suffix.lower() not in FORMATS


def _tokens_of(labels: Annotation, suffix: str) -> list[Token]:
    """The file's own times are not used: subtitles are timed for reading, and Whisper's words swallow pauses."""
    spans = labels.words or _utterances_in(labels)
    if not spans or _text_is_better(labels):
        return read_script(labels.text or "")
    if suffix in _OUT_OF_ORDER:
        spans = sorted(spans, key=lambda span: span.start)
    tokens = []
    for speaker, own in groupby(spans, key=lambda span: span.speaker):
        texts = [_without_notation(span.word, suffix) for span in own]
        # A cue is a line, which may begin with a speaker's mark. A single word is not.
        tokens += read_script("".join(("\n" if " " in text.strip() else " ") + text for text in texts), speaker)
    return tokens


def _text_is_better(labels: Annotation) -> bool:
    """Whisper's timed words split "$2,000" and "well-known", and those of its API have no punctuation."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text))

    if not labels.text or any(word.speaker for word in labels.words):
        return False
    return letters(labels.text) == letters("".join(word.word for word in labels.words))


def _without_notation(text: str, suffix: str) -> str:
    if suffix in SUBTITLE_SUFFIXES:
        return _NAME_IN_CUE.sub("\n", _CAPTION_SIGN.sub("", text))
    return _CTM_NOTATION.sub("", text) if suffix == ".ctm" else text


def _not_empty(tokens: Sequence[Token], file: Path) -> list[Token]:
    if not tokens:
        raise DisflError(f"{file}: there are no words in it")
    return list(tokens)
