"""What cleaning knows of a recording: its events, and a few numbers for each 20 ms frame."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.audio.reading import Audio, Progress, read_blocks
from disfl_plugin.events import SAMPLE_RATE, merge_spans
from disfl_plugin.functional.framing import at_least, zscore
from disfl_plugin.functional.grid import FRAME_SAMPLES
from disfl_plugin.functional.runs import runs
from disfl_plugin.functional.splicing import BlockReader
from disfl_plugin.tagging.frames import Frames
from disfl_plugin.tagging.tagger import Tagger
from disfl_plugin.transforms import Formants, Pitch

MEAN_DB = 70.0  # the level that each recording's mean is set to, so that its gain changes nothing
SILENT_DB = 8  # above the noise floor
_WORD = 0.3  # the probability from which a frame is taken for part of a word, and left alone
_WORD_AGAIN = 0.5  # the same for a quiet sound that was heard again at full level
_SHORTEST_WORD, _AROUND = 6, 5  # frames
_FEWEST_VOICED = 4  # frames of 10 ms
_DIGITAL_DB = 1
VOICE_TRACKS = ("f1", "f2", "f3", "pitch")


@dataclass(frozen=True)
class Analysis:
    """``tracks`` has ``power``, the chances ``word``, ``word_again`` and ``other``, and perhaps `VOICE_TRACKS`."""

    tags: Annotation
    tracks: dict[str, np.ndarray]

    @property
    def in_word(self) -> np.ndarray:
        """For each frame, whether it may be part of a word."""
        return np.asarray((self.tracks["word"] > _WORD) | (self.tracks["word_again"] > _WORD_AGAIN))

    @cached_property
    def level_db(self) -> np.ndarray:
        power = self.tracks["power"]
        return np.asarray(MEAN_DB + 10 * np.log10(power / max(power.mean(), 1e-30) + 10 ** (-MEAN_DB / 10)))

    @cached_property
    def intensity_db(self) -> np.ndarray:
        """The level over 60 ms, much as Praat measures it."""
        power = np.pad(10 ** (self.level_db / 10), 1, "edge")
        return np.asarray(10 * np.log10(np.convolve(power, [0.25, 0.5, 0.25], "valid")))

    @cached_property
    def floor_db(self) -> float:
        """The level of the room. Digital silence, from padding or a gate, says nothing of that."""
        floor, live = np.percentile(self.intensity_db, 5), self.intensity_db[self.intensity_db > _DIGITAL_DB]
        return float(min(np.percentile(live, 5), MEAN_DB - 35) if floor <= _DIGITAL_DB and len(live) else floor)


def analyse(
    audio: Audio,
    tagger: Tagger,
    with_voice: bool = False,
    progress: Progress | None = None,
    listen: Callable[[Tensor], None] | None = None,
) -> Analysis:
    """``listen`` is given the same samples, as ``(frames, 320)``, so that a caller needs no pass of its own."""
    parts: dict[str, list[np.ndarray]] = defaultdict(list)
    formants, pitch = Formants(SAMPLE_RATE, 20, 20), Pitch(SAMPLE_RATE, 20, 20)

    def on_frames(frames: Frames) -> None:
        samples = frames.samples
        values = {"power": samples.var(1), "word": frames.word_probability, "other": frames.other_sound_probability}
        if with_voice:
            values |= dict(
                zip(
                    VOICE_TRACKS,
                    torch.cat([formants(samples.flatten())[:3], pitch(samples.flatten())[:1]]),
                    strict=True,
                )
            )
        for name, track in values.items():
            parts[name].append(track.numpy().copy())
        if listen:
            listen(samples)

    tags = tagger.tag(audio, progress=progress, on_frames=on_frames)
    if not parts:
        on_frames(Frames.silent(1))
    analysis = Analysis(tags, {name: np.concatenate(track) for name, track in parts.items()})
    analysis.tracks["word_again"] = _listen_again(analysis, audio, tagger)
    return analysis


def _listen_again(analysis: Analysis, audio: Audio, tagger: Tagger) -> np.ndarray:
    """Beside loud speech, a quiet word passes for noise. So each lone quiet sound is heard again at full level."""
    word = analysis.tracks["word"]
    sounds = [
        (start - _AROUND, end + _AROUND)
        for start, end in runs(analysis.intensity_db > analysis.floor_db + SILENT_DB)
        if end - start >= _SHORTEST_WORD
        and word[start:end].max() < 0.9
        and analysis.intensity_db[start:end].max() < MEAN_DB
    ]
    spans, reader, pitch = [], BlockReader(read_blocks(audio)), Pitch()

    def voiced_sounds() -> Iterator[Tensor]:
        """Made as loud as speech, a breath or a rustle can pass for a word too. But it has no pitch."""
        for edges in merge_spans(sounds):
            start, end = int(max(0, edges[0])), int(min(len(word), edges[1]))
            sound = zscore(
                at_least(reader.take(start * FRAME_SAMPLES, end * FRAME_SAMPLES), (end - start) * FRAME_SAMPLES)
            )
            if pitch(sound)[1].sum() >= _FEWEST_VOICED:
                spans.append((start, end))
                yield sound

    with tagger.source.inference():
        heard = torch.cat(
            [torch.zeros(0), *(frames.word_probability for frames in tagger.source.frames(voiced_sounds()))]
        )
    track = np.zeros_like(word)
    for (start, end), again in zip(spans, heard.split([end - start for start, end in spans]), strict=True):
        track[start:end] = again.numpy()
    return track
