import pytest
import torch

from disfl_plugin import DisflError, Event, Transcriber
from disfl_plugin.filtering.filter import filter_audio, removable_spans
from disfl_plugin.filtering.masking import mask_frames
from disfl_plugin.recognisers.chunks import chunks_at_pauses
from disfl_plugin.recognisers.ctc import Vocabulary, greedy_words

FLUENT = "I WOULD LIKE TO BOOK A TABLE FOR TWO NEAR THEE WINDOW IF YOU HAVE ONE"
LETTERS = Vocabulary.of(list("_|abcdefghijklmnopqrstuvwxyz"), 0)


def masked(path, *spans, frame_s=0.02):
    """The spans count frames."""
    spans = [(start * frame_s, end * frame_s) for start, end in spans]
    frames = torch.eye(28)[[LETTERS.tokens.index(unit.replace("|", " ")) for unit in path]].log().clamp(min=-20)
    return " ".join(word.word for word in greedy_words(mask_frames(frames, spans, LETTERS, frame_s), LETTERS, frame_s))


def test_masking_removes_a_filler_and_keeps_the_words_apart():
    assert masked("go|__a__|on", (3, 8)) == "go on"
    assert masked("go_|_a_|_on", (3, 8)) == "go on"


def test_masking_spares_the_edge_of_a_word_and_sounds_with_a_meaning():
    assert masked("__a__|there", (0, 7)) == "there"
    assert masked("_a_n____d_|g____o", (0, 5), (11, 12)) == "and go"
    assert masked("_uh|huh_|__um_", (0, 14)) == "uh huh"


def test_long_frames_may_say_a_filler_early_and_the_next_word_too():
    assert masked("go|um_______|on", (5, 11), frame_s=0.08) == "go on"
    assert masked("go|_______a_|cat", (4, 11), frame_s=0.08) == "go a cat"
    assert masked("go|____a____|cat", (4, 11), frame_s=0.08) == "go cat"


@pytest.mark.parametrize("mode", ["cut", "mute"])
def test_an_elo_and_its_word_are_never_touched(mode):
    events = [Event(0.1, 0.9, "FP"), Event(0.4, 0.5, "ELO", word_span=(0.3, 0.6))]
    waveform = torch.arange(1, 16001.0)
    edited, times = filter_audio(waveform, removable_spans(events), mode)
    start = round(times.to_edited(0.3) * 16000)
    assert torch.equal(edited[start : start + 4800], waveform[4800:9600])
    assert waveform[3000] not in edited and waveform[12000] not in edited


def test_chunks_end_in_pauses_at_any_read_size():
    waveform = torch.randn(70 * 16000)
    for pause_s in (17, 41):
        waveform[pause_s * 16000 :][:2400] *= 0.01
    for size in (3000, 10**7):
        chunks = list(chunks_at_pauses(waveform.split(size)))
        assert [start for start, _ in chunks] == pytest.approx([0, 17.075, 41.075], abs=0.02)
        assert torch.equal(torch.cat([chunk for _, chunk in chunks]), waveform)


@pytest.mark.parametrize("mode", ["mask", "cut", "mute"])
def test_each_mode_drops_the_fillers_and_keeps_original_times(mode, wav2vec2, tagger, sample):
    plain = Transcriber(wav2vec2, "none").transcribe(sample)
    result = Transcriber(wav2vec2, mode, tagger).transcribe(sample, compare=True)
    assert result.text.replace("THEE", "THE") == FLUENT.replace("THEE", "THE")
    assert result.text != plain.text == result.unfiltered
    assert [token for token in result.tagged.split() if token.startswith("<filled")] == ["<filled:a>", "<filled:m>"]
    assert "E <lengthening:i>" in result.tagged
    for ours, theirs in zip(result.words[-5:], plain.words[-5:], strict=True):
        assert ours.span == pytest.approx(theirs.span, abs=0.07)


def test_an_elongated_word_stays_even_if_it_is_spelt_like_a_filler(wav2vec2, sample):
    transcriber = Transcriber(wav2vec2, "tag")
    assert " UM " not in transcriber.transcribe(sample, events=[]).text
    assert "UM <lengthening:m>" in transcriber.transcribe(sample, events=[Event(3.55, 3.95, "ELO", "m")]).tagged


def test_a_long_recording_loses_and_doubles_no_word(wav2vec2, tagger, sample):
    result = Transcriber(wav2vec2, tagger=tagger).transcribe(sample.repeat(6))
    for word in ("BOOK", "TABLE", "NEAR", "WINDOW", "HAVE"):
        assert result.text.split().count(word) == 6
    starts = [word.start for word in result.words if word.word == "WINDOW"]
    assert torch.tensor(starts).diff().tolist() == pytest.approx([len(sample) / 16000] * 5, abs=0.07)


@pytest.mark.parametrize("mode", ["auto", "cut", "mute"])
def test_silence_a_tiny_clip_and_a_lone_um(mode, wav2vec2, tagger, sample):
    transcriber = Transcriber(wav2vec2, mode, tagger)
    assert transcriber.transcribe(torch.zeros(16000)).to_json() == {
        "duration": 1,
        "text": "",
        "tagged": "",
        "words": [],
        "events": [],
        "elongated_words": [],
    }
    assert all(word.end <= 0.01 for word in transcriber.transcribe(sample[9000:9160]).words)
    result = transcriber.transcribe(sample[int(3.58 * 16000) : int(3.92 * 16000)])
    assert (result.text, result.tagged) == ("", "<filled:m>")


def test_whisper_is_tagged_not_cut(tagger, sample):
    transcriber = Transcriber("openai/whisper-tiny", tagger=tagger)
    result = transcriber.transcribe(sample)
    assert transcriber.mode == "tag" and "window" in result.text and result.tagged.count("<filled:") == 2
    assert not {"uh", "um"} & set(result.text.lower().replace(",", "").split())
    assert 0 <= result.words[0].start < result.words[-1].end <= len(sample) / 16000
    assert transcriber.transcribe(torch.zeros(32000)).text == ""
    with pytest.raises(DisflError, match="needs a CTC"):
        Transcriber(transcriber.recogniser, "mask", tagger)
