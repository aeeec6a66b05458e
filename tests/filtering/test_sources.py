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


def srt(*cues):
    return "\n".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n" for n, text in enumerate(cues, 1))


def textgrid(**tiers):
    """In Praat's short format. Each tier maps the second at which a label starts to the label."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', f"0 9 <exists> {len(tiers)}"]
    for name, labels in tiers.items():
        lines.append(f'"IntervalTier" "{name}" 0 9 {len(labels)}')
        lines += [f'{start} {start + 1} "{text}"' for start, text in labels.items()]
    return "\n".join(lines)


def timed(*words):
    return [{"word": word, "start": index, "end": index + 1} for index, word in enumerate(words)]


def tokens_beside(folder, name, content):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return TranscriptFinder().tokens(find_inputs([folder / "talk.wav"])[0])


PIECES = timed(" A", " well", "-known", " $2", ",000", " deal.")
WHISPER_CPP = {"timestamps": {"from": "00:00:00,000", "to": "00:00:02,000"}, "offsets": {"from": 0, "to": 2000}}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("talk.json", {"text": " A well-known $2,000 deal.", "segments": [{"words": PIECES}]}, None),
        ("talk.json", {"text": "Yes, near it.", "words": timed("Yes", "near", "it")}, None),
        ("talk.json", {"text": "Before an edit.", "words": timed("Near", "it")}, "Near it"),
        ("talk.json", {"transcription": [WHISPER_CPP | {"text": " Near it."}]}, "Near it."),
        ("talk.srt", srt("<u>No</u> no", "No no", "No <u>no</u>", "<u>No</u> no", "No <u>no</u>"), "No no No no"),
        ("talk.srt", srt("No.", "No."), "No. No."),
        ("talk.srt", srt("- Near it?\n- Yes.", ">> \u266a La la \u266a", "-5 now"), "Near it? Yes. La la -5 now"),
        ("talk.ctm", "talk 1 0 1 !SIL\ntalk 1 2 1 it\ntalk 1 1 1 near(2)\n", "near it"),
        ("talk.txt", "0:00\nNear it.\n00:00:04 Yes.\n3:30 is fine.", "Near it. Yes. 3:30 is fine."),
        (
            "talk.TextGrid",
            textgrid(Anna={0: "Near the window.", 2: "Yes.", 4: "For two."}),
            "Near the window. Yes. For two.",
        ),
    ],
)
def test_the_words_are_the_spoken_ones_as_tools_write_them(tmp_path, name, content, expected):
    tokens = tokens_beside(tmp_path, name, content)
    assert [token.text for token in tokens] == (expected or content["text"]).split()


WHISPER_X = [{"speaker": "ANNA", "words": timed("Near")}, {"speaker": "BOB", "words": timed("Yes.")}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("talk.txt", "[00:00:01] ANNA: Near\n[00:00:02] BOB: Yes.\n[00:00:03] ANNA: Near\n"),
        ("talk.txt", "ANNA  0:01  \nNear\n\nBOB  0:02  \nYes.\n\nANNA  0:03  \nNear\n"),
        ("talk.srt", srt("ANNA: Near", "BOB: Yes.\nANNA: Near")),
        ("talk.json", {"segments": [*WHISPER_X, WHISPER_X[0]]}),
        ("talk.TextGrid", textgrid(**{"ANNA - words": {0: "Near", 4: "Near"}, "BOB - words": {2: "Yes."}})),
    ],
)
def test_speakers_take_their_turns_in_order(tmp_path, name, content):
    assert tokens_beside(tmp_path, name, content) == [("Near", "ANNA"), ("Yes.", "BOB"), ("Near", "ANNA")]


def test_a_textgrid_that_is_passed_over_says_why(tmp_path):
    with pytest.raises(AudioError, match="which of its tiers"):
        tokens_beside(tmp_path, "talk.TextGrid", textgrid(Said={0: "Near it."}, Gloss={0: "Close by."}))
    with pytest.raises(AudioError, match="no transcript"):
        tokens_beside(tmp_path, "talk.TextGrid", textgrid(fillers={0: "uh", 2: "um"}))
