"""The grid of 20 ms frames that the tagger, cleaning and search share."""

from disfl_plugin.events import SAMPLE_RATE, Span, to_samples

FRAME_RATE = 50
FRAME_SAMPLES = SAMPLE_RATE // FRAME_RATE


def frames_in(samples: int) -> int:
    """The number of frames for that many samples, the last of them perhaps partly filled."""
    return -(-samples // FRAME_SAMPLES)


def frames_of(span: Span) -> slice:
    """The frames of a span of seconds."""
    return slice(max(0, to_samples(span[0], FRAME_RATE)), max(0, to_samples(span[1], FRAME_RATE)))
