"""Every kind of manifest names the same audio, words and speakers."""

import json
import subprocess
import sys
from pathlib import Path

import lhotse
import pytest
import soundfile
import torch

from disfl_plugin import Clip, DisflError
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest, read_transcribed
from disfl_plugin.corpus.speechbrain import json_entry
from disfl_plugin.storage import text

CLEAN = "ID,wav,start,end,spk_id,wrd\nu1,call.wav,0.5,2.25,Zoë,book uh\nu2,call.wav,3,5,Zoë,um near\n"


def assert_names_the_segments(manifest, sample, **options):
    items = read_manifest(manifest, **options)
    assert [(item.id, item.speaker, item.transcript) for item in items] == [
        ("u1", "Zoë", "book uh"),
        ("u2", "Zoë", "um near"),
    ]
    for item, part in zip(items, [sample[8000:36000], sample[48000:80000]], strict=True):
        assert torch.equal(read_audio(item.clip), part)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("start,end", "start_time,end_time").replace("spk_id", "Speaker ID"), "utf-8"),
        (CLEAN.replace("start,end", "offset,duration").replace("2.25", "1.75").replace("3,5", "3,2"), "utf-8"),
        (
            "Test set;;\r\n\r\n" + CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25") + ";;;;;\n",
            "cp1252",
        ),
        (CLEAN.replace("ID,wav,start,end", "id, WAV, Start, END").replace("\nu2", "\n\nu2"), "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("call", "$data_root/call"), "utf-16"),
        (CLEAN.replace("end", "stop").replace("0.5,2.25", "8000,36000").replace("3,5", "48000,80000"), "utf-8"),
    ],
)
def test_a_csv_as_a_spreadsheet_saves_it(content, encoding, call, sample):
    call.with_name("m.CSV").write_text(content, encoding)
    assert_names_the_segments(call.with_name("m.CSV"), sample, channel=1)


def test_speechbrain_json_with_its_data_root_elsewhere(call, sample, tmp_path_factory):
    entries = {
        name: {"wav": {"file": "{data_root}/call.wav", "start": start, "stop": stop}, "spk_id": "Zoë", "words": words}
        for name, start, stop, words in [("u1", 8000, 36000, "book uh"), ("u2", 48000, 80000, "um near")]
    }
    (path := tmp_path_factory.mktemp("elsewhere") / "m.json").write_text(json.dumps(entries))
    assert_names_the_segments(path, sample, channel=1, data_root=call.parent)


