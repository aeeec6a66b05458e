"""Labelled block candidates from aligned transcripts: dead air against quiet speech."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from disfl_plugin.cleaning.blocks import Block, Label, propagate
from disfl_plugin.events import Span, overlap, to_samples
from disfl_plugin.tagging.training.sounds import faded, rms
from disfl_plugin.tagging.training.splices import room_tone, speech_level
from disfl_plugin.tagging.training.utterance import Token, Utterance

_CLIPPED = 0.2  # share of a word inside a candidate, up to which it is only the aligner's imprecision


def with_quiet_word(utterance: Utterance, words: Sequence[Token], rng: np.random.Generator) -> Utterance:
    """A hard case: one of the speaker's own words, 10 to 25 dB down but still audible, in the longest pause."""
    tokens, room = list(utterance.tokens), room_tone(utterance)
    index = max(range(len(tokens)), key=lambda index: 0 if tokens[index].text else len(tokens[index].samples))
    word = words[int(rng.integers(len(words)))]
    level = speech_level(utterance)
    gain = max(level * 10 ** (-rng.uniform(10, 25) / 20), 3 * rms(room)) / rms(word.samples)
    quiet = Token.of(faded(word.samples, 0.01, 0.01) * gain + np.resize(room, len(word.samples)), word.text)
    before, after = (Token.of(room[: to_samples(rng.uniform(0.15, 0.6))]) for _ in range(2))
    tokens[index + 1 : index + 1] = [before, quiet, after]
    return replace(utterance, tokens=tuple(tokens))


def label_blocks(blocks: Sequence[Block], words: Sequence[Span]) -> list[Label]:
    """Keep a candidate that holds more than half of a word. One that holds a smaller part is not trained on."""

    def label(block: Block) -> Label:
        held = max((overlap(block.inner, word) / (word[1] - word[0]) for word in words), default=0)
        return "keep" if held > 0.5 else "skip" if held > _CLIPPED else "delete"

    # As in the paper: the outermost candidates first, and the rest only where nothing passes down to them.
    outermost = [
        not any(
            other.span != block.span and overlap(other.span, block.span) >= block.span[1] - block.span[0]
            for other in blocks
        )
        for block in blocks
    ]
    passed = propagate(
        blocks, [label(block) if outer else None for block, outer in zip(blocks, outermost, strict=True)]
    )
    return [given if given == "delete" else label(block) for block, given in zip(blocks, passed, strict=True)]
