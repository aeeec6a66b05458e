"""MP3 files that were joined end to end.

Each part keeps its own tags and its own header. FFmpeg takes the bytes of a later part's cover art for damaged
frames, and guesses the file's length from the first part's bit rate. So the tags are hidden from it, and the length
is taken from every part's header.
"""

import io
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

# The header of an ID3v2 tag up to its first frame's name, or that of an APEv2 tag.
_TAG = re.compile(rb"ID3[\x02-\x04]\x00[\x00-\xf0][\x00-\x7f]{4}[A-Z\x00][A-Z0-9\x00]{2}|APETAGEX.{15}[\xa0\xe0]", re.S)
_TAG_HEADER_BYTES = 32
_ID3V1_BYTES = 128
_SMALL_TAG_BYTES = 4096  # FFmpeg passes over this much at a file's end by itself
_FIRST_FRAME_BYTES = 192  # enough for its headers
_SCAN_BYTES = 1 << 20
_RATES = (44_100, 48_000, 32_000)  # of MPEG-1
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # for the version bits of MPEG-1, 2 and 2.5
_ENCODER_DELAY = 576  # samples

ByteRange = tuple[int, int]


@dataclass(frozen=True)
class Layout:
    """``hidden`` are the tags that FFmpeg must not see. ``stated_s`` is the least that the headers promise."""

    hidden: tuple[ByteRange, ...]
    stated_s: float
    changes_rate: bool = False


class _Part(NamedTuple):
    """The size is in bytes. It and the duration are 0 where no header states them."""

    rate: int
    size: int
    duration_s: float


def layout_of(path: str) -> Layout:
    status = Path(path).stat()
    return _layout(path, status.st_size, status.st_mtime_ns)


@lru_cache(256)
def _layout(path: str, size: int, _modified: int) -> Layout:
    with Path(path).open("rb") as file:
        start = _after_tags(file, 0)
        first = _part_at(file, start)
        if first and first.size and start + first.size + _ID3V1_BYTES >= size:  # the usual file: one part
            return Layout((), first.duration_s)
        tags = _find_tags(file, start, size)
        hidden = [(begin, end) for begin, end in tags if size - begin > _SMALL_TAG_BYTES]
        parts = list(_parts(file, start, tags))
    return Layout(tuple(hidden), sum(part.duration_s for part in parts), len({part.rate for part in parts}) > 1)


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _tag_size(header: bytes) -> int:
    """In bytes, or 0 if no tag begins here."""
    if header.startswith(b"TAG"):
        return _ID3V1_BYTES
    if not _TAG.match(header):
        return 0
    if header.startswith(b"APE"):
        return _TAG_HEADER_BYTES + int.from_bytes(header[12:16], "little")
    body = sum(byte << shift for byte, shift in zip(header[6:10], (21, 14, 7, 0), strict=True))
    has_footer = header[5] & 0x10
    return body + (20 if has_footer else 10)


def _after_tags(file: BinaryIO, position: int) -> int:
    while size := _tag_size(_read(file, position, _TAG_HEADER_BYTES)):
        position += size
    return position


def _find_tags(file: BinaryIO, position: int, size: int) -> list[ByteRange]:
    """Each run of tags from ``position`` on. Parts without a header do not say where they end, so all is searched."""
    tags: list[ByteRange] = []
    while position < size:
        found = _TAG.search(_read(file, position, _SCAN_BYTES + _TAG_HEADER_BYTES))
        if not found:
            position += _SCAN_BYTES
            continue
        begin = position + found.start()
        end = _after_tags(file, begin)
        if end > size:  # cut off, or no tag after all
            position = begin + 1
            continue
        before = begin - _ID3V1_BYTES
        if before >= (tags[-1][1] if tags else 0) and _read(file, before, 3) == b"TAG":
            begin = before
        tags.append((begin, end))
        position = end
    return tags


def _part_at(file: BinaryIO, position: int) -> _Part | None:
    """What the frame at ``position`` says of the part that it begins, if a frame is there."""
    frame = _read(file, position, _FIRST_FRAME_BYTES).ljust(_FIRST_FRAME_BYTES, b"\0")
    if frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:  # the sync bits, and layer III
        return None
    divisor = _RATE_DIVISORS.get(frame[1] >> 3 & 3)
    rate_index = frame[2] >> 2 & 3
    if divisor is None or rate_index >= len(_RATES):
        return None
    rate = _RATES[rate_index] // divisor
    is_mono = frame[3] >> 6 == 3
    side_info_bytes = (17 if is_mono else 32) if divisor == 1 else (9 if is_mono else 17)
    header = frame[4 + side_info_bytes :]
    has_frame_count = header[7] & 1
    has_size = header[7] & 2
    if header[:4] not in (b"Xing", b"Info") or not has_frame_count:
        return _Part(rate, 0, 0.0)
    frame_samples = 1152 if divisor == 1 else 576
    samples = int.from_bytes(header[8:12]) * frame_samples - _unplayed_samples(header, frame_samples)
    return _Part(rate, int.from_bytes(header[12:16]) if has_size else 0, max(samples, 0) / rate)


def _unplayed_samples(header: bytes, frame_samples: int) -> int:
    """The encoder's delay and padding: as LAME's extension of the Xing header has them, or the most they may be."""
    if header[120:124] not in (b"LAME", b"Lavf", b"Lavc"):
        return _ENCODER_DELAY + 2 * frame_samples
    delay, padding = divmod(int.from_bytes(header[141:144]), 1 << 12)
    return delay + padding


def _parts(file: BinaryIO, position: int, tags: list[ByteRange]) -> Iterator[_Part]:
    """A part ends where its header says, or at the next tag if that comes first."""
    while True:
        next_tag = bisect_right(tags, (position, position))
        ends = [begin for begin, _ in tags[next_tag : next_tag + 1]]
        if part := _part_at(file, position):
            yield part
            if part.size:
                ends.append(position + part.size)
        if not ends:
            return
        position = _after_tags(file, min(ends))


class WithoutTags(io.FileIO):
    """A file to read and seek in, as if the ``hidden`` bytes were not there."""

    def __init__(self, path: str, hidden: tuple[ByteRange, ...]) -> None:
        super().__init__(path)
        size = super().seek(0, io.SEEK_END)
        self._starts = [0, *(end for _, end in hidden)]  # of each stretch that is kept, in the file
        ends = [*(begin for begin, _ in hidden), size]
        lengths = (end - start for start, end in zip(self._starts, ends, strict=True))
        self._shown_starts = list(accumulate(lengths, initial=0))  # the last is the size that is shown
        self._position = 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._shown_starts[-1]}
        self._position = max(origins.get(whence, 0) + offset, 0)
        return self._position

    def read(self, size: Any = -1, /) -> bytes:
        """Up to ``size`` bytes, and no further than the next hidden ones."""
        stretch = bisect_right(self._shown_starts, self._position) - 1
        if stretch >= len(self._starts):
            return b""
        left = self._shown_starts[stretch + 1] - self._position
        super().seek(self._starts[stretch] + self._position - self._shown_starts[stretch])
        data = super().read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data
