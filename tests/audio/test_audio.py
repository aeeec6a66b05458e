import json

import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr
import torch

from disfl_plugin.audio.reading import Clip, duration_of, read_audio
from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.errors import AudioError
from tests.media import write_encoded


def error_db(found, expected):
    return 10 * torch.log10((found[: len(expected)] - expected).square().sum() / expected.square().sum())


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.wav", "PCM_U8", 16000),
        ("a.wav", "PCM_24", 44100),
        ("a.wav", "PCM_32", 32000),
        ("a.wav", "ALAW", 16000),
        ("a.aiff", "PCM_16", 16000),
        ("a.ogg", "VORBIS", 44100),
        ("a.nist", "ULAW", 16000),
        ("a.wav", "FLOAT", 96000),
        ("a.wav", "ULAW", 16000),
        ("é b:1.FLAC", "PCM_16", 22050),
        ("a.mp3", None, 48000),
        ("a.ogg", "OPUS", 48000),
        ("a.nist", "PCM_16", 16000),
    ],
)
def test_formats_give_the_same_samples_at_the_same_times(tmp_path, sample, name, subtype, rate):
    soundfile.write(tmp_path / name, soxr.resample(sample.numpy(), 16000, rate), rate, subtype)
    found = read_audio(tmp_path / name)
    assert abs(len(found) - len(sample)) <= 2
    assert error_db(found, sample[:-2]) < -12


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 2), (1,) * 8])
def test_channels_are_mixed_without_cancelling(tmp_path, sample, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(sample, gains), 16000, "FLOAT")
    assert error_db(read_audio(tmp_path / "a.wav"), sample) < -60


@pytest.mark.parametrize("counts", [(1, 2), (2, 1)])
def test_joined_mono_and_stereo_mp3_files_are_read_whole(tmp_path, sample, counts):
    path, wide = tmp_path / "a.mp3", soxr.resample(sample.numpy(), 16000, 44100)
    for count in counts:
        channels = np.outer(wide, [1] * count)
        soundfile.write(tmp_path / f"{count}.mp3", channels, 44100, bitrate_mode="CONSTANT", compression_level=0.5)
    path.write_bytes(b"".join((tmp_path / f"{count}.mp3").read_bytes() for count in counts))
    found = read_audio(Clip(str(path), channel=counts[0] - 1))
    second = found[len(sample) :]
    assert np.corrcoef(second[lag(second, sample) :][:100_000], sample[:100_000])[0, 1] > 0.95


def test_a_tensor_equals_its_file(tmp_path):
    waveform = torch.randn(2, 200_000) / 9
    soundfile.write(tmp_path / "a.wav", waveform.T, 44100, "FLOAT")
    assert torch.equal(read_audio(waveform, 44100), read_audio(tmp_path / "a.wav"))


def test_nan_and_a_wrong_shape_are_refused():
    with pytest.raises(AudioError, match="NaN"):
        read_audio(torch.tensor([0, torch.nan]))
    with pytest.raises(AudioError, match="channels, time"):
        read_audio(torch.zeros(16000, 2))


def test_manifests_name_parts_of_files(tmp_path, sample):
    soundfile.write(tmp_path / "a.wav", sample[::2], 8000, "FLOAT")
    (tmp_path / "m.csv").write_text("ID,wav,start,stop\nx,$data_root/a.wav,8000,12000\n")
    (tmp_path / "m.json").write_text(json.dumps({"x": {"wav": {"file": "a.wav", "start": 8000, "stop": 12000}}}))
    first, second = find_inputs([tmp_path / "m.csv", tmp_path / "m.json"])
    assert first.clip == second.clip == Clip(str(tmp_path / "a.wav"), 1.0, 1.5)
    assert torch.equal(read_audio(first.clip), read_audio(tmp_path / "a.wav")[16000:24000])


def lag(found, expected):
    return int(scipy.signal.correlate(found, expected).argmax()) - len(expected) + 1


ENCODED = [
    ("a.m4a", "aac", 44100),
    ("a.m4a", "alac", 48000),
    ("a.mp3", "libmp3lame", 8000),
    ("a.mp3", "libmp3lame", 44100),
    ("a.opus", "libopus", 48000),
    ("a.webm", "libopus", 48000),
    ("a.flac", "flac", 22050),
    ("a.wav", "pcm_s16le", 11025),
]


