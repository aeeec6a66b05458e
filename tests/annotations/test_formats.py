"""Each format carries what it can of an annotation, and is read as its own documentation describes it."""

import json

import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from disfl_plugin import Annotation, DisflError, Event, Word, read_annotations, write_annotations
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.annotations.results import read_results
from disfl_plugin.annotations.tiers import text_of

EVENTS = [
    Event(0.5, 0.9, "FP", "a", 0.75, speaker="ann"),
    Event(2.0, 2.4, "ELO", "i", 0.5, word_span=(1.8, 2.5), speaker="bo", word="the"),
]
WORDS = [
    Word("uh", 0.5, 0.9, label="FP", speaker="ann"),
    Word("I", 1.0, 1.2, label="REP", speaker="bo"),
    Word("I", 1.3, 1.5, speaker="bo"),
]
CALL = Annotation(audio="call.wav", channel=1, duration=3, events=EVENTS, words=WORDS, text="uh I I", tagged="I I")

SETTINGS = " align:start position:0%"
YOUTUBE = f"""WEBVTT
Kind: captions
Language: en

00:00:00.160 --> 00:00:02.310{SETTINGS}
\x20
so<00:00:00.480><c> um</c><00:00:00.800><c.colorE5E5E5> no</c><00:00:01.120><c> no</c>

00:00:02.310 --> 00:00:02.320{SETTINGS}
so um no no
\x20

00:00:02.320 --> 00:00:03.000{SETTINGS}
so um no no
yes

00:00:03.000 --> 00:00:03.010{SETTINGS}
yes
\x20

00:00:03.010 --> 00:00:04.000{SETTINGS}
yes
yes

00:00:04.000 --> 00:00:06.000{SETTINGS}
yes
\x20

00:00:06.000 --> 00:00:07.000{SETTINGS}
\x20
yes<00:00:06.500><c> 2</c>
"""


def read_text_as(name, text, folder):
    (folder / name).write_text(text, encoding="utf-8")
    return read_annotations(folder / name)


def said(annotations):
    return " ".join(word.word for annotation in annotations for word in annotation.words)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl"])
def test_tables_and_json_carry_every_field(name, tmp_path):
    write_annotations(tmp_path / name, [CALL])
    (read,) = read_annotations(tmp_path / name)
    assert (read.channel, read.events, read.events[1].word_span) == (1, EVENTS, (1.8, 2.5))
    write_annotations(tmp_path / name, [CALL], "recognised")
    assert read_annotations(tmp_path / name)[0].words == WORDS


@pytest.mark.parametrize(("tier", "field"), [("events", "events"), ("aligned", "words")])
def test_a_textgrid_has_the_speakers_on_a_tier_of_their_own(tier, field, tmp_path):
    write_annotations(path := tmp_path / "a.TextGrid", [CALL], tier)
    assert textgrid.openTextgrid(str(path), False).tierNames == (f"{tier} B", f"{tier} B speaker")
    (read,) = read_annotations(path, [tier])
    expected = [(span.span, text_of(span), span.speaker) for span in getattr(CALL, field)]
    assert [(span.span, text_of(span), span.speaker) for span in getattr(read, field)] == expected


def test_a_textgrids_speakers_are_replaced_with_their_tier_unless_they_were_edited(tmp_path):
    nameless = Annotation(channel=1, events=[Event(1, 2, "FP")])
    write_annotations(path := tmp_path / "a.TextGrid", [CALL])
    write_annotations(path, [nameless])
    assert textgrid.openTextgrid(str(path), False).tierNames == ("events B",)
    write_annotations(path, [CALL])
    path.write_text(path.read_text().replace('"ann"', '"Ann Lee"'))
    with pytest.raises(DisflError, match="would be lost"):
        write_annotations(path, [CALL])


def test_a_line_of_results_is_the_whole_annotation(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps(CALL.to_json()))
    (read,) = read_results(tmp_path / "a.jsonl")
    assert read.named_as(CALL) == CALL and read.channel == 1 and read.events[1].word_span == (1.8, 2.5)


@pytest.mark.parametrize("name", ["a.ctm", "a.rttm"])
def test_nist_files_carry_the_channel_and_the_score(name, tmp_path):
    write_annotations(tmp_path / name, [CALL])
    (read,) = read_annotations(tmp_path / name)
    assert (read.id, read.channel, [event.score for event in read.events]) == ("call", 1, [0.75, 0.5])


def test_nist_alternatives_types_and_estimated_times(tmp_path):
    lines = [
        "* * <ALT_BEGIN>",
        "1 0.4 BYEBYE",
        "* * <ALT>",
        "1 0.2 BYE",
        "* * <ALT_END>",
        "2 0.1 @",
        "3 1 ee NA fp ann",
    ]
    (ctm,) = read_text_as("a.ctm", "".join(f"sw1 1 {line}\n" for line in lines), tmp_path)
    assert ctm.words == [Word("BYEBYE", 1, 1.4), Word("ee", 3, 4, label="FP", speaker="ann")]
    (rttm,) = read_text_as("a.rttm", "LEXEME sw1 2 1.5* 0.5* yes lex ann <NA>\n", tmp_path)
    assert (rttm.channel, rttm.words) == (1, [Word("yes", 1.5, 2, speaker="ann")])


