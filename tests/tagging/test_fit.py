import json

import pytest
import soundfile
import torch

from disfl_plugin import DisflError, Tagger
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.events import Interval, overlap
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.tagging.training.lessons import read_lessons
from disfl_plugin.tagging.training.sounds import sped_up
from tests.labelling import write_intervals
from tests.speechbrain.test_speechbrain import VERBATIM


def lesson_of(audio, *files):
    return read_lessons(find_inputs([audio]), files, load_inventory("en"), partial=False)[0]


def test_corrections_teach_a_new_filler_and_unteach_an_old_one(disfl, tagger, sample, tmp_path):
    """This user wants "window" found, and says that "uh" is a word."""
    spans, parts, corrections = {"word": (1.68, 2.12), "FP": (5.1, 5.55)}, [], []
    for speed in (0.92, 0.97, 1.04, 1.1):
        offset_s = sum(map(len, parts)) / 16000
        parts.append(torch.from_numpy(sped_up(sample.numpy(), speed)))
        corrections += [
            {"start": offset_s + a / speed, "end": offset_s + b / speed, "label": label}
            for label, (a, b) in spans.items()
        ]
    soundfile.write(tmp_path / "talk.wav", torch.cat(parts), 16000)
    (tmp_path / "talk.corrections.json").write_text(json.dumps({"corrections": corrections}))
    code, out, _ = disfl("fit", tmp_path / "talk.wav", "-o", tmp_path / "model")
    before, after = out.splitlines()
    assert (
        code == 0 and "F1 0.00" in before and "; 0 of 4 words damaged" not in before and "0 of 4 words damaged" in after
    )
    found = [event.span for event in Tagger.load(tmp_path / "model").tag(sample).events if event.label == "FP"]
    heard = [any(overlap(span, wanted) for span in found) for wanted in (spans["FP"], spans["word"], (3.58, 3.92))]
    assert heard == [True, False, True]  # "um", of which nothing was said, is as it was
    assert len(tagger.source.networks) + 1 == len(Tagger.load(tmp_path / "model").source.networks)


@pytest.mark.parametrize("name", ["a.TextGrid", "a.txt", "a.csv"])
def test_every_label_format_gives_the_same_lesson(name, tmp_path):
    labels = [Interval(0.5, 1, "book"), Interval(1.5, 2, "Uh,"), Interval(3, 4, "fp"), Interval(4, 5, "ELO")]
    write_intervals(tmp_path / name, "events", labels, 7)
    lesson = lesson_of(SAMPLE, tmp_path / name)
    assert lesson.complete and [event.label for event in lesson.labels] == ["word", "FP", "FP", "ELO"]


def test_a_verbatim_transcript_is_a_lesson(tmp_path, sample):
    soundfile.write(tmp_path / "a.wav", sample, 16000)
    with pytest.raises(DisflError, match="no labels"):
        lesson_of(tmp_path / "a.wav")
    (tmp_path / "a.txt").write_text(VERBATIM)
    fillers = [event.span for event in lesson_of(tmp_path / "a.wav").labels if event.label == "FP"]
    assert fillers == [pytest.approx(span, abs=0.15) for span in [(1.68, 2.12), (3.58, 3.92)]]


def test_labels_past_the_end_are_reported_by_row(disfl, tmp_path):
    (tmp_path / "a.csv").write_text("start,end,label\n1,2,FP\n60,61,FP\n70,71,FP\n")
    code, _, err = disfl("fit", SAMPLE, "--labels", tmp_path / "a.csv", "-o", tmp_path / "model")
    assert code == 1 and "row 3" in err and "row 4" in err and not (tmp_path / "model").exists()
