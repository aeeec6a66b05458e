"""Folders of recordings, and the transcripts and labels that lie beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.formats.registry import read_annotations
from disfl_plugin.annotations.formats.subtitles import SUBTITLE_SUFFIXES, cue_texts
from disfl_plugin.corpus.audiofolder import metadata_rows
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.suffixes import AUDIO_SUFFIXES
from disfl_plugin.storage.tables import Row
from disfl_plugin.storage.text import read_text

TRANSCRIPT_SUFFIXES = (".lab", ".txt", *SUBTITLE_SUFFIXES)
_WITH_LANGUAGE = re.compile(r"(?P<stem>.+)\.[a-z]{2}(?:-[a-z0-9]+)*(?P<suffix>\.vtt|\.srt)")
_TWO_NUMBERS = re.compile(r"[\d.,]+[ \t]+[\d.,]+(\s|$)")


def audio_files(folder: str | Path) -> list[Path]:
    """With those of its subfolders."""
    files = [path for path in sorted(Path(folder).rglob("[!.]*")) if path.suffix.lower() in AUDIO_SUFFIXES]
    if not files:
        raise DisflError(f"{folder}: no audio files in this folder")
    return files


class Neighbours:
    """Finds the files named after a recording, in any letter case. Each folder is listed once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, Path]] = {}

    def of(self, audio: Path, endings: Sequence[str]) -> list[Path]:
        if audio.parent not in self._listings:
            self._listings[audio.parent] = _listing(audio.parent)
        listing = self._listings[audio.parent]
        return [listing[name] for ending in endings if (name := audio.stem.lower() + ending) in listing]


def _listing(folder: Path) -> dict[str, Path]:
    """The files by their names in lower case. yt-dlp's ``talk.en.vtt`` is also listed as ``talk.vtt``."""
    listing = {path.name.lower(): path for path in folder.iterdir()}
    recordings = {path.stem.lower() for path in listing.values() if path.suffix.lower() in AUDIO_SUFFIXES}
    by_plain_name = defaultdict(list)
    for name, path in listing.items():
        if (parts := _WITH_LANGUAGE.fullmatch(name)) and path.stem.lower() not in recordings:
            by_plain_name[parts["stem"] + parts["suffix"]].append(path)
    for name, paths in by_plain_name.items():
        # Of several languages, all but the one that was spoken are translations.
        spoken = [path for path in paths if path.stem.endswith("-orig")] or paths
        if len(spoken) == 1:
            listing.setdefault(name, spoken[0])
    return listing


def transcript_in(path: Path) -> str | None:
    """None if the file holds labels. Audacity's end in .txt as well, and only they begin with two times."""
    if (suffix := path.suffix.lower()) in SUBTITLE_SUFFIXES:
        (subtitles,) = read_annotations(path)
        return None if subtitles.events else " ".join(cue_texts(path))
    if suffix not in TRANSCRIPT_SUFFIXES:
        return None
    text = read_text(path).strip()
    timed = not text or (_TWO_NUMBERS.match(text) and re.search(r"[\t\n]|^\d*[.,]\d", text))
    return None if suffix == ".txt" and timed else " ".join(text.split())


def folder_rows(folder: Path) -> list[Row]:
    """Each recording with the transcript beside it or, failing that, with its rows of Hugging Face metadata.

    A subfolder is a speaker, as the Montreal Forced Aligner has it.
    """
    files = audio_files(folder)
    neighbours = Neighbours()
    metadata = metadata_rows(folder)
    rows = []
    for file, name in zip(files, distinct_names(files, folder), strict=True):
        texts = (transcript_in(path) for path in neighbours.of(file, TRANSCRIPT_SUFFIXES))
        transcript = next((text for text in texts if text is not None), None)
        if transcript is None and file in metadata:
            for row in metadata[file]:
                row["wav"] = str(file)
                if len(metadata[file]) == 1:
                    row.setdefault("id", name)
                rows.append(row)
            continue
        speaker = next(iter(file.relative_to(folder).parts[:-1]), None)
        rows.append(Row.of_json({"id": name, "wav": file, "wrd": transcript, "spk_id": speaker}, str(file)))
    return rows


def distinct_names(files: Sequence[Path], folder: str | Path) -> list[str]:
    """Each file's name without its ending or, where two share that, its path within ``folder``."""
    counts = Counter(file.stem for file in files)
    return [file.stem if counts[file.stem] == 1 else file.relative_to(folder).as_posix() for file in files]
