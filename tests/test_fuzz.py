"""Whatever is done to a file, a reader gives a result or a `DisflError` that names the file."""

import json
import random
from contextlib import suppress

import pytest
import soundfile

from disfl_plugin import DisflError, read_annotations
from disfl_plugin.annotations.formats.registry import FORMATS
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.annotations.picking import fitted
from disfl_plugin.annotations.results import read_results
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.events import Interval
from tests.labelling import write_intervals

ROUNDS = 300
PIECES = [
    *(b'" , ; \t \n \r \x00 \xff \xff\xfe [ ] { } : - . | * \\ --> <NA>'.split(b" ")),
    *b'1e999 nan -1 0 99999999999999999999999 null true [] {} "" \xc2\xb2 \\ud800 \\u0000'.split(),
    b" ",
]
CUT = {
    "id": "u",
    "start": 0,
    "duration": 1,
    "channel": 0,
    "supervisions": [{"start": 0, "text": "uh", "speaker": "s"}],
    "recording": {"sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}], "transforms": []},
}
MANIFESTS = {
    "m.csv": 'ID,wav,start,stop,channel,channel_index,wrd\nu,a.wav,0,800,A,0,"uh, yes"\n',
    "m.json": json.dumps({"u": {"wav": {"file": "a.wav", "start": 0, "stop": 800}, "wrd": "uh"}}),
    "m.jsonl": json.dumps(CUT),
    "m.tsv": "audio_path\tbegin_time\tend_time\tturn_start\na.wav\t0:00.1\t0,5\t1\n",
    "nemo.json": 2 * (json.dumps({"audio_filepath": "a.wav", "offset": 0, "duration": 0.5, "text": "uh"}) + "\n"),
}
KALDI = {
    "wav.scp": "r sph2pipe -c 1 -s 0:9000 a.wav | sox -r 16k - -t wav - trim 80s | ffmpeg -i - -t 1 -f wav - |\n",
    "segments": "u r 0 0.5 0\n",
    "text": "u uh\n",
    "utt2spk": "u s\n",
}


def fuzz(path, read, reach=None):
    """``reach`` keeps the damage to that many bytes from the start."""
    rng, original = random.Random(0), path.read_bytes()
    assert len(read())
    for _ in range(ROUNDS):
        data = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(min(reach or len(data), len(data)) + 1)
            new = rng.choice([rng.choice(PIECES), rng.randbytes(rng.randint(0, 4)), original[start // 2 :][:20]])
            data[start : start + (len(new) if reach else rng.choice([0, 1, 1, 3, 9, len(data)]))] = new
        path.write_bytes(data)
        try:
            read()
        except DisflError as error:
            assert str(path.parent) in str(error) or "a.wav" in str(error), (error, bytes(data[:500]))
    path.write_bytes(original)


@pytest.mark.parametrize("suffix", FORMATS)
def test_label_files(suffix, tmp_path):
    labels = [Interval(0.5, 1, "FP"), Interval(1.5, 2.25, "ELO")]
    write_intervals(path := tmp_path / f"a{suffix}", "events", labels, 3)
    fuzz(path, lambda: [fitted(labels, 3, path) for labels in read_annotations(path)] and read_labels(path))


@pytest.mark.parametrize("name", [*MANIFESTS, *KALDI])
def test_manifests(name, tmp_path, sample):
    soundfile.write(tmp_path / "a.wav", sample[:16000, None].repeat(1, 2), 16000)
    for file, content in (KALDI if name in KALDI else MANIFESTS).items():
        (tmp_path / file).write_text(content)

    def read():
        items = read_manifest(tmp_path if name in KALDI else tmp_path / name)
        with suppress(DisflError):  # which names the audio, wherever the damage has put it
            read_audio(items[0].clip)
        return items

    fuzz(tmp_path / name, read)


def test_results(tmp_path):
    event = {"start": 1, "end": 2, "label": "FP", "sound": "a", "score": 0.5}
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"audio": "a.wav", "duration": 3, "events": [event]}))
    fuzz(path, lambda: read_results(path))


@pytest.mark.parametrize("name", ["a.wav", "a.nist", "a.flac", "a.mp3"])
def test_audio_headers(name, tmp_path, sample):
    soundfile.write(path := tmp_path / name, sample[:8000], 16000)
    fuzz(path, lambda: read_audio(path), 200 if name == "a.nist" else 48)
