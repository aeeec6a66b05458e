"""Kaldi's segments, and the commands in wav.scp, which are followed and never run."""

import shutil
import subprocess

import lhotse
import pytest
import torch

from disfl_plugin import Clip, DisflError
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest

WHOLE = (0, None)
COMMANDS = [
    ("sox {} -t wav -", WHOLE, None),
    ("/usr/bin/sox -c 2 -t wavpcm -e signed-integer {} -t wavpcm -", WHOLE, None),
    ("sox '{}' --bits 16 -e signed -r 16k -c 1 -t wav - 2>/dev/null", WHOLE, None),
    ("sox {} -t wav - remix 2", WHOLE, 1),
    ("sox {} -t .wav - channels 1 remix 1", WHOLE, None),
    ("sox {} -c 1 -t wav - | sox - -t wav - remix 1", WHOLE, None),
    ("sox -R -V1 {} -t wav - remix 1,2 rate -v 16000 dither", WHOLE, None),
    ("sox {} -t wav - remix 1 trim 1.5 2", (1.5, 3.5), 0),
    ("sox {} -t wav - trim 16000s =0:03 gain -n -3", (1, 3), None),
    ("cat {} | sox -t wav - -t wav - trim 1 | sox --vol 0.7 -t wav - -t wav - remix 2 trim 1 2", (2, 4), 1),
    ("sph2pipe -f wav -p -c 2 {} | sox -R -t wav - -t wav - rate 16000 dither", WHOLE, 1),
    ("sph2pipe {} -f wav -c 1 -p -t 1:2.5", (1, 2.5), 0),
    ("sph2pipe -f rif -s 16000: {}", (1, None), None),
    ("flac -c -d -s {}", WHOLE, None),
    ("flac --decode --stdout {} | sox - -b 16 -t wav -r 16000 -c 1 -", WHOLE, None),
    ("ffmpeg -nostdin -loglevel error -i {} -vn -ac 1 -ar 16000 -acodec pcm_s16le -f wav -", WHOLE, None),
    ("ffmpeg -ss 1 -i {} -ss 0.5 -t 2 -af 'pan=mono|c0=c1' -f wav pipe:1", (1.5, 3.5), 1),
    ("ffmpeg -i {} -ss 00:00:01 -to 3 -map_channel 0.0.0 -f wav -", (1, 3), 0),
]


def kaldi_clips(call, command, segments=""):
    call.with_name("wav.scp").write_text(f"r {command.format(call)}\n")
    if segments:
        call.with_name("segments").write_text(segments)
    return [item.clip for item in read_manifest(call.parent)]


@pytest.mark.parametrize(("command", "span", "channel"), COMMANDS)
def test_a_conversion_is_followed(command, span, channel, call):
    assert kaldi_clips(call, f"{command} |") == [Clip(str(call), *span, channel)]


@pytest.mark.skipif(not shutil.which("sox"), reason="sox is not installed")
@pytest.mark.parametrize("command", [command for command, *_ in COMMANDS if command.startswith(("sox", "cat"))])
def test_sox_gives_the_same_sound(command, call):
    output = call.with_name("output.wav")
    output.write_bytes(subprocess.run(command.format(call), shell=True, capture_output=True, check=True).stdout)
    (clip,) = kaldi_clips(call, f"{command} |")
    assert torch.cosine_similarity(read_audio(clip), read_audio(output), 0) > 0.999


@pytest.mark.parametrize(
    ("command", "part"),
    [
        ("sox {} -t wav - speed 0.9", "speed 0.9"),
        ("sox {} -t wav - trim 0 1 pad 1", "pad 1"),
        ("sox {} -t wav - trim 0 -1", "trim -1"),
        ("sox {} -t wav - reverse", "reverse"),
        ("sox -r 8000 {} -t wav -", "-r 8000"),
        ("sox -t raw -r 16000 {} -t wav -", "-t raw"),
        ("sox -m {0} {0} -t wav -", "-m"),
        ("sox {0} {0} -t wav -", "call.wav"),
        ("sox {} -t gsm - | sox -t gsm - -t wav -", "gsm"),
        ("sox $DATA/a.wav -t wav -", "DATA"),
        ("sox {} -t wav -; true", ";"),
        ("flac -c -d --skip=100 {}", "--skip"),
        ("ffmpeg -i {} -af atempo=1.1 -f wav -", "atempo"),
        ("ffmpeg -f s16le -i {} -f wav -", "s16le"),
        ("ffmpeg -i {} -map 0:a:1 -f wav -", "0:a:1"),
        ("cat {} | wav-reverberate --shift-output=true - -", "wav-reverberate"),
    ],
)
def test_an_effect_that_cannot_be_reproduced_is_refused(command, part, call):
    with pytest.raises(DisflError, match=f"wav.scp, line 1: commands are not run.*{part}"):
        kaldi_clips(call, f"{command} |")


def test_the_fifth_field_of_a_segment_counts_channels_from_0(call):
    clips = kaldi_clips(call, "{}", "a r 1 2 0\nb r 1 -1.0 1\nc r 1 2\n")
    assert clips == [Clip(str(call), 1, 2, 0), Clip(str(call), 1, None, 1), Clip(str(call), 1, 2)]
    assert [item.clip for item in read_manifest(call.with_name("wav.scp"))] == clips


def test_a_segment_lies_within_what_the_command_leaves(call):
    clips = kaldi_clips(call, "sox {} -t wav - remix 2 trim 1 4 |", "a r 1 2 0\nb r 3 -1\n")
    assert clips == [Clip(str(call), 2, 3, 1), Clip(str(call), 4, 5, 1)]
    with pytest.raises(DisflError, match="leaves another"):
        kaldi_clips(call, "sox {} -t wav - remix 1 |", "a r 1 2 1\n")


def test_an_empty_segments_file_does_not_mean_whole_recordings(call):
    with pytest.raises(DisflError, match="segments: the file is empty"):
        kaldi_clips(call, "{}", "\n")


def test_a_folder_that_lhotse_exported(call, tmp_path):
    recordings = lhotse.RecordingSet.from_recordings([lhotse.Recording.from_file(call)])
    said = lhotse.SupervisionSegment("u", "call", 1, 2, 1, "uh", speaker="s")
    lhotse.kaldi.export_to_kaldi(recordings, lhotse.SupervisionSet.from_segments([said]), tmp_path / "data")
    (item,) = read_manifest(tmp_path / "data")
    assert (item.clip, item.transcript) == (Clip(str(call), 1, 3, 1), "uh")


@pytest.mark.parametrize("command", ["sox {} -c 1 -t wav - |", "ffmpeg -i {} -ac 1 -f wav - |"])
def test_the_only_channel_of_a_mix_is_the_mix(command, call):
    assert kaldi_clips(call, command, "a r 1 2 0\n") == [Clip(str(call), 1, 2)]
