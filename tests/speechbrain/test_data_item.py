"""`FilterItem` in SpeechBrain's own datasets, with manifests shaped as its recipes write them."""

import pytest
import soundfile
import torch
from speechbrain.dataio.dataset import DynamicItemDataset

from disfl_plugin import DisflError, FillerMatcher, FilterItem, Tagger, tag_corpus
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.events import Event
from tests.filtering.test_filter import FLUENT
from tests.speechbrain.test_speechbrain import VERBATIM

NEW_KEYS = ("sig", "filtered_words")


def read(item, **row):
    (output,) = DynamicItemDataset({"talk": row}, [item], item.provides)
    return tuple(output.values())


@pytest.fixture
def call(tmp_path, sample):
    """A Switchboard manifest: the sample is on side B, between two seconds of silence."""
    side = torch.nn.functional.pad(sample, (16000, 16000))
    soundfile.write(tmp_path / "call.wav", torch.stack([side.flip(0), side], 1), 16000, "FLOAT")
    row = f"u,{len(sample) / 16000},16000,{16000 + len(sample)},B,{tmp_path}/call.wav,{VERBATIM.upper()},s"
    (tmp_path / "train.csv").write_text(f"ID,duration,start,stop,channel,wav,words,spk_id\n{row}\n")
    return tmp_path / "train.csv"


@pytest.mark.parametrize(
    ("transcript", "expected", "removed"),
    [
        (VERBATIM, FLUENT.lower(), "uh um"),
        (VERBATIM.replace(" um", ""), FLUENT.lower(), "uh"),
        ("uh " + VERBATIM.replace(" uh", ""), "uh " + FLUENT.lower(), "um"),
        (
            f"[door slam] {VERBATIM} <UNK>".replace("uh", "(%HESITATION)"),
            f"[door slam] {FLUENT.lower()} <UNK>",
            "uh um",
        ),
        (FLUENT, FLUENT, ""),
        (other := "uh she sells six shiny shells by the sea shore on thursday mornings um every summer", other, ""),
    ],
    ids=["both", "one unwritten", "one not there", "marks", "none written", "another text"],
)
def test_each_filler_leaves_both_audio_and_text_or_neither(transcript, expected, removed, tagger, wav2vec2, sample):
    signal, words = read(FilterItem("mute", tagger=tagger, aligner=wav2vec2), wav=str(SAMPLE), wrd=transcript)
    fillers = [event for event in tagger.tag(sample).events if event.label == "FP"]
    changed = (signal != sample).nonzero().flatten() / 16000
    within = [(event.start - 0.001 <= changed) & (changed <= event.end + 0.001) for event in fillers]
    assert words == expected
    assert [name for name, inside in zip(["uh", "um"], within, strict=True) if inside.any()] == removed.split()
    assert (within[0] | within[1]).all()


def test_a_filler_that_an_elongated_word_protects_stays_in_the_text(wav2vec2, sample):
    events = [Event(1.7, 2.1, "FP", "a"), Event(1.3, 1.5, "ELO", "o", word_span=(1.2, 2.05))]
    assert FillerMatcher(wav2vec2).match(sample, VERBATIM, events).text == VERBATIM
    assert " uh " not in FillerMatcher(wav2vec2).match(sample, VERBATIM, events[:1]).text


def test_the_other_modes_and_transcripts_without_fillers(tagger, sample):
    signal, words = FilterItem("tag")(SAMPLE, VERBATIM)
    assert torch.equal(signal, sample) and "book <filled:a> a table for two <filled:m> near" in words
    signal, words = FilterItem(tagger=tagger, verbatim=False, aligner="never loaded")(SAMPLE, FLUENT)
    assert words == FLUENT and len(signal) < len(sample) - 4000


@pytest.mark.parametrize(
    ("takes", "times"),
    [
        (("wav", "wrd"), {"start": "8000", "stop": "24000"}),
        (("wav", "wrd"), {"offset": 0.5, "duration": 1.0}),
        (("wav", "wrd"), {"wav": {"file": str(SAMPLE), "start": 8000, "stop": 24000}}),
        (("wav", "wrd", "start", "end"), {"start": 0.5, "end": 1.5}),
        (("wav", "wrd", "first", "last"), {"first": 8000, "last": 24000}),
    ],
)
def test_a_segment_is_read_whether_or_not_takes_names_its_times(takes, times, sample):
    signal, _ = read(FilterItem("none", takes), **{"wav": str(SAMPLE), "wrd": ""} | times)
    assert torch.equal(signal, sample[8000:24000])


@pytest.mark.parametrize(("times", "cause"), [({"start": 0.9, "stop": 3.3}, "count samples"), ({"from": 1}, "a time")])
def test_times_that_are_not_understood_are_refused(times, cause):
    with pytest.raises(DisflError, match=cause):
        read(FilterItem("none"), wav=str(SAMPLE), wrd="", **times)


@pytest.mark.parametrize("takes", [("wav", "words"), ("wav", "channel", "start", "stop", "words")])
def test_the_rows_side_of_a_call_is_read(takes, call, sample):
    item = FilterItem("tag", takes, NEW_KEYS)
    (output,) = DynamicItemDataset.from_csv(call, dynamic_items=[item], output_keys=NEW_KEYS)
    assert torch.equal(output["sig"], sample)


