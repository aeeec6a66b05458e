"""Raw samples from a pipe, as soon as they arrive."""

from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np

from disfl_plugin.defaults import PCM_ENCODINGS
from disfl_plugin.errors import AudioError

_MOST_BYTES = 1 << 20
_FILE_MARKS = (b"RIFF", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"NIST", b"FORM", b"\x1aE\xdf\xa3")


def pcm_chunks(pipe: BufferedIOBase, encoding: str) -> Iterator[np.ndarray]:
    """Mono chunks. A read may end in the middle of a sample."""
    dtype, pending = np.dtype(PCM_ENCODINGS[encoding]), pipe.read(8)
    if pending.startswith(_FILE_MARKS) or pending[4:] == b"ftyp":
        raise AudioError(
            "standard input: this is an audio file, not raw samples; give its name, or add -f s16le to ffmpeg"
        )
    if not pending:
        raise AudioError("standard input: it held no samples")
    while data := pipe.read1(_MOST_BYTES):
        pending += data
        whole = len(pending) // dtype.itemsize
        yield np.frombuffer(pending, dtype, whole).copy()
        pending = pending[whole * dtype.itemsize :]
