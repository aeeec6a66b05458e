"""Reading the corpora that a tagger learns from."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from disfl_plugin.annotations.labels import read_reference
from disfl_plugin.corpus.folds import assign_folds
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.manifests import find_inputs, read_manifest
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, UNSURE, Event
from disfl_plugin.tagging.training.corpus import Labeller, load_clips, load_corpus
from disfl_plugin.tagging.training.examples import Example, Origin, aligned_examples, sound_examples, taught_examples
from disfl_plugin.tagging.training.splices import HeldVowels, Splicer, with_clips
from disfl_plugin.tagging.training.synthesis import meaningful_clips, synthesize
from disfl_plugin.tagging.training.utterance import Utterance


@dataclass(kw_only=True)
class Corpora:
    """Where the audio is, and what is known of it.

    Attributes:
        manifests: Manifests of English speech whose transcripts have every filler. They need no teacher.
        unlabelled: Files, folders or manifests of speech in any language, which a teacher labels.
        sounds: Files, folders or manifests that hold no speech.
        labels: Label files with a person's times. Their fillers and words outrank the teacher.
        words: Label files from an aligner. Only their words are used: as sure negatives.
        clips: A manifest of isolated sounds with a ``label``, to splice in.
        clip_fillers: The labels of the clips that are fillers, each with its sound. The other clips are words.
        voices: Piper voices, which read hesitant sentences.
        folds: How many folds the speakers are dealt into, where a manifest has no ``fold`` column.
        edited_utterances: How many of the transcribed utterances get a copy of each made-up kind.
        edit_rates: The mean number of each kind of edit in an edited copy.
        seed: Fixes the edits.
    """

    manifests: Sequence[str] = ()
    unlabelled: Sequence[str] = ()
    sounds: Sequence[str] = ()
    labels: Sequence[str] = ()
    words: Sequence[str] = ()
    clips: str | None = None
    clip_fillers: Mapping[str, str] = field(default_factory=dict)
    voices: Sequence[str] = ()
    folds: int = 5
    edited_utterances: int = 0
    edit_rates: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0

    def read(self, cache_folder: Path) -> tuple[list[Utterance], list[Example]]:
        """The aligned utterances, and the examples of all the corpora."""
        labels = _Labels(self.labels, self.words)
        utterances: list[Utterance] = []
        sure: list[Utterance] = []
        examples: list[Example] = []
        fold_of: dict[str, int] = {}
        for manifest in self.manifests:
            labels_by_id = {item.id: labels.of(item) for item in read_manifest(manifest)}
            for utterance in load_corpus(manifest, Labeller(cache_folder / "alignments"), self.folds, fold_of):
                unsure = [label.span for label in labels_by_id[utterance.id] if label.label == UNSURE]
                examples += aligned_examples(utterance, _name(manifest), "transcribed", unsure)
                utterances.append(utterance)
                if not unsure:
                    sure.append(utterance)
        for path in self.unlabelled:
            items = find_inputs([path])
            examples += taught_examples(items, _name(path), assign_folds(items, self.folds, fold_of), labels.of)
        for path in self.sounds:
            examples += sound_examples(find_inputs([path]), _name(path), self.folds)
        labels.check_used()
        return utterances, [*examples, *self._edited(sure, examples), *_alone(sure), *self._spoken(cache_folder)]

    def _edited(self, utterances: Sequence[Utterance], examples: Sequence[Example]) -> Iterator[Example]:
        sounds = defaultdict(list)
        for example in examples:
            if example.origin == "sounds":
                sounds[example.fold].append(example.samples.numpy())
        editors: dict[Origin, Callable[[Utterance, np.random.Generator], Utterance]] = {
            "edited": Splicer(utterances, sounds, self.edit_rates),
            "held": HeldVowels(utterances),
        }
        if self.clips:
            editors["clips"] = partial(with_clips, load_clips(self.clips, self.clip_fillers))
        shuffled = sorted(utterances, key=lambda utterance: zlib.crc32(utterance.id.encode()))
        for origin, edit in editors.items():
            for utterance in shuffled[: self.edited_utterances]:
                rng = np.random.default_rng([self.seed, zlib.crc32(utterance.id.encode())])
                edited = replace(edit(utterance, rng), id=f"{origin} {utterance.id}")
                yield from aligned_examples(edited, origin, origin)

    def _spoken(self, cache_folder: Path) -> Iterator[Example]:
        """The voices' sentences. Some come again with edits, and with sounds such as "uh-huh" in them."""
        if not self.voices:
            return
        folder = cache_folder / "speech"
        spoken = list(synthesize(self.voices, Labeller(cache_folder / "alignments"), folder, self.seed))
        meaningful = meaningful_clips(self.voices, folder)
        splicer = Splicer(spoken, {}, self.edit_rates)
        rng = np.random.default_rng(self.seed)
        edited = [replace(with_clips(meaningful, splicer(own, rng), rng), id=f"edited {own.id}") for own in spoken[::3]]
        for utterance in [*spoken, *edited]:
            yield from aligned_examples(utterance, "voices", "voices")


def _alone(utterances: Sequence[Utterance]) -> Iterator[Example]:
    """Each filler and each elongated word, cut out: an utterance may be no more than "um"."""
    for utterance in utterances:
        for number, token in enumerate(utterance.tokens):
            single = replace(utterance, id=f"word {number} of {utterance.id}", tokens=(token,))
            if single.events():
                yield from aligned_examples(single, "alone", "alone")


class _Labels:
    """The label files of `Corpora`."""

    def __init__(self, by_people: Sequence[str], by_aligners: Sequence[str]) -> None:
        self.by_people = by_people
        self.files = {path: read_reference(path) for path in [*by_aligners, *by_people]}
        self.used: set[str] = set()

    def of(self, item: Item) -> list[Event]:
        events: list[Event] = []
        for path, labels in self.files.items():
            if own := labels.pick(blank_annotation(item)):
                self.used.add(path)
                events += [event for event in own.events if event.label != FP or path in self.by_people]
        return events

    def check_used(self) -> None:
        if unused := self.files.keys() - self.used:
            raise DisflError(f"{min(unused)}: none of its IDs is that of a recording in the corpora")


def _name(path: str) -> str:
    """A corpus is named by its folder."""
    return (Path(path) if Path(path).is_dir() else Path(path).parent).resolve().name
