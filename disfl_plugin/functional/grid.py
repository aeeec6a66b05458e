"""The grid of 20 ms frames that the tagger, cleaning and search share."""

from collections.abc import Callable, Iterable, Iterator

from torch import Tensor

from disfl_plugin.events import SAMPLE_RATE, Span, to_samples
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.windows import windows

FRAME_RATE = 50
FRAME_SAMPLES = SAMPLE_RATE // FRAME_RATE
WINDOW = 16 * SAMPLE_RATE
CONTEXT = SAMPLE_RATE  # more than the tagger's network sees to each side


def frames_in(samples: int) -> int:
    """The number of frames for that many samples, the last of them perhaps partly filled."""
    return -(-samples // FRAME_SAMPLES)


def frames_of(span: Span) -> slice:
    """The frames of a span of seconds."""
    return slice(max(0, to_samples(span[0], FRAME_RATE)), max(0, to_samples(span[1], FRAME_RATE)))


def framed(waveform: Tensor) -> Tensor:
    """``(time,)`` to ``(frames, 320)``. The last frame is made up with zeros."""
    frames = frames_in(len(waveform))
    return at_least(waveform, frames * FRAME_SAMPLES).reshape(frames, FRAME_SAMPLES)


def on_grid(
    blocks: Iterable[Tensor], describe: Callable[[Tensor], Tensor], size: int = WINDOW, context: int = CONTEXT
) -> Iterator[tuple[Tensor, Tensor]]:
    """Run a function of whole windows over a stream of any length.

    Args:
        blocks: The samples, in blocks of any size.
        describe: Takes a window's samples to ``(frames, values)``.
        size: A window's length in samples.
        context: The samples at each end of a window whose frames are left to its neighbour.

    Yields:
        For each window, the samples ``(frames, 320)`` and the values of the frames that it owns.
    """
    for window in windows(blocks, size, context):
        owned = slice(window.owns.start // FRAME_SAMPLES, frames_in(window.owns.stop))
        yield framed(window.data)[owned], describe(window.data)[owned].float().cpu()
