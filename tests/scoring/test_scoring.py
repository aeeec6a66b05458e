import json

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from disfl_plugin import DisflError, Event, score_files
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.scoring.events import Damage, Detection, damage, detect, score_events, total
from disfl_plugin.scoring.intervals import interval, paired_difference
from disfl_plugin.scoring.wer import WordErrors, word_errors

LABELS = "ID,start,end,label\na,0.0,0.4,word\na,0.5,0.9,FP\na,1.5,2.0,ELO\nb,1.0,1.5,FP\nb,2.0,2.5,word\n"
RESULTS = [
    {"audio": "x/a.wav", "text": "hello there", "events": [{"start": 1.0, "end": 1.2, "label": "FP"}]},
    {"audio": "x/b.wav", "text": "a yes", "events": [{"start": 2.0, "end": 2.3, "label": "FP"}]},
    {"audio": "x/unlabelled.wav", "text": "", "events": [{"start": 2.0, "end": 2.3, "label": "FP"}]},
]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "labels.csv").write_text(LABELS)
    (tmp_path / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in RESULTS))
    (tmp_path / "all.csv").write_text("wav,wrd\na.wav,hello um there\nb.wav,uh yes\nunlabelled.wav,no\n")
    return [tmp_path / name for name in ("results.jsonl", "labels.csv", "all.csv")]


def test_matching_is_one_to_one_and_as_large_as_can_be():
    assert detect([(0, 1), (0.2, 0.8)], [(0, 1)]) == Detection(1, 2, 1)
    assert detect([(0, 3), (0.5, 0.6)], [(0, 1), (2, 3)]) == Detection(2, 2, 2)


@pytest.mark.parametrize(
    ("span", "matches"),
    [
        ((1.05, 2.1), "widened overlap collar100 collar200"),
        ((1.2, 2), "widened overlap collar200"),
        ((2, 3), "widened"),
        ((2.25, 3), ""),
    ],
)
def test_each_matching_rule(span, matches):
    rules = ["widened", "overlap", "collar100", "collar200"]
    assert [rule for rule in rules if detect([span], [(1, 2)], rule).matched] == matches.split()


def test_a_word_is_damaged_past_half_by_all_fillers_together():
    assert damage([(0, 1), (1, 2), (2, 3)], [(0, 0.3), (0.7, 1.5), (2, 2.3), (2, 2.3)]) == Damage(1, 3)
    score = score_events([Event(0, 1, "ELO"), Event(2, 3, "FP")], [Event(0, 1, "ELO"), Event(2, 3, "ELO")])
    assert (score.elongated_words.kept, score.words.per_1000, score.elongations.matched) == (0.5, 500, 1)


@given(st.lists(st.sampled_from("abcd"), min_size=1), st.lists(st.sampled_from("abcd")))
def test_wer_equals_jiwer(reference, hypothesis):
    assert word_errors(reference, hypothesis).wer == pytest.approx(
        100 * jiwer.wer(" ".join(reference), " ".join(hypothesis))
    )


def test_intervals_resample_speakers_not_utterances():
    results = [WordErrors(index // 25 % 2 * 5, 0, 0, 10) for index in range(100)]
    by_speaker = interval(results, [str(index // 25) for index in range(100)], "wer")
    by_utterance = interval(results, [str(index) for index in range(100)], "wer")
    assert by_speaker.value == 25 and by_speaker.low < by_utterance.low < 25 < by_utterance.high < by_speaker.high
    worse = [result + WordErrors(1) for result in results]
    assert paired_difference(worse, results, [str(index // 25) for index in range(100)], "wer").excludes_zero


def test_the_command_equals_the_call(files, disfl):
    figures = score_files(*files)
    assert figures["filler_f1"].counts == Detection(1, 2, 2)
    assert figures["damaged_per_1000"].counts == Damage(1, 3)
    assert figures["wer_with_fillers"].counts == WordErrors(0, 0, 1, 3)
    code, out, _ = disfl("score", files[0], "--labels", files[1], "--manifest", files[2], "--format", "jsonl")
    assert code == 0 and json.loads(out) == {name: figure.to_json() for name, figure in figures.items()}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_labels_saved_by_a_spreadsheet(files, encoding):
    expected = score_files(*files[:2])["filler_f1"].counts
    saved = (
        "Étiquettes\n\n"
        + LABELS.replace(",", ";").replace(".", ",").replace("FP", "fp").replace("label", "Label")
        + ";;;\n"
    )
    files[1].write_bytes(saved.replace("\n", "\r\n").encode(encoding))
    assert score_files(*files[:2])["filler_f1"].counts == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,4.0,3.1,FP", r"row 7: end \(3.1 s\) is before start \(4 s\)"),
        ("a,x,1,FP", "not a number"),
        ('a,0,1,"FP\nb,0,1,FP', "row 7: a quote is not closed"),
        ("a,0,1,pause", "'pause'"),
    ],
)
def test_a_bad_row_is_named(files, row, cause):
    files[1].write_text(LABELS + row)
    with pytest.raises(DisflError, match=cause):
        score_files(*files[:2])


@pytest.mark.parametrize("order", [1, -1])
def test_an_unmatched_event_on_an_unsure_span_is_no_false_alarm_and_damages_no_word(order):
    reference = [Event(1, 2, "FP"), Event(1.8, 3, "unsure"), Event(5, 6, "unsure"), Event(8, 9, "word")]
    events = [Event(1, 1.5, "FP"), Event(1.9, 3, "FP"), Event(5, 6, "ELO"), Event(6, 7, "FP")]
    score = score_events(events[::order], reference)
    assert (score.fillers, score.elongations, score.words) == (Detection(1, 2, 1), Detection(0, 0, 0), Damage(0, 1))
    assert score_events(events[1:2], reference).fillers == Detection(1, 1, 1)  # a matched one counts as ever


def test_the_revised_calls_score_perfectly_against_their_own_fillers_and_doubts(data):
    labels = read_labels(data / "wuw2/words-revised.csv")
    found = {
        name: [Event(*label.span, "FP") for label in own if label.label in ("FP", "unsure")]
        for name, own in labels.items()
    }
    fillers = total([score_events(found[name], own).fillers for name, own in labels.items()])
    assert fillers.f1 == 1 and sum(map(len, found.values())) > fillers.found > 50


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text", "a hello there\nb a yes\nunlabelled\n"),
        ("a.jsonl", "".join(json.dumps({"id": line["audio"][2:-4], "text": line["text"]}) + "\n" for line in RESULTS)),
        ("a.ctm", "a 1 1 1 there\na 1 0 1 hello\nb 1 0 1 a\nb 1 1 1 yes\n"),
    ],
)
def test_any_recognisers_hypotheses_are_scored(name, text, files, tmp_path):
    (tmp_path / name).write_text(text)
    assert score_files(tmp_path / name, manifest=files[2])["wer_with_fillers"].counts == WordErrors(0, 0, 1, 3)
