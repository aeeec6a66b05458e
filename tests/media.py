"""Writing the audio and video files that soundfile cannot."""

from fractions import Fraction

import av
import numpy as np
import soxr


def write_encoded(path, sample, codec, rate, picture=False, delay_s=0.0):
    """``sample`` is 16 kHz mono. With a ``picture``, the sound starts ``delay_s`` after it."""
    samples = soxr.resample(np.asarray(sample), 16000, rate)[None]
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", 5, width=32, height=32) if picture else None
        audio = container.add_stream(codec, rate, layout="mono")
        for number in range(int(5 * (delay_s + len(sample) / 16000)) if video else 0):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            frame.pts = number
            container.mux(video.encode(frame))
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(delay_s * rate)
        container.mux([*audio.encode(frame), *audio.encode(None), *(video.encode(None) if video else [])])
    return path
