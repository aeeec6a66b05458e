"""`clean --apply` cuts only for a known reason."""

import json

import pytest

from disfl_plugin import Annotation, DisflError, Event, Word, write_annotations
from disfl_plugin.cleaning.lists import read_cut_list

TALK = Annotation(audio="talk.wav", duration=10)
TAGS = [Event(1, 2, "FP"), Event(2.2, 2.6, "ELO", word_span=(1.75, 2.6))]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", "start,end,text\n0.5,9,so this is\n", "row 2"),
        ("a.csv", "Start;End;Utterance\n0,5;9;so this is\n", "row 2"),
        ("a.csv", "start,end,,\n0.5,9,so this is,\n", "row 2"),
        ("a.csv", "start,end,sound\n0.5,9,voice\n", "row 2"),
        ("a.csv", "start,end,Spk ID\n0.5,9,3\n", "row 2"),
        ("a.csv", "ID,wav,start,end\ntalk,talk.wav,0.5,9\n", "row 2"),
        ("a.csv", "start,end,speaker\n0.5,9,1\n", "row 2"),
        ("a.csv", "start,end,label\n0,0.4,filler\n0.5,9,book\n", "row 3"),
        ("a.txt", "0\t0.4\tfiller\n0.5\t9\tbook\n", "line 2"),
        ("a.json", '[{"start": 0.5, "end": 9, "text": "so this is"}]', "entry 1"),
        ("a.json", '{"text": "so", "segments": [{"start": 0.5, "end": 9, "text": "so"}]}', "entry 1"),
        ("a.jsonl", '{"start": 0.5, "end": 9, "sentence": "so this is"}', "line 1"),
        ("a.srt", "1\n00:00:00,500 --> 00:00:09,000\nsilence\n", "line 2"),
        ("a.ctm", "talk A 0.5 1 cut\n", "line 1"),
    ],
)
def test_what_may_be_speech_is_refused_by_row(name, text, place, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(DisflError, match=f"{name}, {place}: .*(marks speech|no known reason)"):
        read_cut_list(tmp_path / name, TALK)


@pytest.mark.parametrize("label", ["", "cut", "Filler", "silence", "block", "elongation", "FP", "um", "q.wav@1-2.5"])
def test_a_known_reason_is_cut(label, tmp_path):
    (tmp_path / "a.csv").write_text(f"start,end,reason\n1,2,{label}\n")
    assert read_cut_list(tmp_path / "a.csv", TALK) == [(1, 2, label)]


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "tagged.jsonl", "transcribed.jsonl"])
def test_no_cut_enters_the_word_around_an_elongation(name, tmp_path):
    transcript = {"text": "so", "tagged": "so", "words": [Word("so", 0, 1)]} if "transcribed" in name else {}
    tags = Annotation(audio="talk.wav", duration=10, events=TAGS, **transcript)
    if name.startswith("a."):
        write_annotations(tmp_path / name, [tags])
    else:
        (tmp_path / name).write_text(json.dumps(tags.to_json()))
    assert read_cut_list(tmp_path / name, TALK) == [(1, 1.75, "FP")]


def test_rows_that_name_another_audio_file_are_not_cut(tmp_path):
    (tmp_path / "a.csv").write_text("wav,start,end,label\ncalls/talk.wav,1,2,FP\ncalls/other.wav,3,4,FP\n")
    assert read_cut_list(tmp_path / "a.csv", TALK) == [(1, 2, "FP")]
