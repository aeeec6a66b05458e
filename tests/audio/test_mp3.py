"""MP3 files joined end to end, as ``cat`` joins them."""

import io
import random

import numpy as np
import pytest
import soundfile
import soxr

from disfl_plugin import AudioError, Clip
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.audio.writing import write_edited
from tests.audio.test_audio import lag

PICTURE = random.Random(0).randbytes(200_000)  # as a compressed one does, it holds bytes that look like frames
ID3V1 = b"TAG" + bytes(125)


def id3v2():
    frame = b"APIC" + (len(PICTURE) + 13).to_bytes(4) + b"\0\0" + b"\0image/png\0\3\0" + PICTURE
    return b"ID3\3\0\0" + bytes(len(frame) >> shift & 0x7F for shift in (21, 14, 7, 0)) + frame


def ape():
    item = len(PICTURE).to_bytes(4, "little") + b"\2\0\0\0Cover Art (Front)\0" + PICTURE
    edge = b"APETAGEX" + b"".join(number.to_bytes(4, "little") for number in (2000, len(item) + 32, 1))
    return edge + b"\0\0\0\xa0" + bytes(8) + item + edge + b"\0\0\0\x80" + bytes(8)


def mp3(sample, rate, channels=1, mode="VARIABLE", level=0.5):
    samples = np.outer(soxr.resample(sample.numpy(), 16000, rate), [1] * channels)
    soundfile.write(file := io.BytesIO(), samples, rate, format="MP3", bitrate_mode=mode, compression_level=level)
    return file.getvalue()


JOINS = {
    "rates": lambda x: [mp3(x, 44100), mp3(x, 22050, 2), mp3(x, 48000)],
    "low rate first": lambda x: [mp3(x, 16000, 2), mp3(x, 44100), mp3(x, 16000, 2)],
    "bit rates": lambda x: [mp3(x, 44100, level=0.9), mp3(x, 44100, 1, "CONSTANT", 0), mp3(x, 44100)],
    "cover art": lambda x: [id3v2() + mp3(x, 44100) + ID3V1] * 3,
    "APE tags": lambda x: [mp3(x, 44100) + ape() + ID3V1] * 3,
}


@pytest.mark.parametrize("join", JOINS)
def test_each_part_is_heard_in_its_place(join, sample, tmp_path, caplog):
    (path := tmp_path / "a.mp3").write_bytes(b"".join(JOINS[join](sample)))
    found = read_audio(path)
    # A later part keeps its encoder's delay and padding, as it does in a player.
    assert 0 <= len(found) - 3 * len(sample) < 0.35 * 16000 and not caplog.text
    for number in range(3):
        part = found[number * len(sample) :][: len(sample) + 5000]
        assert np.corrcoef(part[lag(part, sample) :][:100_000], sample[:100_000])[0, 1] > 0.95
    for start_s in (9, 16):
        segment = read_audio(Clip(str(path), start_s, start_s + 2))
        assert abs(lag(segment, found[start_s * 16000 :][:32000])) <= 16
    with (tmp_path / "copy.wav").open("wb") as file:
        write_edited(Clip(str(path)), "copy.wav", file, lambda blocks, _: blocks)
    assert len(read_audio(tmp_path / "copy.wav")) == len(found)


def test_many_changes_of_rate_add_no_silence(sample, tmp_path, caplog):
    parts = b"".join(mp3(sample[:8000], rate) for rate in (44100, 22050, 48000))
    (tmp_path / "a.mp3").write_bytes(parts * 60)
    assert len(read_audio(tmp_path / "a.mp3")) > 90 * 16000 and not caplog.text


@pytest.mark.parametrize("join", ["rates", "cover art"])
@pytest.mark.parametrize("cut_off", [0, 2])
def test_a_part_that_is_cut_off_is_reported(join, cut_off, sample, tmp_path):
    parts = JOINS[join](sample)
    if join == "rates" and not cut_off:
        parts = parts[:1]
    parts[cut_off] = parts[cut_off][:-10_000]
    (tmp_path / "a.mp3").write_bytes(b"".join(parts))
    with pytest.raises(AudioError, match="truncated"):
        read_audio(tmp_path / "a.mp3")
