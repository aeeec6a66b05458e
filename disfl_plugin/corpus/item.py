"""One recording, or one segment of it, that a command works on."""

from dataclasses import dataclass
from pathlib import Path

from disfl_plugin.audio.clip import Clip
from disfl_plugin.storage.tables import Row

# The first of these that a row has is used.
TRANSCRIPT_COLUMNS = (
    *("wrd", "words", "text", "transcript"),
    *("transcription", "sentence", "txt", "raw_text", "normalized_text"),
)
SPEAKER_COLUMNS = ("spk_id", "speaker", "speaker_id", "client_id")
_NO_SPEAKER = ("", "N/A")  # GigaSpeech has the latter in every row


@dataclass(frozen=True)
class Item:
    """One recording or segment.

    Args:
        id: Its name in results and label files.
        audio: Its path as the user or the manifest gave it.
        clip: The file, times and channel to read.
        row: Its manifest entry, which is empty for a file that was named directly.
    """

    id: str
    audio: str
    clip: Clip
    row: Row

    @property
    def has_speaker(self) -> bool:
        return self._named_speaker() is not None

    @property
    def speaker(self) -> str:
        """Without a name for the speaker, each item counts as one."""
        return self._named_speaker() or self.id

    @property
    def transcript(self) -> str | None:
        return next((self.row[column] for column in TRANSCRIPT_COLUMNS if column in self.row), None)

    def to_json(self) -> dict[str, str]:
        """How a line of results names it."""
        if self.row or self.id != Path(self.audio).stem:
            return {"audio": self.audio, "id": self.id}
        return {"audio": self.audio}

    def _named_speaker(self) -> str | None:
        names = (self.row.get(column, "") for column in SPEAKER_COLUMNS)
        return next((name for name in names if name not in _NO_SPEAKER), None)
