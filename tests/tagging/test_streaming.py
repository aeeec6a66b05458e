"""The lite model, live."""

import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
import soxr
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from speechbrain.inference.ASR import StreamingASR
from speechbrain.utils.dynamic_chunk_training import DynChunkTrainConfig

from disfl_plugin import DisflError, FilteredStreamingASR, FilterModule, Tagger
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.folders import audio_files
from disfl_plugin.speechbrain.streaming import LiveMute
from disfl_plugin.tagging.tagger import _SHIPPED
from tests.speechbrain.test_speechbrain import small_model

TRANSDUCER = """
fea_streaming_extractor: !new:speechbrain.lobes.features.StreamingFeatureWrapper
    module: !new:speechbrain.nnet.containers.LengthsCapableSequential
        - !new:speechbrain.lobes.features.Fbank {n_mels: 20, hop_length: 40, win_length: 25}
    properties: !new:speechbrain.utils.filter_analysis.FilterProperties {window_size: 401, stride: 640}
transformer: !new:speechbrain.lobes.models.transformer.TransformerASR.TransformerASR
    {input_size: 20, tgt_vocab: 24, d_model: 16, nhead: 2, num_encoder_layers: 1, num_decoder_layers: 0, d_ffn: 16,
     encoder_module: conformer, attention_type: RelPosMHAXL, causal: false, normalize_before: true}
enc: !new:speechbrain.lobes.models.transformer.TransformerASR.EncoderWrapper [!ref <transformer>]
searcher: !new:speechbrain.decoders.transducer.TransducerBeamSearcher
    decode_network_lst:
        - !new:speechbrain.nnet.embedding.Embedding {num_embeddings: 24, embedding_dim: 16}
        - !new:speechbrain.nnet.RNN.LSTM {input_size: 16, hidden_size: 16}
    tjoint: !new:speechbrain.nnet.transducer.transducer_joint.Transducer_joint {joint: sum}
    classifier_network: [!new:speechbrain.nnet.linear.Linear {input_size: 16, n_neurons: 24}]
    blank_id: 0
    beam_size: 1
    nbest: 1
decoding_function: !name:speechbrain.decoders.transducer.TransducerBeamSearcher.transducer_greedy_decode_streaming
    - !ref <searcher>
make_decoder_streaming_context: !name:speechbrain.decoders.transducer.TransducerGreedySearcherStreamingContext
make_tokenizer_streaming_context: !name:speechbrain.tokenizers.SentencePiece.SentencePieceDecoderStreamingContext
tokenizer_decode_streaming: null
modules: {enc: !ref <enc>, proj_enc: !new:torch.nn.Identity {}}
"""


@pytest.fixture(scope="module")
def lite():
    return Tagger.load("lite")


@pytest.fixture(scope="module")
def streaming_asr(tmp_path_factory):
    """With random weights. It writes its units' numbers, so that any change in what it hears shows."""
    torch.manual_seed(0)
    asr = StreamingASR.from_hparams(small_model(tmp_path_factory.mktemp("asr"), TRANSDUCER))
    asr.hparams.tokenizer_decode_streaming = lambda _, units, __: "".join(f" {unit}" for unit in units)
    return asr


def live(tagger, waveform, sizes, rate=16000):
    """Each event, with the seconds of audio that had been fed when it came."""
    stream, position, events = tagger.stream(rate), 0, []
    while position < len(waveform):
        for size in sizes:
            fresh, position = stream.feed(waveform[position : position + size]), position + size
            events += [(event, min(position, len(waveform)) / rate) for event in fresh]
    return events + [(event, len(waveform) / rate) for event in stream.finish()]


def assert_same(events, expected):
    assert expected and [(e.span, e.label, e.sound) for e in events] == [(e.span, e.label, e.sound) for e in expected]
    assert [event.score for event in events] == pytest.approx([event.score for event in expected], abs=1e-3)


def test_lite_is_small_and_needs_neither_the_hub_nor_transformers(tmp_path):
    assert sum(path.stat().st_size for path in (_SHIPPED / "lite").iterdir()) < 3e6
    code = "import sys; from disfl_plugin.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "tag", "--sample", "--model", "lite"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert printed.count("FP") == 2 and not {"transformers", "huggingface_hub", "sklearn", "speechbrain"} & set(printed)


