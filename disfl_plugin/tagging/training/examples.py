"""Training examples: windows of audio, with what is known of each of their frames."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.events import ELO, FP, WORD, Event, Span
from disfl_plugin.functional.grid import CONTEXT, FRAME_SAMPLES, WINDOW, frames_in, frames_of
from disfl_plugin.functional.windows import windows
from disfl_plugin.tagging import network
from disfl_plugin.tagging.training.targets import aligned_targets, set_kind, unknown_targets, wordless_targets
from disfl_plugin.tagging.training.utterance import Utterance

# transcribed: a verbatim transcript labels it. sounds: it holds no speech. taught: a teacher labels it.
# edited, held and clips: transcribed speech after `Splicer`, `HeldVowels` and `with_clips`.
# alone: a filler or a held word that is cut out of such speech. voices: synthetic speech.
Origin = Literal["transcribed", "sounds", "taught", "edited", "held", "clips", "alone", "voices"]
SPLICED_FILLERS = ("held", "clips")
MADE_UP = ("edited", "alone", "voices", *SPLICED_FILLERS)
_SHORTEST_FRAMES = 10


@dataclass(frozen=True)
class Example:
    """One window of the tagger's own grid, so that training and tagging share the encoders' cached output.

    Attributes:
        id: The recording's ID and the window's first sample.
        corpus: The name of the manifest or folder that it is from.
        origin: Where its labels come from, which sets how often it is drawn.
        fold: The fold that it is held out with.
        samples: ``(time,)``, at 16 kHz.
        targets: See `disfl_plugin.tagging.training.targets`.
    """

    id: str
    corpus: str
    origin: Origin
    fold: int | None
    samples: Tensor
    targets: Tensor

    def windows(self) -> Iterator["Example"]:
        """A whole recording, divided as the tagger would divide it."""
        for window in windows([self.samples], WINDOW, CONTEXT):
            targets = self.targets[window.offset // FRAME_SAMPLES :][: frames_in(len(window.data))]
            if len(targets) >= _SHORTEST_FRAMES:
                yield replace(self, id=f"{self.id} {window.offset}", samples=window.data, targets=targets)


def aligned_examples(
    utterance: Utterance, corpus: str, origin: Origin, unsure: Sequence[Span] = ()
) -> Iterator[Example]:
    """Speech whose verbatim transcript is aligned. In the ``unsure`` spans, a teacher decides instead."""
    targets = aligned_targets(utterance)
    for span in unsure:
        targets[frames_of(span)] = torch.nan
    return Example(utterance.id, corpus, origin, utterance.fold, torch.from_numpy(utterance.samples), targets).windows()


def taught_examples(
    items: Sequence[Item], corpus: str, folds: Sequence[int], labels_of: Callable[[Item], Sequence[Event]]
) -> Iterator[Example]:
    """Speech in any language, of which nothing is known but the words and fillers that have labels."""
    for item, fold in zip(items, folds, strict=True):
        samples = read_audio(item.clip)
        targets = unknown_targets(frames_in(len(samples)))
        own = labels_of(item)
        set_kind(targets, [label.span for label in own if label.label in (WORD, ELO)], network.WORD)
        set_kind(targets, [label.span for label in own if label.label == FP], network.FILLER)
        yield from Example(item.id, corpus, "taught", fold, samples, targets).windows()


def sound_examples(items: Sequence[Item], corpus: str, folds: int) -> Iterator[Example]:
    """Recordings that hold no speech."""
    for item, fold in zip(items, sound_folds(items, folds), strict=True):
        samples = read_audio(item.clip)
        yield from Example(item.id, corpus, "sounds", fold, samples, wordless_targets(samples)).windows()


def sound_folds(items: Sequence[Item], folds: int) -> list[int]:
    """Files whose names differ only after the last - or _ are takes of one source, and stay in one fold."""
    sources = [re.sub(r"[-_][^-_]*$", "", Path(item.clip.path).stem) for item in items]
    fold_of = {source: index % folds for index, source in enumerate(sorted(set(sources)))}
    return [fold_of[source] for source in sources]