@pytest.mark.parametrize(("takes", "provides"), [("words", "words"), ("wrd", "wrd"), ("wrd", "words")])
def test_an_output_that_a_column_would_hide_is_refused(takes, provides, tagger):
    dataset = DynamicItemDataset({"talk": {"wav": str(SAMPLE), "wrd": VERBATIM, "words": VERBATIM}})
    with pytest.raises(DisflError, match=f'cannot provide "{provides}"'):
        dataset.add_dynamic_item(FilterItem("cut", ("wav", takes), ("sig", provides), tagger))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"takes": "wrd", "provides": "tokens"}, 'still uses "wrd"'),
        ({"takes": "wav", "provides": "sig"}, "remove that"),
    ],
)
def test_a_pipeline_that_would_use_one_side_unfiltered_is_refused(other, cause, tagger):
    items = [FilterItem(tagger=tagger), {"func": str.split, **other}]
    dataset = DynamicItemDataset({"talk": {"wav": str(SAMPLE), "wrd": VERBATIM}}, items, ["words"])
    dataset.set_output_keys(["sig", "tokens"] if other["provides"] == "tokens" else ["sig", "words"])
    with pytest.raises(DisflError, match=cause):
        dataset[0]


def test_tokens_of_the_unfiltered_text_are_refused_though_the_filtered_text_is_an_output(tagger):
    items = [FilterItem(tagger=tagger), {"func": str.split, "takes": "wrd", "provides": "tokens"}]
    dataset = DynamicItemDataset({"talk": {"wav": str(SAMPLE), "wrd": FLUENT}}, items, ["sig", "words", "tokens"])
    with pytest.raises(DisflError, match='still uses "wrd"'):
        dataset[0]
    dataset.set_output_keys(["sig", "words", "wrd"])
    assert dataset[0]["words"] == FLUENT


def test_unfiltered_audio_beside_the_filtered_text_is_refused(tagger, sample):
    own_audio = {"func": lambda _: sample, "takes": "wav", "provides": "sig"}
    items = [own_audio, FilterItem("cut", ("sig", "wrd"), ("filtered_sig", "words"), tagger)]
    dataset = DynamicItemDataset({"talk": {"wav": str(SAMPLE), "wrd": FLUENT}}, items, ["sig", "words"])
    with pytest.raises(DisflError, match='still uses "sig"'):
        dataset[0]
    for keys in (["filtered_sig", "words"], ["words"]):
        dataset.set_output_keys(keys)
        assert dataset[0]["words"] == FLUENT


def test_a_subclass_or_a_function_around_the_item_reads_the_row_and_is_checked(call, sample):
    class Subclass(FilterItem):
        def __call__(self, *values):
            return super().__call__(*values)

    def first(item):
        return DynamicItemDataset.from_csv(call, dynamic_items=[item], output_keys=["sig"])[0]["sig"]

    keys = ("wav", "words")
    inner = FilterItem("tag", keys, NEW_KEYS)
    function = {"func": lambda wav, words: inner(wav, words), "takes": keys}
    assert torch.equal(first(Subclass("tag", keys, NEW_KEYS)), sample)
    assert torch.equal(first(function | {"provides": NEW_KEYS}), sample)
    with pytest.raises(DisflError, match='cannot provide "words"'):
        first(function | {"provides": ("sig", "words")})


def test_a_corpus_run_matches_once_and_the_item_then_loads_no_model(call, tagger, wav2vec2, tmp_path, monkeypatch):
    def first(**options):
        item = FilterItem("cut", ("wav", "words"), NEW_KEYS, **options)
        return DynamicItemDataset.from_csv(call, dynamic_items=[item], output_keys=NEW_KEYS)[0]

    fresh = first(tagger=tagger, aligner=wav2vec2)
    tag_corpus(call, tmp_path / "plain", tagger)
    run = tag_corpus(call, tmp_path / "matched", tagger, matcher=FillerMatcher(wav2vec2))
    assert (run.tagged, run.written_fillers, run.matched_fillers) == (1, 2, 2)
    monkeypatch.setattr(Tagger, "load", None)
    for stored in (
        first(events=tmp_path / "plain", aligner=wav2vec2),
        first(events=tmp_path / "matched", aligner="no"),
    ):
        assert stored["filtered_words"] == fresh["filtered_words"] == FLUENT
        assert torch.equal(stored["sig"], fresh["sig"])

    call.write_text(call.read_text().replace("I WOULD", "WELL I WOULD"))
    assert first(events=tmp_path / "matched", aligner=wav2vec2)["filtered_words"] == f"WELL {FLUENT}"
    assert tag_corpus(call, tmp_path / "matched", tagger, matcher=FillerMatcher(wav2vec2)).tagged == 1


def test_one_item_serves_splits_whose_ids_recur(tmp_path, tagger, sample):
    for split, stop in (("train", 48000), ("dev", 16000)):
        (tmp_path / f"{split}.csv").write_text(f"ID,duration,wav,start,stop,wrd\n0,1,{SAMPLE},0,{stop},words\n")
        tag_corpus(tmp_path / f"{split}.csv", tmp_path / split, tagger)
    item = FilterItem(events=[tmp_path / "train", tmp_path / "dev"], verbatim=False)
    train, dev = (
        DynamicItemDataset.from_csv(tmp_path / f"{split}.csv", dynamic_items=[item], output_keys=["sig"])[0]["sig"]
        for split in ("train", "dev")
    )
    assert len(train) < 46000 and torch.equal(dev, sample[:16000])
    with pytest.raises(DisflError, match="no result for other"):
        item("other", SAMPLE, VERBATIM)
    with pytest.raises(DisflError, match="when it was tagged"):
        item("0", SAMPLE, VERBATIM)


def test_matching_is_for_a_corpus_run_with_transcripts(disfl, tmp_path):
    assert "is for a corpus run" in disfl("tag", SAMPLE, "--match-fillers")[2]
    assert "no transcripts" in disfl("tag", SAMPLE, "--match-fillers", "-o", f"{tmp_path}/tags/")[2]