def test_a_kaldi_folder_with_segments_and_a_side_of_a_call(call, sample, tmp_path):
    files = {
        "wav.scp": f"call-B /tools/sph2pipe -f wav -p -c 2 {call} |\n",
        "segments": "u1 call-B 0.5 2.25\nu2 call-B 3 5\n",
        "text": "u1 book uh\nu2 um near\n",
        "utt2spk": "u1 Zoë\nu2 Zoë\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    assert_names_the_segments(tmp_path, sample)
    (tmp_path / "wav.scp").write_text(f"call-B touch {tmp_path}/ran |\n")
    with pytest.raises(DisflError, match="are not run"):
        read_manifest(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["cuts.jsonl.gz", "cuts.jsonl", "cuts.json"])
def test_cuts_as_lhotse_writes_and_loads_them(name, call, sample):
    recording, cuts = lhotse.Recording.from_file(call), []
    for cut_id, start, length, words in [("u1", 0.5, 1.75, "book uh"), ("u2", 3, 2, "um near")]:
        said = lhotse.SupervisionSegment(cut_id, recording.id, 0, length, 1, words, speaker="Zoë")
        cuts.append(lhotse.MonoCut(cut_id, start, length, 1, [said], recording=recording))
    lhotse.CutSet.from_cuts(cuts).to_file(path := call.with_name(name))
    assert_names_the_segments(path, sample)
    assert torch.equal(read_audio(read_manifest(path)[0].clip), torch.from_numpy(cuts[0].load_audio()[0]))
    lhotse.CutSet.from_cuts([cuts[0].perturb_speed(1.1)]).to_file(path)
    with pytest.raises(DisflError, match="comes through Speed"):
        read_manifest(path)


def test_a_folder_with_transcripts_beside_the_audio(sample, tmp_path):
    (folder := tmp_path / "Zoë").mkdir()
    soundfile.write(folder / "u1.WAV", sample[8000:36000], 16000, "FLOAT")
    soundfile.write(folder / "u2.wav", sample[48000:80000], 16000, "FLOAT")
    (folder / "u1.LAB").write_text("book uh\r\n")
    (folder / "u2.txt").write_text("um\nnear", "utf-16")
    assert_names_the_segments(tmp_path, sample)


@pytest.mark.parametrize(("content", "words"), [("10 20 is the score", 5), ("1\t2\tFP", 0), ("0.5 2 FP", 0), ("", 0)])
def test_a_text_file_is_a_transcript_unless_it_has_times(content, words, call):
    call.with_suffix(".txt").write_text(content)
    assert len((read_manifest(call.parent)[0].transcript or "").split()) == words


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("wav,channel\ncall.wav,1", "may count from 0 or 1"),
        ("wav,channel\ncall.wav,1.0", "may count from 0 or 1"),
        ('wav\twrd\tx\na\t"hello\nb\tthere"', "takes in the next row"),
        ('wav,wrd\na.wav,"hello\nb.wav,there"', "takes in the next row"),
        ('wav,start,end\ncall.wav,"1,250","2,500"', "may be 1250 or 1.25"),
        ("wav;start;stop\ncall.wav;16,000;48,000", "may be 16000 or 16"),
        ("wav,start,stop\ncall.wav,16.000,160.000", "may be 16000 or 16"),
        ("wav,start,stop,duration\ncall.wav,100,300,200", "count samples"),
        ("wav,start_ms,end_s\ncall.wav,500,2", "different units"),
        ("wav,from,to\ncall.wav,1,2", r"(from|to) \(\d\) looks like a time"),
        ("wav,StartFrame,EndFrame,duration\ncall.wav,100,200,1", "looks like a time"),
        ("wav,turn_start\ncall.wav,0:01.5", "looks like a time"),
        ("wav,time\ncall.wav,0.5-2.25", "looks like a time"),
        ("wav,start,finish\ncall.wav,1,2", "looks like a time"),
        ("wav,t0,end\ncall.wav,1,2", "no start beside it"),
        ("wav,von,duration\ncall.wav,1,2\ncall.wav,3,1", "von and duration may be times"),
        ("wav,a,b,wrd\ncall.wav,1,2,so\ncall.wav,3,4,yes", "a and b may be times"),
        ("audio_id,duration,text\nx,1,hello", "no header row with the columns wav"),  # People's Speech names no files
    ],
)
def test_an_ambiguous_table_is_refused(content, cause, call):
    call.with_name("m.tsv").write_text(content)
    with pytest.raises(DisflError, match=cause):
        read_manifest(call.with_name("m.tsv"))


def spans(path, content, **options):
    path.write_text(content, "utf-8")
    return [(item.clip.start_s, item.clip.end_s) for item in read_manifest(path, **options)]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("start,stop", '"16,000","40,000"'),
        ("start,stop", "16 000,40000.0"),
        ("start_sample,end_sample", "16000,40000"),
        ("begin_time,end_time,duration", "1.0,2.5,1.5"),
        ("Start Time (s),End Time (s)", "1,2.5"),
        ("startTime,stopTime", "00:00:01.000,0:02.5"),
        ("start_ms,end_ms", '"1,000",2500'),
        ("offset_ms,duration_ms", "1000,1500"),
        ("onset,offset", "1,2.5"),
        ("tmin,tmax", "1,2.5"),
        ("segment_start,segment_end", '"1,000","2,5"'),
        ("start,dur", "1,1.5"),
        ("wav_format,wav_opts", "wav,start:16000 stop:40000"),
    ],
)
def test_each_way_of_giving_a_segments_times(columns, cells, call):
    assert spans(call.with_name("m.csv"), f"audio_path,{columns}\ncall.wav,{cells}\n") == [(1.0, 2.5)]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("keyword_start,keyword_end", "1,2"),
        ("gender,up_votes,start_date", "1,2,2020-01-31"),
        ("ground_truth_phn_ends", "2120 3592"),
        ("speech_start,duration", "0.3,6.88"),  # the duration is the file's
        ("start,stop", "0,0"),
        ("begin_time,end_time", "2941.89,2948.77"),  # GigaSpeech from Hugging Face is cut already
    ],
)
def test_rows_that_mean_the_whole_file(columns, cells, call):
    assert spans(call.with_name("m.csv"), f"wav,{columns}\ncall.wav,{cells}\n") == [(0, None)]