def test_audacity_points_and_frequency_lines(tmp_path):
    (read,) = read_text_as("a.txt", "1,5\t1,5\tpoint\n\\\t-1.0\t6334.5\n2.0\t3.0\n3.4\t6.1\ttwo words\n", tmp_path)
    assert read.events == [Event(1.5, 1.5, "point"), Event(2, 3, ""), Event(3.4, 6.1, "two words")]
    assert read_text_as("b.txt", '"1.5"\t"2"\t"a ""b"""\n', tmp_path)[0].events == [Event(1.5, 2, 'a "b"')]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_youtubes_captions_give_each_word_once_with_its_time(line_end, tmp_path):
    (read,) = read_text_as("a.vtt", YOUTUBE.replace("\n", line_end), tmp_path)
    assert said([read]) == "so um no no yes yes yes 2"
    assert [word.span for word in read.words[:2]] == [(0.16, 0.48), (0.48, 0.8)] and read.words[3].end == 2.31


def test_youtubes_captions_converted_to_srt(tmp_path):
    cues = [(0, 2, "\none two"), (2, 2.01, "one two\n "), (2.01, 4, "one two\nthree"), (4, 4.01, "three\n ")]
    blocks = [f"{n}\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1)]
    assert said(read_text_as("a.srt", "\n".join(blocks), tmp_path)) == "one two three"


def test_ordinary_subtitles_keep_their_repeats_and_numbers(tmp_path):
    texts = ["No.", "No.", "No.\nI said no.", "5", "{\\an8}<i>a</i> < b"]
    blocks = [f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000 X1:4 X2:9\n{text}\n" for n, text in enumerate(texts, 1)]
    assert said(read_text_as("a.srt", "\n".join(blocks), tmp_path)) == "No. No. No. I said no. 5 a < b"


def test_signs_of_comparison_in_subtitles_are_no_tags(tmp_path):
    cue = '1\n00:00:01,000 --> 00:00:02,000\n<b class="loud">if</b > a<b and c>d\n'
    assert said(read_text_as("a.srt", cue, tmp_path)) == "if a<b and c>d"


def test_webvtts_notes_styles_identifiers_and_voices(tmp_path):
    text = (
        "WEBVTT - a title\n\nSTYLE\n::cue { color: red }\n\nopening\n00:01.000 --> 00:02.000 line:0\n"
        "<v.loud Ann Lee>Tom &amp; <ruby>漢<rt>kan</rt></ruby></v>\n\nNOTE not\nspoken\n\n"
        "second cue\n100:00:03.000 --> 100:00:04.000\n<v Bo>yes\n\nNOTE the end\n"
    )
    expected = [Word("Tom & 漢", 1, 2, speaker="Ann Lee"), Word("yes", 360003, 360004, speaker="Bo")]
    assert read_text_as("a.vtt", text, tmp_path)[0].words == expected


@pytest.mark.parametrize(
    "timing", ["00:03 --> later", "-00:00:03,000 --> 00:00:04,000", "00:00:03,000 -> 00:00:04,000"]
)
def test_a_cue_with_unreadable_times_is_named(timing, tmp_path):
    with pytest.raises(DisflError, match="line 6"):
        read_text_as("a.srt", f"1\n00:00:01,000 --> 00:00:02,000\none\n\n2\n{timing}\ntwo\n", tmp_path)


@pytest.mark.parametrize("suffix", ["srt", "vtt"])
@given(
    texts=st.lists(st.sampled_from(["no.", "2", "<b>", "NOTE", "a", "-->"]), min_size=1), step=st.sampled_from([1, 9])
)
def test_subtitles_that_we_write_are_read_back_and_read_by_webvtt_py(suffix, texts, step, tmp_path_factory):
    words = [Word(text, step * index, step * index + 1) for index, text in enumerate(texts)]
    write_annotations(path := tmp_path_factory.mktemp("cues") / f"a.{suffix}", [Annotation(words=words)], "recognised")
    (read,) = read_annotations(path)
    theirs = webvtt.from_srt(path) if suffix == "srt" else webvtt.read(path)
    assert said([read]) == " ".join(texts) and [cue.start_in_seconds for cue in theirs] == [w.start for w in read.words]


def test_whispers_json_gives_its_words_or_else_its_segments(tmp_path):
    timed = {"start": 0, "end": 1, "text": " So um", "words": [{"word": " So", "start": 0, "end": 0.5}]}
    record = {"text": " So yes", "segments": [timed, {"start": 1, "end": 2, "text": " yes", "tokens": [1]}]}
    assert read_text_as("a.json", json.dumps(record), tmp_path)[0].words == [Word("So", 0, 0.5), Word("yes", 1, 2)]


def test_unsure_labels_pass_through_with_or_without_a_word(tmp_path):
    (tmp_path / "a.csv").write_text("ID,start,end,word,label\na,1,2,uh,unsure\na,2,3,,Unsure\na,3,4,uh,word\n")
    assert [event.label for event in read_labels(tmp_path / "a.csv")["a"]] == ["unsure", "unsure", "word"]
