"""`disfl report`: one page on which to see, hear and correct a recording's events."""

import base64
import hashlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.image import imsave
from torch import Tensor
from torchaudio.functional import melscale_fbanks

from disfl_plugin.audio.reading import Clip, Progress, read_blocks, whole_file
from disfl_plugin.audio.writing import Encoding, encode
from disfl_plugin.cleaning.cleaner import Cleaner
from disfl_plugin.cleaning.tracks import Analysis, analyse
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE, WORD
from disfl_plugin.functional.grid import FRAME_RATE, FRAME_SAMPLES
from disfl_plugin.functional.runs import runs
from disfl_plugin.functional.spectrum import power_spectrum
from disfl_plugin.report.pages import data_url, render
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.tagging.decision import NEITHER
from disfl_plugin.tagging.tagger import Tagger

_BANDS, _RANGE_DB = 56, 50
_SHORTEST_PAUSE_S = 0.25
_NEAR_MISS = 0.15  # a candidate with this chance of being an FP is listed, though it was not called one


class _Pictures:
    """The waveform's peaks and the spectrogram's tiles, gathered while the tagger reads."""

    def __init__(self) -> None:
        self.peaks: list[Tensor] = [torch.zeros(1)]
        self.tiles: list[dict[str, Any]] = []
        self._filters, self._window = (
            melscale_fbanks(257, 0, 5000, _BANDS, SAMPLE_RATE),
            torch.hann_window(FRAME_SAMPLES),
        )

    def add(self, frames: Tensor) -> None:
        decibels = 10 * (power_spectrum(frames, self._window, 512) @ self._filters + 1e-12).log10()
        top, image = max(float(decibels.max()), -60), io.BytesIO()
        imsave(image, decibels.T.numpy(), vmin=top - _RANGE_DB, vmax=top, cmap="Greys", origin="lower", format="jpeg")
        start = self.tiles[-1]["end"] if self.tiles else 0
        self.tiles.append(
            {"start": start, "end": start + len(frames) / FRAME_RATE, "url": data_url("image/jpeg", image.getvalue())}
        )
        self.peaks.append(frames.abs().amax(1))

    @property
    def loudest(self) -> float:
        return max(float(torch.cat(self.peaks).max()), 1e-9)

    def peak_bytes(self) -> str:
        return base64.b64encode(
            ((torch.cat(self.peaks)[1:] / self.loudest).sqrt() * 255).byte().numpy().tobytes()
        ).decode()


def pause_figures(analysis: Analysis) -> dict[str, str]:
    """A pause is 250 ms or more between two words, with or without a filler in it."""
    word, minutes = analysis.tracks["word"] > 0.5, max(analysis.tags.duration, 1e-9) / 60
    lengths = [(end - start) / FRAME_RATE for start, end in runs(~word) if start and end < len(word)]
    pauses = np.array([length for length in lengths if length >= _SHORTEST_PAUSE_S])
    return {
        "pauses a minute": f"{len(pauses) / minutes:.1f}",
        "median pause": f"{np.median(pauses):.2f} s" if len(pauses) else "none",
        "longest pause": f"{pauses.max():.2f} s" if len(pauses) else "none",
        "of the time in pauses": f"{pauses.sum() / 60 / minutes:.0%}",
    }


def _sound(audio: Clip, gain: float) -> Iterator[Tensor]:
    return (block[None] * gain for block in read_blocks(audio))


def review(
    audio: str | Path | Clip,
    output: str | Path,
    tagger: Tagger | str | Path = "default",
    device: str = "cpu",
    progress: Progress | None = None,
    overwrite: bool = False,
) -> None:
    """Write a page that holds the recording itself, as MP3, and shows the cuts that `disfl clean` would make.

    Args:
        audio: A file, or a `Clip` that picks one of its channels.
        output: The page's path, which ends in ``.html``.
        tagger: A `Tagger`, its name or its folder.
        device: Such as ``cpu`` or ``cuda``.
        progress: Called with the seconds of audio just done.
        overwrite: Replace a page that this call did not write, or that was changed since.

    Example:
        ``review("talk.flac", "talk.html")``
    """
    audio = whole_file(audio)
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise DisflError(f"{output}: the page's name must end in .html")
    with Outputs("report", [audio.path], overwrite) as outputs:
        outputs.claim(output)
        cleaner, pictures, sound = Cleaner(tagger=tagger, device=device), _Pictures(), io.BytesIO()
        analysis = analyse(
            audio, cleaner.tagger.with_near_misses(_NEAR_MISS), cleaner.blocks.needs_voice, progress, pictures.add
        )
        plan = cleaner.plan(audio, analysis=analysis)
        encode(
            _sound(audio, 0.9 / pictures.loudest),
            sound,
            Encoding("libmp3lame", SAMPLE_RATE, "mono", bit_rate=32_000),
            "mp3",
        )
        events = [event.to_json(explain=True) for event in analysis.tags.events]
        data = {
            "audio": Path(audio.path).name,
            "key": hashlib.sha256(sound.getvalue() + repr(events).encode()).hexdigest()[:16],
            "duration": analysis.tags.duration,
            "events": [event | {"label": event["label"].replace(NEITHER, WORD)} for event in events],
            "cuts": plan.cuts,
            "frameRate": FRAME_RATE,
            "peaks": pictures.peak_bytes(),
            "tiles": pictures.tiles,
        }
        figures = pause_figures(analysis) | {"removed by disfl clean": f"{plan.removed_s:.1f} s"}
        page = render("review.html", data=data, figures=figures, sound=base64.b64encode(sound.getvalue()).decode())
        outputs.write_text(output, page)