@pytest.mark.parametrize("times", [{"segment": {"start": 1, "end": 2.5}}, {"segment": [1, 2.5]}])
def test_times_nested_in_json(times, call):
    assert spans(call.with_name("m.jsonl"), json.dumps({"audio": "call.wav"} | times)) == [(1, 2.5)]


def test_column_names_may_be_written_as_words(call):
    call.with_name("m.csv").write_text("Audio\n\nAudio Path,Channel Index,speakerId\ncall.wav,1,s\n")
    (item,) = read_manifest(call.with_name("m.csv"))
    assert (item.audio, item.clip.channel, item.speaker) == ("call.wav", 1, "s")


def test_a_start_without_a_stop_still_counts_samples(call):
    assert spans(call.with_name("m.csv"), "wav,start,stop\ncall.wav,16000,\n") == [(1, None)]
    entries = {"a": {"wav": {"file": "call.wav", "start": 16000}}, "b": {"wav": {"files": ["call.wav"], "stop": 8000}}}
    assert spans(call.with_name("m.json"), json.dumps(entries)) == [(1, None), (0, 0.5)]


@pytest.mark.parametrize("root", ["$data_root//", "${data_root}/", "{data_root}//", "$data_folder\\", "./", ""])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_paths_start_at_the_data_root(root, elsewhere, call, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere") if elsewhere else call.parent)
    Path("m.csv").write_text(f"ID,wav\nu,{root}call.wav\n")
    (item,) = read_manifest("m.csv", data_root=call.parent if elsewhere else None)
    assert call.samefile(item.clip.path) and item.audio == f"{root}call.wav"


def test_paths_may_start_where_the_preparation_was_run_unless_a_data_root_is_given(call, monkeypatch):
    monkeypatch.chdir(call.parent)
    Path("save").mkdir()
    Path("save/m.csv").write_text("ID,wav\nu,call.wav\n")
    assert read_manifest("save/m.csv")[0].clip.path == "call.wav"
    assert read_manifest("save/m.csv", data_root="wrong")[0].clip.path == "wrong/call.wav"


def test_common_voice_quotes_nothing_and_keeps_its_audio_in_clips(call, tmp_path):
    (tmp_path / "clips").mkdir()
    moved = call.rename(tmp_path / "clips" / "a.wav")
    sentences = ['"Hello," she said.', '"It was', 'a lie."']
    lines = [f"c{number}\ta.wav\t{sentence}\t2\t\n" for number, sentence in enumerate(sentences)]
    (tmp_path / "dev.tsv").write_text("client_id\tpath\tsentence\tup_votes\tsegment\n" + "".join(lines))
    items = read_manifest(tmp_path / "dev.tsv")
    assert [item.transcript for item in items] == sentences
    assert (items[1].speaker, items[1].clip.path) == ("c1", str(moved))


def test_a_cell_may_hold_the_transcript_of_hours(call):
    words = " ".join(["extraordinary, uh,"] * 25_000)
    call.with_name("m.csv").write_text(f'ID,wav,wrd\nu,call.wav,"{words}"\n')
    assert read_manifest(call.with_name("m.csv"))[0].transcript == words


@pytest.mark.parametrize("name", ["m.json", "m.jsonl"])
def test_a_nemo_manifest(name, call, sample):
    entries = [
        {"audio_filepath": "call.wav", "offset": 0.5, "duration": 1.75, "text": "book uh", "channel_selector": 1},
        {"audio_filepath": str(call), "offset": 3, "duration": None, "text": ""},
        {"audio_filepath": "call.wav", "duration": 2, "text_filepath": "start.txt"},
        {"audio_filepath": "call.wav", "duration": 6.88, "text": "all"},
    ]
    call.with_name("start.txt").write_text("I would\n")
    path = call.with_name(name)
    assert spans(path, "\n".join(map(json.dumps, entries))) == [(0.5, 2.25), (3, None), (0, 2), (0, None)]
    items = read_transcribed(path)  # which needs distinct IDs
    assert [item.transcript for item in items] == ["book uh", "", "I would", "all"]
    assert items[0].id == "call-B-00000500-00002250"
    assert torch.equal(read_audio(items[0].clip), sample[8000:36000])
    assert spans(path, json.dumps(entries[0])) == [(0.5, 2.25)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.csv", "file_name,transcription\ncall.wav,book uh\n"),
        ("metadata.jsonl", '{"file_name": "call.wav", "sentence": "book uh"}\n'),
    ],
)
def test_a_hugging_face_audio_folder(name, content, call):
    call.with_name(name).write_text(content)
    for given in (call.parent, call.with_name(name)):
        (item,) = read_manifest(given)
        assert (item.id, item.transcript, item.clip.path) == ("call", "book uh", str(call))


