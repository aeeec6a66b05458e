"""Reading any recogniser's output, to score it."""

from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.registry import read_annotations
from disfl_plugin.annotations.results import read_results, results_file
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.text import numbered_lines, read_text

_TIMED_WORDS = (".ctm", ".srt", ".vtt")


def read_hypotheses(path: str | Path) -> list[Annotation]:
    """Read results, ``{"id", "text"}`` lines, Kaldi's ``text``, CTM, subtitles or Whisper's JSON.

    Returns:
        An annotation with an ``id`` for each recording. A file without IDs is about the recording of its name.
    """
    file = results_file(path)
    suffix = file.suffix.lower()
    if suffix in _TIMED_WORDS:
        return [_with_text(annotation, file) for annotation in read_annotations(file)]
    if suffix == ".json":
        annotations = read_annotations(file)
        if len(annotations) == 1 and not annotations[0].name and annotations[0].text is not None:
            return [replace(annotations[0], id=file.stem)]
    if suffix in (".json", ".jsonl") or not file.is_file() or read_text(file, MANIFEST_BYTES).lstrip()[:1] in ("{", ""):
        return read_results(file)
    return _kaldi_text(file)


def _with_text(annotation: Annotation, file: Path) -> Annotation:
    words = sorted(annotation.words, key=lambda word: word.start)
    return replace(annotation, id=annotation.id or file.stem, text=" ".join(word.word for word in words))


def _kaldi_text(file: Path) -> list[Annotation]:
    """Each line is an ID and its words."""
    hypotheses: dict[str, Annotation] = {}
    for line, place in numbered_lines(file, MANIFEST_BYTES):
        if line.startswith("  "):  # the readable output of our own commands
            raise DisflError(f"{place}: not a result; make this file with --format jsonl")
        name, *words = line.split()
        if name in hypotheses:
            raise DisflError(f"{place}: a second result for {name}")
        hypotheses[name] = Annotation(id=name, text=" ".join(words))
    return list(hypotheses.values())