@pytest.mark.parametrize("change", [lambda x: x * 1e-3, lambda x: x + 0.2])
def test_level_and_offset_change_nothing(lite, sample, change):
    assert [e.span for e in lite.tag(change(sample)).events] == [e.span for e in lite.tag(sample).events]


@settings(max_examples=12)
@given(
    sizes=st.lists(st.integers(0, 3000) | st.integers(0, 150_000), min_size=1, max_size=5).filter(lambda s: max(s) > 99)
)
def test_any_chunks_give_the_whole_files_events(lite, sample, sizes):
    waveform = torch.cat([sample, sample[:62_001] / 4])  # it ends in a filler
    assert_same([event for event, _ in live(lite, waveform, sizes)], lite.tag(waveform).events)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 48000])
def test_an_event_comes_soon_after_its_end(lite, sample, rate):
    waveform = soxr.resample(sample.repeat(3).numpy(), 16000, rate)
    events = live(lite, waveform, [rate // 100], rate)
    assert_same([event for event, _ in events], lite.tag(waveform, rate).events)
    assert max(at_s - event.end for event, at_s in events) <= 0.58  # 0.06 s of it is the trimmed tail


def test_real_conversation_streams_as_it_is_tagged_across_windows(lite, data):
    waveform = torch.cat([read_audio(path) for path in audio_files(data / "malay")[:4]])
    assert len(waveform) > lite.source.window
    assert_same([event for event, _ in live(lite, waveform, [4001])], lite.tag(waveform).events)


def test_only_lite_streams_and_only_once(tagger, lite):
    with pytest.raises(DisflError, match="only the lite model"):
        tagger.stream()
    stream = lite.stream()
    assert stream.finish() == []
    with pytest.raises(DisflError, match="finished"):
        stream.feed(torch.zeros(9))


def test_the_pipe_equals_the_call(lite, sample, disfl, monkeypatch):
    def pipe(data, *options):
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(data), isatty=bool))
        return disfl("tag", "-", "--format", "jsonl", *options)

    narrow = soxr.resample(sample.numpy(), 16000, 8000)
    lines = map(json.loads, pipe(narrow.tobytes(), "--rate", 8000, "--encoding", "f32le")[1].splitlines())
    assert [event for line in lines for event in line["events"]] == lite.tag(narrow, 8000).to_json()["events"]
    assert "an audio file, not raw samples" in pipe(SAMPLE.read_bytes())[2]


@pytest.mark.parametrize("size", [160, 5120, 200_000])
def test_live_muting_equals_muting_the_whole(lite, sample, size):
    muting = LiveMute(lite, 16000)
    muted = torch.cat([*map(muting.feed, sample.split(size)), muting.finish()])
    assert not torch.equal(muted, sample)
    torch.testing.assert_close(muted, FilterModule("mute", lite)(sample[None])[0][0])


def test_live_muting_of_real_conversation_spares_the_same_words(lite, data):
    waveform, muting = read_audio(audio_files(data / "malay")[0]), LiveMute(lite, 16000)
    muted = torch.cat([*map(muting.feed, waveform.split(1600)), muting.finish()])
    assert not torch.equal(muted, waveform)
    torch.testing.assert_close(muted, FilterModule("mute", lite)(waveform[None])[0][0])


def test_a_streaming_recogniser_hears_the_muted_audio(lite, sample, streaming_asr):
    asr, config = streaming_asr, DynChunkTrainConfig(8, 2)
    filtered, size = FilteredStreamingASR(asr, lite), asr.get_chunk_size_frames(config)

    def stock(waveform):
        flush = asr.hparams.fea_streaming_extractor.get_recommended_final_chunk_count(size)
        padded, context = (
            torch.cat([waveform, torch.zeros(-len(waveform) % size + flush * size)]),
            asr.make_streaming_context(config),
        )
        return "".join(asr.transcribe_chunk(context, chunk[None])[0] for chunk in padded.split(size))

    waveforms = torch.stack([sample, sample.roll(9000)])
    expected = list(map(stock, FilterModule("mute", lite)(waveforms)[0]))
    assert filtered.transcribe_file(SAMPLE, config) == expected[0] != stock(sample)
    context = filtered.make_streaming_context(config)
    texts = [
        *(filtered.transcribe_chunk(context, chunk) for chunk in waveforms.split(3000, 1)),
        filtered.finish(context),
    ]
    assert list(map("".join, zip(*texts, strict=True))) == expected and all(context.events)
