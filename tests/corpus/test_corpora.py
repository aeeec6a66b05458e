"""The preparation scripts, on real files where there are some and else on their corpus's layout in miniature."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.clips import read_clips
from disfl_plugin.corpus.manifests import read_manifest, read_transcribed
from disfl_plugin.events import Interval
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.tagging.training.corpus import load_clips
from disfl_plugin.tagging.training.lessons import read_lessons
from tests.conftest import ROOT
from tests.labelling import write_intervals


def prepare(script, data, output, *options):
    command = [sys.executable, ROOT / "recipes/corpora" / script, "--data_folder", data, "--output_folder", output]
    result = subprocess.run([*command, *options], capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    return result


def spans_in_the_recording(folder, label):
    starts = {item.id: item.clip.start_s for item in read_manifest(folder / "utterances.csv")}
    events = [e.shifted(starts[name]) for name, own in read_labels(folder / "words.csv").items() for e in own]
    return [(round(event.start, 2), round(event.end, 2)) for event in events if event.label == label]


def write_audio(path, waveform):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, waveform, 16000)


def test_ami_from_its_real_annotations(data, tmp_path):
    shutil.copytree(data / "ami/words", tmp_path / "words")
    write_audio(tmp_path / "ES2003a.Mix-Headset.wav", np.zeros(1140 * 16000, np.int16))  # as long as the meeting
    prepare("ami.py", tmp_path, tmp_path)
    written = "".join(path.read_text("latin-1") for path in (tmp_path / "words").glob("ES2003a*"))
    fillers = re.findall(r'starttime="(.*?)" endtime="(.*?)">(?:u[hm]|ah|e[hr]|erm|hm)<', written, re.IGNORECASE)
    found = spans_in_the_recording(tmp_path, "FP")
    assert len(found) > len(fillers) / 3 and set(found) <= {
        (round(float(a), 2), round(float(b), 2)) for a, b in fillers
    }
    assert max(item.row.number("duration") for item in read_transcribed(tmp_path / "utterances.csv")) < 15.5


def test_ami_gives_each_speaker_a_headset(sample, tmp_path):
    write_audio(tmp_path / "amicorpus/ES2002a/audio/ES2002a.Headset-3.wav", sample)
    (tmp_path / "meetings.xml").write_text(
        '<r><meeting observation="ES2002a"><speaker nxt_agent="B" channel="3" global_name="FEE005"/></meeting></r>'
    )
    (tmp_path / "ES2002a.A.words.xml").write_text('<r><w starttime="1" endtime="2">Overlap</w></r>')
    (tmp_path / "ES2002a.B.words.xml").write_text(
        '<r><w starttime="1" endtime="1.5">Book</w><w starttime="1.5" endtime="1.5" punc="true">,</w>'
        '<w starttime="1.7" endtime="2.1">uh</w>'
        '<w starttime="4" endtime="5">near</w><gap starttime="5" endtime="6"/></r>'
    )
    prepare("ami.py", tmp_path, tmp_path / "out")
    (item,) = read_transcribed(tmp_path / "out/utterances.csv")
    assert (item.speaker, item.transcript) == ("FEE005", "book uh")
    assert spans_in_the_recording(tmp_path / "out", "FP") == [(1.7, 2.1)]


def test_podcast_fillers(sample, tmp_path):
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/PodcastFillers.csv").write_text(
        "clip_name,label_full_vocab,podcast_filename,event_start_inclip,event_end_inclip,clip_split_subset\n"
        + "".join(f"{n}.wav,{label},Show_One,0.28,1.2,train\n" for n, label in enumerate(["Uh", "Words", "Music"]))
    )
    for number in range(3):
        write_audio(tmp_path / f"audio/clip_wav/train/{number}.wav", sample[22400:38400])
    prepare("podcast_fillers.py", tmp_path, tmp_path / "out")
    train = tmp_path / "out/train"
    assert [token.filler_sound for token in load_clips(train / "clips.csv", {"uh": "a", "um": "m"})] == ["a", ""]
    lessons = read_lessons(read_manifest(train / "utterances.csv"), [train / "words.csv"], load_inventory("en"), True)
    assert [(*lesson.labels[0].span, lesson.labels[0].label) for lesson in lessons] == [
        (0.28, 1, "FP"),
        (0.28, 1, "word"),
    ]


def test_sep28k(sample, tmp_path):
    (tmp_path / "SEP-28k_labels.csv").write_text(
        "Show,EpId,ClipId,Start,Stop,Unsure,PoorAudioQuality,Prolongation,Block,SoundRep,WordRep,Music,NoSpeech\n"
        "HeStutters, 0, 0, 16000, 64000, 0, 0, 3, 0, 1, 0, 0, 0\n"
        "HeStutters, 0, 1, 16000, 64000, 0, 0, 2, 0, 2, 0, 0, 0\n"
        "HeStutters, 0, 2, 16000, 64000, 0, 0, 3, 0, 0, 0, 2, 0\n"
        "StutterTalk, 4, 7, 900000, 948000, 0, 0, 0, 0, 0, 2, 0, 0\n"
    )
    write_audio(tmp_path / "wavs/HeStutters/0.wav", sample)
    write_audio(tmp_path / "clips/StutterTalk/4/StutterTalk_4_7.wav", sample[16000:64000])
    prepare("sep28k.py", tmp_path, tmp_path / "out")
    first, second = read_clips(tmp_path / "out", {"prolongation": [], "repetition": ["word_repetition"]})
    assert (first.row["label"], second.speaker) == ("prolongation", "StutterTalk")
    assert read_audio(first.clip).equal(read_audio(second.clip))


def test_doreco_has_fillers_and_lengthenings(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "story.flac")
    words = [(1, 1.5, "book"), (1.5, 1.7, "<p:>"), (1.7, 2.1, "<<fp>uh>"), (2.1, 2.8, "<<pr>a>"), (4, 5, "<<ui>>")]
    for tier in ("wd@S1", "ph@S1"):
        write_intervals(tmp_path / "story.TextGrid", tier, [Interval(*word) for word in words], 6)
    arguments = "textgrids.py", tmp_path, (out := tmp_path / "out"), "--label_map", ROOT / "recipes/corpora/doreco.yaml"
    prepare(*arguments)
    (item,) = read_transcribed(out / "utterances.csv")
    assert (item.speaker, item.transcript) == ("S1", "book uh a")
    assert [spans_in_the_recording(out, label) for label in ("FP", "ELO")] == [[(1.7, 2.1)], [(2.1, 2.8)]]
    (out / "words.csv").write_text("corrected")
    assert "another table" in prepare(*arguments).stderr and (out / "words.csv").read_text() == "corrected"


def test_real_textgrids_of_turns(data, tmp_path):
    (tmp_path / "map.yaml").write_text("tiers: sarawak\nlabels: {}")
    prepare("textgrids.py", data / "malay", tmp_path, "--label_map", tmp_path / "map.yaml")
    items = read_transcribed(tmp_path / "utterances.csv")
    assert len({item.clip.path for item in items}) == 16
    assert sum(item.row.number("duration") for item in items) == pytest.approx(21 * 60, rel=0.1)