def test_an_enriched_entry_names_the_same_audio(call):
    call.with_name("m.csv").write_text("ID,audio_path,begin_time,end_time,channel\nu,call.wav,1,2.5,B\n")
    (item,) = read_manifest(call.with_name("m.csv"))
    call.with_name("m.json").write_text(json.dumps({"u": json_entry(item)}))
    assert read_manifest(call.with_name("m.json"))[0].clip == item.clip


def test_reading_a_manifest_imports_no_torch(call):
    call.with_name("m.csv").write_text(CLEAN)
    program = "import sys, disfl_plugin.corpus.manifests as m; m.read_manifest(sys.argv[1]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", program, call.with_name("m.csv")], capture_output=True, check=True)
    assert b"torch" not in run.stdout.split()


def test_text_past_a_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    with (tmp_path / "huge.TextGrid").open("wb") as file:
        file.truncate(text.LABEL_BYTES + 1)
    with pytest.raises(DisflError, match="limit of 256 MB"):
        text.read_text(tmp_path / "huge.TextGrid")
    monkeypatch.setattr(text, "MANIFEST_ROWS", 2)
    (tmp_path / "m.csv").write_text(CLEAN)
    with pytest.raises(DisflError, match="limit of 2 lines"):
        read_manifest(tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("st,et", "1,3"),
        ("in_point,out_point", "1,3"),
        ("first_sample,last_sample", "16000,48000"),
        ("start,len", "1,2"),
        ("from,to", ".5,.9"),
        ("from,to", "PT1S,PT3S"),
        ("segment", "1.0-3.0"),
    ],
)
def test_rarer_spellings_of_times_never_pass_for_the_whole_file(columns, cells, call):
    call.with_name("m.csv").write_text(f"wav,{columns}\ncall.wav,{cells}\n")
    with pytest.raises(DisflError, match="looks like a time"):
        read_manifest(call.with_name("m.csv"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "ID,wav,stime,etime,text\ns1,call.wav,1,3,HI\n"),
        ("train.manifest", '{"id": "s1", "audio_filepath": "call.wav", "offset": 1, "duration": 2, "text": "HI"}'),
        (
            "GigaSpeech.json",
            '{"dataset": "GigaSpeech", "audios": [{"aid": "P", "path": "call.wav", "duration": 6.9, "segments": '
            '[{"sid": "s1", "speaker": "N/A", "begin_time": 1, "end_time": 3, "text_raw": "", "text_tn": "HI"}]}]}',
        ),
    ],
)
def test_more_ways_to_name_a_segment(name, text, call):
    call.with_name(name).write_text(text)
    (item,) = read_manifest(call.with_name(name))
    assert (item.id, item.clip, item.transcript) == ("s1", Clip(str(call), 1, 3), "HI")


@pytest.mark.parametrize(
    ("languages", "spoken"), [(["en"], "en"), (["de", "en-orig"], "en-orig"), (["de", "en"], None)]
)
def test_captions_are_found_under_the_names_that_yt_dlp_gives(languages, spoken, call):
    for language in languages:
        call.with_name(f"call.{language}.vtt").write_text(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{language}\n")
    assert read_manifest(call.parent)[0].transcript == spoken
