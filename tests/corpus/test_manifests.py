"""Every kind of manifest names the same audio, words and speakers."""

import json

import lhotse
import pytest
import soundfile
import torch

from disfl_plugin import DisflError
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.storage import text

CLEAN = "ID,wav,start,end,spk_id,wrd\nu1,call.wav,0.5,2.25,Zoë,book uh\nu2,call.wav,3,5,Zoë,um near\n"


@pytest.fixture
def call(tmp_path, sample):
    soundfile.write(path := tmp_path / "call.wav", torch.stack([sample.flip(0), sample], 1), 16000, "FLOAT")
    return path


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
    [("wav,channel\ncall.wav,1", "may count from 0 or 1"), ('wav\twrd\na\t"hello\nb\tthere"', "takes in the next row")],
)
def test_an_ambiguous_table_is_refused(content, cause, call):
    call.with_name("m.tsv").write_text(content)
    with pytest.raises(DisflError, match=cause):
        read_manifest(call.with_name("m.tsv"))


def test_text_past_a_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    with (tmp_path / "huge.TextGrid").open("wb") as file:
        file.truncate(text.LABEL_BYTES + 1)
    with pytest.raises(DisflError, match="limit of 256 MB"):
        text.read_text(tmp_path / "huge.TextGrid")
    monkeypatch.setattr(text, "MANIFEST_ROWS", 2)
    (tmp_path / "m.csv").write_text(CLEAN)
    with pytest.raises(DisflError, match="limit of 2 lines"):
        read_manifest(tmp_path / "m.csv")
