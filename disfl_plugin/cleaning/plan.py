"""Where exactly to cut. All the work is on the analysis's 20 ms frames, but for the length of an ELO's cut."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from disfl_plugin.cleaning.blocks import Block
from disfl_plugin.cleaning.tracks import MEAN_DB, SILENT_DB, Analysis
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, SAMPLE_RATE, Event, Interval, Span, overlap, to_samples
from disfl_plugin.filtering.filter import protected_spans, removable_spans
from disfl_plugin.functional.grid import FRAME_RATE, frames_of
from disfl_plugin.functional.runs import runs
from disfl_plugin.functional.splicing import BlockReader

_OTHER_SOUND = 0.2  # the mean probability from which a stretch is taken for music or another sound
_SNAP_FRAMES = 3  # how far a filler's cut may move outwards to a quieter place
_SHORTEST_CUT_FRAMES = 3
_HELD_S = 0.16  # what is left of a shortened ELO


@dataclass(frozen=True)
class Settings:
    """``pause_s`` is what a shortened block or silence comes down to."""

    fillers: bool = True
    blocks: bool = True
    silences: bool = True
    elongations: bool = False
    pause_s: float = 0.4
    long_silence_s: float = 0.8
    repetitions: bool = False

    def __post_init__(self) -> None:
        if not 0.1 <= self.pause_s < float("inf"):
            raise DisflError(f"the pause must be 0.1 s or more, not {self.pause_s:g}: less would clip words")


def _flags(spans: Iterable[Span], like: np.ndarray) -> np.ndarray:
    flags = np.zeros(len(like), bool)
    for span in spans:
        flags[frames_of(span)] = True
    return flags


def _fillers(analysis: Analysis, spoken: np.ndarray) -> np.ndarray:
    """Each FP without its doubtful edges, widened to the quietest frame nearby that is no word's."""
    level, result = analysis.level_db, np.zeros(len(spoken), bool)
    for span in removable_spans(analysis.tags.events):
        frames = frames_of(span)
        clear = np.flatnonzero(~spoken[frames]) + frames.start
        if len(clear):
            edges = []
            for edge, step in ((clear[0], -1), (clear[-1], 1)):
                options = [edge]
                while (
                    len(options) <= _SNAP_FRAMES
                    and _free(spoken, options[-1] + step)
                    and _free(spoken, options[-1] + 2 * step)
                ):
                    options.append(options[-1] + step)
                edges.append(min(options, key=lambda frame: level[frame]))
            result[edges[0] : edges[1] + 1] = True
    for start, end in runs(analysis.tracks["word"] > 0.5):  # a short word between two fillers that were heard as one
        result[start:end] &= end - start < _SHORTEST_CUT_FRAMES
    return result


def _free(spoken: np.ndarray, frame: int) -> bool:
    return 0 <= frame < len(spoken) and not spoken[frame]


def corrected(analysis: Analysis, verdicts: Sequence[Event]) -> Analysis:
    """An FP verdict is a filler, whatever the tagger heard there. Any other is speech that must stay."""
    events = [
        event for event in analysis.tags.events if not any(overlap(event.span, verdict.span) for verdict in verdicts)
    ]
    tracks = analysis.tracks | {name: analysis.tracks[name].copy() for name in ("word", "word_again")}
    for verdict in verdicts:
        tracks["word"][frames_of(verdict.span)] = tracks["word_again"][frames_of(verdict.span)] = verdict.label != FP
        events += [verdict] if verdict.label in (FP, ELO) else []
    return Analysis(replace(analysis.tags, events=sorted(events, key=lambda event: event.start)), tracks)


def plan_cuts(analysis: Analysis, blocks: Sequence[Block], settings: Settings) -> list[Interval]:
    events, intensity = analysis.tags.events, analysis.intensity_db
    protected = _flags(protected_spans(events), intensity)
    spoken = analysis.in_word | protected
    fillers = _fillers(analysis, spoken) & ~protected & settings.fillers
    if not settings.fillers:
        spoken |= _flags((event.span for event in events if event.label == FP), intensity)

    silent = (intensity < min(analysis.floor_db + SILENT_DB, MEAN_DB - 15)) & ~spoken
    silent |= intensity < MEAN_DB - 50  # under anyone's hearing, whatever the floor
    # Music or laughter holds no word either, but is no block.
    wordless = [block.inner for block in blocks]
    dead_air = [span for span in wordless if analysis.tracks["other"][frames_of(span)].mean() < _OTHER_SOUND]
    blocked = _flags(dead_air, intensity) & settings.blocks
    if not settings.silences:
        for start, end in runs(silent):
            spoken[start:end] |= end - start >= settings.long_silence_s * FRAME_RATE
    reasons = {"silence": np.zeros_like(silent), "block": np.zeros_like(silent)}
    side = to_samples(settings.pause_s / 2, FRAME_RATE)
    for start, end in runs((silent | blocked | fillers) & ~spoken):
        pause = np.flatnonzero(~fillers[start:end]) + start
        reason = "block" if (~silent[pause]).sum() > len(pause) / 4 else "silence"
        if reason == "block" or (settings.silences and len(pause) >= settings.long_silence_s * FRAME_RATE):
            reasons[reason][pause[side : len(pause) - side]] = True
    cuts = [
        Interval(start / FRAME_RATE, min(end / FRAME_RATE, analysis.tags.duration), reason)
        for reason, flags in (reasons | {"filler": fillers}).items()
        for start, end in runs(flags)
        if end - start >= _SHORTEST_CUT_FRAMES
    ]
    return sorted(cuts)


def shorten_elongations(events: Sequence[Event], blocks: Iterable[Tensor]) -> Iterator[Interval]:
    """A whole number of pitch periods goes from the middle of each held sound, so that its pitch is kept."""
    reader, size, period = BlockReader(blocks), to_samples(0.02), SAMPLE_RATE // 60
    for event in events:
        if event.label == ELO and event.end - event.start > _HELD_S + 0.06:
            start, end = to_samples(event.start + _HELD_S / 2), to_samples(event.end - _HELD_S / 2)
            before = reader.take(start - size // 2, start + size // 2)
            after = reader.take(end - period - size // 2, end + size // 2).unfold(0, size, 1)
            end += int((after @ before / (after.norm(dim=1) + 1e-9)).argmax()) - period
            yield Interval(start / SAMPLE_RATE, end / SAMPLE_RATE, "elongation")
