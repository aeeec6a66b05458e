import json

import pytest

from disfl_plugin import AudioError
from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.filtering.sources import TranscriptFinder

SEGMENT = {"id": 0, "seek": 0, "start": 0.0, "end": 2.0, "text": " Near the window.", "tokens": [50364, 22200]}
TIMED = [{"word": f" {word}", "start": 0.0, "end": 0.0, "probability": 0.9} for word in ("Near", "the", "window.")]
FILES = {
    "talk.txt": "Near the\r\nwindow.".encode("utf-16"),
    "TALK.LAB": b"\xef\xbb\xbfNear the window.",
    "talk.srt": b"1\n00:00:00,000 --> 00:00:01,000\n<i>Near</i> the\n\n2\n00:00:01,000 --> 00:00:02,000\nwindow.\n",
    "talk.vtt": b"WEBVTT\n\n00:00.000 --> 00:02.000\n<v Anna>Near the window.\n",
    "talk.ctm": b"talk 1 0.0 0.3 Near\ntalk 1 0.3 0.1 the\nother 1 0.1 0.1 no\ntalk 1 0.4 0.5 window.\n",
    "talk.json": json.dumps({"text": SEGMENT["text"], "segments": [SEGMENT], "language": "en"}).encode(),
    "talk.wav.json": json.dumps({"text": SEGMENT["text"], "segments": [SEGMENT | {"words": TIMED}]}).encode(),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("given", ["nothing", "file", "folder"])
def test_every_format_gives_the_same_words(tmp_path, name, given):
    (tmp_path / name).write_bytes(FILES[name])
    (item,) = find_inputs([tmp_path / "talk.wav"])
    finder = TranscriptFinder({"nothing": None, "file": tmp_path / name, "folder": tmp_path}[given])
    assert [token.text for token in finder.tokens(item)] == ["Near", "the", "window."]


def test_tags_beside_a_recording_are_no_transcript(tmp_path):
    (tmp_path / "talk.txt").write_text("1.0\t1.5\tFP\n")
    (tmp_path / "talk.json").write_text('{"cuts": [{"start": 1.0, "end": 1.5}]}')
    with pytest.raises(AudioError, match="no transcript"):
        TranscriptFinder().tokens(find_inputs([tmp_path / "talk.wav"])[0])


def test_plain_text_cannot_stand_for_two_recordings(tmp_path):
    (tmp_path / "text.txt").write_text("hello")
    with pytest.raises(AudioError, match="which part"):
        TranscriptFinder(tmp_path / "text.txt", 2).tokens(find_inputs([tmp_path / "talk.wav"])[0])
