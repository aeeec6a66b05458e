"""Label files: what we write is read back, by us and by Praat, and what others write is read."""

import json
import shutil

import parselmouth
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from disfl_plugin import DisflError, read_annotations
from disfl_plugin.annotations.formats.registry import FORMATS
from disfl_plugin.annotations.formats.textgrid import read_tiers
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.events import Interval
from tests.labelling import read_intervals, write_intervals

TAGS = [Interval(0.5, 0.84, "FP"), Interval(1.25, 2.0, "ELO"), Interval(3601.5, 3602.125, "FP")]
AWKWARD = 'he said "é", = 3\nxmin = "2"!'


def as_praat_has_it(path):
    grid, tiers = parselmouth.read(str(path)), []
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        kind = "interval" if call(grid, "Is interval tier", tier) else "point"
        fields = ["start time", "end time", "label"] if kind == "interval" else ["time", "label"]
        numbers = range(1, call(grid, f"Get number of {kind}s", tier) + 1)
        entries = [tuple(call(grid, f"Get {field} of {kind}", tier, number) for field in fields) for number in numbers]
        tiers.append((call(grid, "Get tier name", tier), entries))
    return tiers


def as_we_have_it(path):
    return [(tier.name, tier.entries) for tier in read_tiers(path)]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_round_trips_however_it_is_saved_again(suffix, encoding, tmp_path):
    write_intervals(path := tmp_path / f"a{suffix.upper()}", "events", TAGS, 4000)
    assert read_intervals(path) == TAGS
    path.write_text("\n" + path.read_text() + "\n\n", encoding, newline="\r\n")
    assert read_intervals(path) == TAGS


@pytest.mark.parametrize("form", ["Save as text file", "Save as short text file"])
@pytest.mark.parametrize("text", ["plain", AWKWARD], ids=["ascii", "utf-16"])
def test_adding_a_tier_keeps_the_others_as_praat_sees_them(form, text, tmp_path, disfl):
    grid = call("Create TextGrid", -0.5, 9, "words bells", "bells")
    call(grid, "Insert boundary", 1, 1e-5)
    call(grid, "Set interval text", 1, 2, text)
    call(grid, "Insert point", 2, -0.25, text)
    call(grid, form, str(path := tmp_path / "a.TextGrid"))
    before = as_praat_has_it(path)
    assert as_we_have_it(path) == before
    for _ in range(2):
        assert disfl("tag", SAMPLE, "--export", path)[0] == 0
    *others, (name, entries) = as_praat_has_it(path)
    assert others == before and name == "events" and [label for *_, label in entries].count("FP") == 2


def test_real_textgrids_read_as_in_praat(data, tmp_path):
    for source in sorted((data / "malay").glob("*.TextGrid")):
        assert as_we_have_it(source) == as_praat_has_it(source)
        write_intervals(path := shutil.copy(source, tmp_path), "events", TAGS[:2], 3)
        assert as_praat_has_it(path)[:-1] == as_praat_has_it(source)


@given(text=st.text(st.characters(exclude_categories=["C", "Z"]) | st.sampled_from('"\n !='), min_size=1))
def test_any_text_survives_a_textgrid(text, tmp_path_factory):
    path = tmp_path_factory.mktemp("grid") / "a.TextGrid"
    write_intervals(path, "events", [Interval(0, 2, text)], 2)
    assert as_we_have_it(path) == as_praat_has_it(path) == [("events", [(0, 2, text)])]


def test_nist_files_as_other_tools_write_them(tmp_path):
    (tmp_path / "a.ctm").write_text(";; a comment\n\nsw1 A 0.5 0.34 UH 0.9\nsw1\tA\t1.0\t0.5\tYES\nsw1 A * * <ALT>\n")
    (tmp_path / "a.rttm").write_text(
        "SPKR-INFO sw1 1 <NA> <NA> <NA> unknown s1 <NA>\n"
        "FILLER sw1 1 0.5 0.34 <NA> filled_pause s1 <NA>\n"
        "LEXEME sw1 1 0.5 0.34 uh fp s1 <NA>\n"
        "LEXEME sw1 1 1.0 0.5 yes lex s1 <NA>\n"
    )
    for name in ("a.ctm", "a.rttm"):
        (events,) = read_labels(tmp_path / name).values()
        assert [(event.span, event.label) for event in events] == [((0.5, 0.84), "FP"), ((1.0, 1.5), "word")]


@pytest.mark.parametrize("suffix", [".srt", ".vtt", ".ctm", ".rttm", ".TextGrid"])
def test_a_transcript_is_exported_with_every_word(suffix, tmp_path, disfl):
    path = tmp_path / f"a{suffix}"
    said = json.loads(disfl("transcribe", SAMPLE, "--format", "jsonl", "--export", path)[1])
    words = read_intervals(path, ["recognised"])
    assert " ".join(word.label for word in words) == said["text"]
    assert words[0].start == pytest.approx(said["words"][0]["start"], abs=1e-3)


def test_subtitles_keep_markup_as_text_and_lose_no_cue(tmp_path):
    write_intervals(path := tmp_path / "a.vtt", "recognised", [Interval(0, 1, "<b>a & b-->")], 2)
    assert "<b>" not in path.read_text() and read_intervals(path)[0].label == "<b>a & b-->"
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\none\n\n2\n00:03 --> later\ntwo\n")
    with pytest.raises(DisflError, match="line 6: the cue's times"):
        read_annotations(tmp_path / "a.srt")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nmy words\n"),
        ("a.ctm", "hesitant A 1 1 word\n"),
        ("b.csv", "ID,start,end,label\nhesitant,1,2,FP\n"),
        ("a.csv", "ID,wav\na,a\n"),
    ],
)
@pytest.mark.parametrize("command", [["tag"], ["transcribe"], ["search", "-q", f"{SAMPLE}@1-2"]])
def test_an_export_never_replaces_a_transcript_or_a_reference(name, text, command, tmp_path, disfl):
    (path := tmp_path / name).write_text(text)
    code, _, err = disfl(*command, SAMPLE, "--export", path)
    assert code == 1 and "choose another name" in err and path.read_text() == text


@pytest.mark.parametrize(("name", "side", "cause"), [("FP", "A", "this channel"), ("anna", "B", "marks speech")])
def test_neither_the_other_sides_tags_nor_turns_are_cut(name, side, cause, tmp_path, disfl, sample):
    soundfile.write(tmp_path / "call.wav", sample[:, None].repeat(1, 2), 16000)
    (tmp_path / "a.rttm").write_text(f"SPEAKER call 2 1 2 <NA> <NA> {name} <NA> <NA>\n")
    code, _, err = disfl("clean", tmp_path / "call.wav", "--channel", side, "--apply", tmp_path / "a.rttm", "--dry-run")
    assert code == 1 and cause in err


def test_each_side_of_a_call_has_its_own_tier(tmp_path, disfl, sample):
    soundfile.write(path := tmp_path / "call.wav", sample[:, None] * sample.new_tensor([0, 1]), 16000)
    for side in "BA":
        disfl("tag", path, "--channel", side, "--export", grid := tmp_path / "call.TextGrid")
    assert [tier.name for tier in read_tiers(grid)] == ["events B", "events A"]
    cuts = [disfl("clean", path, "--channel", side, "--apply", grid, "--dry-run")[1].count("FP") for side in "AB"]
    assert cuts == [0, 2]
