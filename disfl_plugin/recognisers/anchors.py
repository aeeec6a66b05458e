"""Dividing a long alignment into short ones, at places where the text and a free decoding agree."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from disfl_plugin.events import Word, to_samples
from disfl_plugin.recognisers.emissions import FRAME_RATE

_AGREEING_WORDS = 4  # fewer agree by chance, as "do you have" does all through an interview
_SHORTEST_PIECE = 10 * FRAME_RATE
_MOST_CELLS = 20_000_000  # frames times words. The search keeps some 15 bytes for each.
_LONGEST_PIECE = 600 * FRAME_RATE


class Seam(NamedTuple):
    """A place between two tokens of the text, and the frame at which it falls."""

    token: int
    frame: int


def pieces(spoken: Sequence[Sequence[str]], heard: Sequence[Word], frames: int) -> Iterator[tuple[Seam, Seam]]:
    """The start and end of each piece that can be aligned alone.

    Args:
        spoken: For each token of the text, the words that are said for it.
        heard: A free decoding of the recording, in lower case.
        frames: The length of the recording.
    """
    seams = [Seam(0, 0)]
    for seam in _agreed_seams(spoken, heard):
        if seam.frame - seams[-1].frame >= _SHORTEST_PIECE:
            seams.append(seam)
    for start, end in pairwise([*seams, Seam(len(spoken), frames)]):
        yield from _small_enough(start, end)


def _agreed_seams(spoken: Sequence[Sequence[str]], heard: Sequence[Word]) -> Iterator[Seam]:
    """The middle of each run of words that both have."""
    written = [word for words in spoken for word in words]
    owners = [token for token, words in enumerate(spoken) for _ in words]
    middle = _AGREEING_WORDS // 2
    for step in Levenshtein.opcodes(_runs(written), _runs([word.word for word in heard])):
        if step.tag != "equal":
            continue
        for offset in range(step.src_end - step.src_start):
            ours = step.src_start + offset + middle
            theirs = step.dest_start + offset + middle
            if owners[ours] != owners[ours - 1]:
                between_s = (heard[theirs - 1].end + heard[theirs].start) / 2
                yield Seam(owners[ours], to_samples(between_s, FRAME_RATE))


def _runs(words: Sequence[str]) -> list[str]:
    return [" ".join(words[start : start + _AGREEING_WORDS]) for start in range(len(words) - _AGREEING_WORDS + 1)]


def _small_enough(start: Seam, end: Seam) -> Iterator[tuple[Seam, Seam]]:
    """Many minutes without agreement are halved blindly. Such a text hardly fits its audio anyway."""
    frames = end.frame - start.frame
    if frames <= _LONGEST_PIECE and frames * (end.token - start.token) <= _MOST_CELLS:
        yield start, end
    else:
        middle = Seam((start.token + end.token) // 2, start.frame + frames // 2)
        yield from _small_enough(start, middle)
        yield from _small_enough(middle, end)