@pytest.mark.parametrize(("name", "codec", "rate"), ENCODED)
def test_times_are_right_in_a_whole_file_and_in_a_segment(tmp_path, sample, name, codec, rate):
    long = sample.repeat(4)
    path = write_encoded(tmp_path / name, long, codec, rate)
    assert abs(lag(read_audio(path), long)) <= 1 and duration_of(path) == pytest.approx(len(long) / 16000, abs=0.03)
    for start_s in (0.5, 3.25, 17.0):
        part = read_audio(Clip(str(path), start_s, start_s + 3))
        assert len(part) == 48000 and abs(lag(part, long[round(start_s * 16000) :][:48000])) <= 16  # 1 ms


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.MOV", "aac"), ("a.mkv", "libopus")])
@pytest.mark.parametrize("delay_s", [0, 0.6])
def test_the_sound_of_a_video_has_the_pictures_times(tmp_path, sample, name, codec, delay_s):
    path = write_encoded(tmp_path / name, sample, codec, 48000, True, delay_s)
    assert lag(read_audio(path), sample) == pytest.approx(delay_s * 16000, abs=16)
    part = read_audio(Clip(str(path), 3 + delay_s, 5 + delay_s))
    assert abs(lag(part, sample[48000:80000])) <= 16


def test_channel_picks_one_side_of_a_call_in_every_command(tmp_path, sample, disfl, tagger):
    other = torch.cat([sample[:24000], torch.zeros(len(sample) - 24000)])
    soundfile.write(call := tmp_path / "call.wav", torch.stack([other, sample], 1), 16000, "FLOAT")
    expected = tagger.tag(sample).to_json()["events"]
    for command, side, events in [("tag", "B", expected), ("tag", "left", []), ("transcribe", "1", expected)]:
        found = json.loads(disfl(command, call, "--channel", side, "--format", "jsonl")[1])["events"]
        # A transcript also names each event's word.
        assert [{name: event[name] for name in event if name != "word"} for event in found] == events
    assert disfl("clean", call, "--channel", "right", "--dry-run")[1].count("filler") == 2
    code, _, err = disfl("tag", call, "--channel", "2")
    assert code == 1 and "no channel 2; it has 2" in err


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.nist", "a.aiff", "a.mkv", "a.mp4"])
def test_a_truncated_file_is_refused(tmp_path, sample, name):
    if (path := tmp_path / name).suffix in (".mkv", ".mp4"):
        write_encoded(path, sample, "aac", 16000, picture=True)
    else:
        soundfile.write(path, sample, 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match=r"truncated|damaged"):
        read_audio(path)


def test_a_wav_header_that_lies_about_its_length(tmp_path, sample):
    soundfile.write(path := tmp_path / "a.wav", sample, 16000)
    data = path.read_bytes()

    def stating(size):
        path.write_bytes(data[:40] + size.to_bytes(4, "little") + data[44:])
        return path

    for size, cause in [(2_000_000_000, "truncated"), (32000, "but it holds")]:
        with pytest.raises(AudioError, match=cause):
            read_audio(stating(size))
    for unfilled in (0, 0xFFFFFFFF):  # as written to a pipe
        assert len(read_audio(stating(unfilled))) == len(sample)


def test_audio_past_a_limit_is_refused_from_its_header(tmp_path):
    soundfile.write(tmp_path / "wide.wav", np.zeros((100, 65)), 16000)
    soundfile.write(long := tmp_path / "long.flac", np.zeros(9000), 8000)
    data = bytearray(long.read_bytes())
    data[22:26] = (101 * 3600 * 8000).to_bytes(4, "big")
    long.write_bytes(data)
    soundfile.write(tmp_path / "nan.wav", np.array([0.1, np.nan] * 99), 16000, "FLOAT")
    for name, cause in [("wide.wav", "65 channels"), ("long.flac", "101 hours"), ("nan.wav", "NaN")]:
        with pytest.raises(AudioError, match=cause):
            read_audio(tmp_path / name)


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.m4a", "aac")])
def test_damage_in_the_middle_is_reported_and_moves_nothing(tmp_path, sample, name, codec, caplog):
    data = bytearray(write_encoded(path := tmp_path / name, sample, codec, 16000).read_bytes())
    data[len(data) * 35 // 100 : len(data) * 45 // 100] = bytes(len(data) * 45 // 100 - len(data) * 35 // 100)
    path.write_bytes(data)
    assert lag(read_audio(path)[64000:], sample[64000:]) == 0 and "damaged or missing" in caplog.text


def test_sphere_that_ffmpeg_cannot_unpack_gets_the_command_that_converts_it(tmp_path):
    fields = "channel_count -i 2\nsample_rate -i 8000\nsample_n_bytes -i 1\nsample_count -i 8000\n"
    header = f"NIST_1A\n   1024\n{fields}sample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    (path := tmp_path / "fe 03.sph").write_bytes(header.encode().ljust(1024) + b"ajkg\2" + bytes(99))
    with pytest.raises(AudioError, match=r"sph2pipe -f wav -p '.*fe 03\.sph' '.*fe 03\.pcm\.wav'"):
        read_audio(path)
