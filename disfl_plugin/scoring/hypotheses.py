"""Reading what is to be scored: our own results, or any recogniser's transcripts."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats.registry import read_annotations
from disfl_plugin.annotations.labels import as_reference
from disfl_plugin.annotations.picking import LabelSet
from disfl_plugin.annotations.results import CORPUS_RESULTS, read_results
from disfl_plugin.annotations.tiers import WORD_TIERS
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.text import numbered_lines, read_text

_TIMED = (".ctm", ".srt", ".vtt", ".json", ".textgrid")
_PLAIN = (".txt", ".lab")
_RESULT_LINE = re.compile(r'\{[^\n]*"events"\s*:|\{\s*"(audio|id)"[^\n]*\}\s*(\n|$)')
_JSON_MANIFEST = re.compile(r'\{\s*"[^"]*"\s*:\s*\{')  # an entry under each ID


def hypothesis_files(path: str | Path) -> list[Path]:
    """The file itself, or those of a corpus run, of a Kaldi folder, or of a folder of transcripts."""
    if not Path(path).is_dir():
        return [Path(path)]
    for name in (CORPUS_RESULTS, "text"):
        if Path(path, name).is_file():
            return [Path(path, name)]
    files = [file for file in sorted(Path(path).rglob("[!.]*")) if file.suffix.lower() in _TIMED + _PLAIN]
    return files or [Path(path, CORPUS_RESULTS)]


def read_hypotheses(path: str | Path, items: Sequence[Item], language: str) -> list[Annotation]:
    """An annotation with an ``id`` for each recording.

    Args:
        path: JSON lines, Kaldi's ``text``, a manifest, plain text, subtitles, CTM, a TextGrid, Whisper's JSON,
            or a folder of files that are named as the recordings are.
        items: The reference manifest's, if there is one. They tell Kaldi's IDs from words, and divide a whole
            recording's timed words into segments.
        language: Says which timed words are fillers.
    """
    hypotheses: list[Annotation] = []
    timed = LabelSet()
    for file in hypothesis_files(path):
        if not file.exists() and Path(path).is_dir():
            return read_results(path)  # which says that the run is unfinished
        match _kind_of(file):
            case "results":
                hypotheses += map(_without_marked_fillers, read_results(file))
            case "manifest":
                hypotheses += [Annotation(id=item.id, text=item.transcript) for item in read_manifest(file)]
            case "timed":
                timed.add(read_annotations(file, WORD_TIERS), file)
            case _:
                hypotheses += _texts(file, items)
    if timed.by_name:
        hypotheses += [_with_text_and_events(each, language) for each in _by_recording(timed, items, path)]
    return hypotheses


def is_untimed(hypothesis: Annotation) -> bool:
    """Whether it is text alone. A result that found nothing still has a duration."""
    return (
        hypothesis.text is not None and not (hypothesis.events or hypothesis.words) and math.isinf(hypothesis.duration)
    )


def _kind_of(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return "manifest"
    if suffix in _TIMED and suffix != ".json":
        return "timed"
    text = read_text(file, MANIFEST_BYTES).lstrip()
    if suffix == ".jsonl" or _RESULT_LINE.match(text):
        return "results"
    if suffix == ".json":
        return "manifest" if _JSON_MANIFEST.match(text) else "timed"
    return "text"


def _without_marked_fillers(result: Annotation) -> Annotation:
    """The WER is that of the fluent words, so ``--verbatim`` costs nothing."""
    if not any(word.label == FP for word in result.words):
        return result
    return replace(result, text=" ".join(word.word for word in result.words if word.label != FP))


def _texts(file: Path, items: Sequence[Item]) -> list[Annotation]:
    """Kaldi's lines, each of which begins with an ID, or else one recording's plain text."""
    known = {item.id for item in items}
    lines = [(*line.split(maxsplit=1), "", place) for line, place in numbered_lines(file, MANIFEST_BYTES)]
    if not any(line[0] in known for line in lines) or (file.stem in known and lines[0][0] not in known):
        if not any(file.stem in (item.id, Path(item.audio).stem) for item in items):
            raise DisflError(
                f"{file}: not a result; make it with --format jsonl, or give a --manifest "
                "whose IDs begin its lines or name the file"
            )
        return [Annotation(id=file.stem, text=read_text(file, MANIFEST_BYTES))]
    texts: dict[str, Annotation] = {}
    for name, text, *_, place in lines:
        if name in texts:
            raise DisflError(f"{place}: a second line for {name}")
        texts[name] = Annotation(id=name, text=text)
    return list(texts.values())


def _by_recording(timed: LabelSet, items: Sequence[Item], path: str | Path) -> list[Annotation]:
    if not items:
        return [replace(part, id=name) for name, parts in timed.by_name.items() for part in parts]
    picked = timed.pick_each([blank_annotation(item) for item in items])
    if timed.unpicked:
        raise DisflError(f"{path}: the manifest has no row for {timed.unpicked[0]}")
    return [replace(own, id=item.id) for own, item in zip(picked, items, strict=True) if own]


def _with_text_and_events(timed: Annotation, language: str) -> Annotation:
    """Another recogniser has no events, but each filler that it wrote stands for one."""
    events = [event for event in as_reference(timed, load_inventory(language)).events if event.label in (FP, ELO)]
    words = sorted(timed.words, key=lambda word: word.start)
    text = " ".join(word.word for word in words) if words else timed.text or ""
    return _without_marked_fillers(replace(timed, events=events, words=words, text=text))
