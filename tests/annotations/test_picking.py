"""Each recording, segment and side of a call gets its own labels, in every command."""

import json

import pytest
import soundfile
import torch

from disfl_plugin import Annotation, Cleaner, Clip, DisflError, Event, score_files, write_annotations
from disfl_plugin.ablation.events import corpus_events, reference_events
from disfl_plugin.annotations.picking import LabelSet
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.scoring.events import Detection
from disfl_plugin.tagging.training.lessons import read_lessons

SPANS = [(1, 1.5), (3, 3.5)]
SIDES = [Annotation(id="call", channel=side, duration=5, events=[Event(*SPANS[side], "FP")]) for side in (0, 1)]


@pytest.fixture(params=["a.ctm", "a.rttm", "a.csv", "a.jsonl", "call.TextGrid"])
def labels(request, tmp_path):
    soundfile.write(tmp_path / "call.wav", torch.zeros(80000, 2), 16000)
    (tmp_path / "m.csv").write_text("ID,wav,channel\ncall-A,call.wav,A\ncall-B,call.wav,B\n")
    for annotations in [[side] for side in SIDES] if request.param.endswith("Grid") else [SIDES]:
        write_annotations(tmp_path / request.param, annotations)
    return tmp_path / request.param


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("named", [False, True])
def test_score_takes_each_sides_own(named, labels, tmp_path):
    lines = [side.to_json() | {"audio": "call.wav", "id": f"call-{'AB'[side.channel]}" * named} for side in SIDES]
    manifest = tmp_path / "m.csv"
    assert score_files(write_lines(tmp_path / "r", lines), labels, manifest)["filler_f1"].counts == Detection(2, 2, 2)
    assert score_files(write_lines(tmp_path / "r", lines[1:]), labels)["filler_f1"].counts == Detection(1, 1, 1)


def test_ablate_fit_and_clean_take_each_sides_own(labels, tmp_path):
    items = read_manifest(tmp_path / "m.csv")
    assert [event.span for events in reference_events(items, labels, "en").values() for event in events] == SPANS
    lessons = read_lessons(items, [labels], load_inventory("en"), partial=False)
    assert [event.span for lesson in lessons for event in lesson.labels] == SPANS
    assert Cleaner().clean(Clip(str(tmp_path / "call.wav"), channel=1), apply=labels).cuts == [(3, 3.5, "FP")]


def test_stored_events_of_the_other_side_are_refused(tmp_path):
    soundfile.write(tmp_path / "call.wav", torch.zeros(800, 2), 16000)
    (tmp_path / "m.csv").write_text("ID,wav,channel\ncall,call.wav,B\n")
    items = read_manifest(tmp_path / "m.csv")
    both = write_lines(tmp_path / "both.jsonl", [side.to_json() for side in SIDES])
    assert corpus_events(items, both, "none", tmp_path, "cpu") == {"call": SIDES[1].events}
    with pytest.raises(DisflError, match="on channel B"):
        corpus_events(items, write_lines(tmp_path / "a.jsonl", [SIDES[0].to_json()]), "none", tmp_path, "cpu")


def test_a_segment_gets_its_part_of_the_files_labels_in_its_own_times(labels):
    segment = Annotation(audio="call.wav", id="u", channel=1, offset=2.5, duration=2)
    assert LabelSet.read(labels).pick(segment).events == [Event(0.5, 1, "FP")]
    assert LabelSet.read(labels).pick(Annotation(audio="call.wav", id="u", offset=2, duration=1)).events == []


def test_an_utterances_ctm_fits_whichever_side_it_was_cut_from(tmp_path):
    (tmp_path / "a.ctm").write_text("u 1 0.5 0.5 uh\n")
    assert len(LabelSet.read(tmp_path / "a.ctm").pick(Annotation(audio="call.wav", id="u", channel=1)).words) == 1


def test_a_file_name_that_two_recordings_share_picks_nothing(tmp_path):
    (tmp_path / "1.txt").write_text("1\t2\tFP\n")
    twins = [Annotation(audio=f"{folder}/1.wav", id=f"{folder}/1.wav") for folder in "ab"]
    assert LabelSet.read(tmp_path / "1.txt").pick_each(twins) == [None, None]


def test_a_file_and_a_folder_get_the_same_record(tmp_path, disfl):
    (tmp_path / "m.csv").write_text(f"ID,wav,start,end,channel_index,spk_id\nu,{SAMPLE},1,6,0,ann\n")
    for output in ("tags.jsonl", "tags/"):
        assert disfl("tag", tmp_path / "m.csv", "-o", f"{tmp_path}/{output}")[0] == 0
    assert (tmp_path / "tags.jsonl").read_text() == (tmp_path / "tags/tags.jsonl").read_text()
    record = json.loads((tmp_path / "tags.jsonl").read_text())
    assert (record["channel"], record["offset"], record["speaker"]) == (0, 1, "ann")
    assert len(record["elongated_words"]) == sum(event["label"] == "ELO" for event in record["events"]) > 0


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("Channel Index", 0, 1), ("side", "A", "B"), ("channel", 0.0, 1.0), ("channel", "ch1", "ch2")],
)
def test_sides_are_told_apart_however_a_table_names_them(column, first, second, tmp_path):
    (tmp_path / "a.csv").write_text(f"ID,start,end,label,{column}\ncall,1,1.5,FP,{first}\ncall,3,3.5,FP,{second}\n")
    labels = LabelSet.read(tmp_path / "a.csv")
    assert [labels.pick(side).events for side in SIDES] == [side.events for side in SIDES]


@pytest.mark.parametrize("change", [{}, {"start": 1}, {"start": "1,0"}, {"speaker": None}])
def test_a_tag_reads_the_same_however_its_fields_are_written(change, tmp_path):
    tags = Annotation(id="call", events=[Event(1.0, 1.5, "ELO", "i", 0.5, word_span=(0.5, 2.0))])
    record = tags.to_json()
    record["events"][0] |= change
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    (event,) = LabelSet.read(tmp_path / "a.jsonl").pick(tags).events
    assert event == tags.events[0] and event.word_span == (0.5, 2.0)
