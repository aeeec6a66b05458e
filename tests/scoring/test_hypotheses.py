import json

import pytest

from disfl_plugin import DisflError, score_files

WORDS = [{"word": "uh", "start": 0, "end": 1, "label": "FP"}, {"word": "go", "start": 1, "end": 2}]
SRT = "1\n00:00:00,000 --> 00:00:02,000\n{}\n"
HYPOTHESES = {
    "text": {"text": "a go\nb see me\n"},
    "kaldi": {"kaldi/text": "a go\r\nb\tsee me\r\n"},
    "lines.jsonl": {"lines.jsonl": '{"id": "a", "text": "go"}\n{"id": "b", "text": "see me"}\n'},
    "verbatim.json": {
        "verbatim.json": json.dumps({"audio": "a.wav", "text": "uh go", "words": WORDS, "events": []})
        + '\n{"id": "b", "text": "see me"}'
    },
    "words.ctm": {"words.ctm": "a 1 0 1 go\nb 1 0 1 see\nb 1 1 1 me\n"},
    "hyp.csv": {"hyp.csv": "ID,wav,wrd\na,a.wav,go\nb,b.wav,see me\n"},
    "hyp.json": {"hyp.json": json.dumps({"a": {"wav": "a.wav", "wrd": "go"}, "b": {"wav": "b.wav", "wrd": "see me"}})},
    "plain": {"plain/a.txt": "Go.", "plain/b.txt": "P: See\nme."},
    "mixed": {"mixed/a.srt": SRT.format("Go."), "mixed/b.json": '{"text": " See me.", "segments": []}'},
}


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "test.csv").write_text("ID,wav,wrd\na,a.wav,D: uh go home\nb,b.wav,see you\n")
    return tmp_path / "test.csv"


@pytest.mark.parametrize("name", HYPOTHESES)
def test_every_kind_of_hypothesis_gives_the_same_wer(tmp_path, manifest, name):
    for file, text in HYPOTHESES[name].items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(text)
    figure = score_files(tmp_path / name, manifest=manifest)["wer"]
    assert (figure.estimate.value, figure.recordings) == (50, 2)


def test_written_fillers_with_times_are_scored_as_events_and_without_times_refused(tmp_path, manifest):
    (tmp_path / "labels.csv").write_text("ID,start,end,label\na,0,1,FP\n")
    (tmp_path / "words.ctm").write_text("a 1 0 1 uh\na 1 1 1 go\n")
    (tmp_path / "text").write_text("a uh go\nb\n")
    assert score_files(tmp_path / "words.ctm", tmp_path / "labels.csv")["filler_f1"].estimate.value == 1
    with pytest.raises(DisflError, match="no times"):
        score_files(tmp_path / "text", tmp_path / "labels.csv", manifest)
