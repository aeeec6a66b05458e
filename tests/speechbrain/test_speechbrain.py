"""The adapters, each against the real SpeechBrain class."""

from functools import partial
from unittest import mock

import pytest
import sentencepiece
import torch
from hyperpyyaml import load_hyperpyyaml
from speechbrain.dataio.encoder import CTCTextEncoder
from speechbrain.decoders.ctc import CTCBeamSearcher, CTCPrefixBeamSearcher, ctc_greedy_decode
from speechbrain.inference.ASR import EncoderASR, EncoderDecoderASR, WhisperASR
from speechbrain.utils.data_utils import batch_pad_right

from disfl_plugin import Annotation, Event, FilteredASR, FilterModule, MaskCTC, Tagger, Transcriber
from disfl_plugin.cli.options import SAMPLE
from tests.filtering.test_filter import FLUENT

VERBATIM = "i would like to book uh a table for two um near thee window if you have one"
ONE = torch.ones(1)

SMALL = """
tokenizer: !new:sentencepiece.SentencePieceProcessor
features: !new:speechbrain.lobes.features.Fbank {n_mels: 20, hop_length: 40}
normalise: !new:speechbrain.processing.features.InputNormalization {norm_type: sentence}
linear: !new:torch.nn.Linear [20, 24]
encoder: !new:speechbrain.nnet.containers.LengthsCapableSequential
    features: !ref <features>
    normalise: !ref <normalise>
    linear: !ref <linear>
    softmax: !new:torch.nn.LogSoftmax [-1]
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables: {tokenizer: !ref <tokenizer>, linear: !ref <linear>}
"""
SMALL_CTC = """
decoding_function: !name:speechbrain.decoders.ctc_greedy_decode {blank_id: 0}
modules: {encoder: !ref <encoder>}
"""
SMALL_SEQ2SEQ = """
decoder: !new:speechbrain.decoders.S2SRNNBeamSearcher
    embedding: !new:speechbrain.nnet.embedding.Embedding {num_embeddings: 24, embedding_dim: 8}
    decoder: !new:speechbrain.nnet.RNN.AttentionalRNNDecoder
        {enc_dim: 24, input_size: 8, rnn_type: gru, attn_type: content, hidden_size: 8, attn_dim: 8, num_layers: 1}
    linear: !new:speechbrain.nnet.linear.Linear {input_size: 8, n_neurons: 24}
    bos_index: 0
    eos_index: 0
    beam_size: 2
    min_decode_ratio: 0.05
    max_decode_ratio: 0.1
modules: {encoder: !ref <encoder>, decoder: !ref <decoder>}
"""
WHISPER = """
language: en
sample_rate: 16000
normalized_transcripts: false
whisper: !new:speechbrain.integrations.huggingface.whisper.Whisper
    source: openai/whisper-tiny
    save_path: {cache}
    language: en
decoder: !new:speechbrain.decoders.seq2seq.S2SWhisperGreedySearcher
    model: !ref <whisper>
    min_decode_ratio: 0.0
    max_decode_ratio: 0.05
modules: {{whisper: !ref <whisper>, decoder: !ref <decoder>}}
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
"""


def small_model(folder, hparams):
    """A recogniser with random weights, saved as SpeechBrain publishes them."""
    with (folder / "tokenizer.ckpt").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([VERBATIM]), model_writer=file, vocab_size=24, hard_vocab_limit=False, minloglevel=2
        )
    torch.save(torch.nn.Linear(20, 24).state_dict(), folder / "linear.ckpt")
    (folder / "hyperparams.yaml").write_text(SMALL + hparams)
    return str(folder)


class Wav2Vec2CTC(torch.nn.Module):
    def __init__(self, recogniser):
        super().__init__()
        self.recogniser = recogniser

    def forward(self, wavs, _):
        return torch.stack([self.recogniser.log_probs(wav) for wav in wavs])


@pytest.fixture(scope="module")
def letters(wav2vec2):
    encoder = CTCTextEncoder()
    encoder.update_from_iterable([[unit or f"<{index}>" for index, unit in enumerate(wav2vec2.vocabulary.tokens)]])
    encoder.expect_len(32)
    return encoder


@pytest.mark.parametrize("mode", ["cut", "mute"])
def test_module_on_a_padded_batch_equals_single(mode, tagger, sample):
    module, items = FilterModule(mode, tagger), [sample[:50000], sample, sample[:160]]
    wavs, wav_lens = module(*batch_pad_right(items))
    assert [bool(events) for events in module.events] == [True, True, False] and not module.state_dict()
    for wav, length, item in zip(wavs, wav_lens, items, strict=True):
        assert torch.equal(wav[: round(float(length) * len(wav))], module(item[None], ONE)[0][0])
    assert not torch.equal(wavs[1], sample)


def test_cutting_leaves_enough_of_a_lone_um_to_decode(tagger, monkeypatch):
    monkeypatch.setattr(tagger, "tag_batch", lambda *_: [Annotation(events=[Event(0, 0.5, "FP", "m")])])
    wavs, wav_lens = FilterModule("cut", tagger)(torch.randn(1, 8000), ONE)
    assert wavs.shape == (1, 3200) and wav_lens.tolist() == [1]


def test_module_from_yaml(sample):
    module = load_hyperpyyaml("filter: !new:disfl_plugin.FilterModule {mode: cut}")["filter"]
    assert module(sample[None], ONE)[0].shape[1] < len(sample)


@pytest.mark.parametrize("searcher", [None, CTCBeamSearcher, CTCPrefixBeamSearcher])
def test_mask_ahead_of_the_decoders(searcher, wav2vec2, letters, tagger, sample):
    log_probs = MaskCTC(letters, 0, tagger)(wav2vec2.log_probs(sample)[None], sample[None], ONE)
    if searcher:
        text = searcher(blank_index=0, vocab_list=list(letters.lab2ind), beam_size=5)(log_probs, ONE)[0][0].text
    else:
        text = "".join(letters.decode_ndim(ctc_greedy_decode(log_probs, ONE, blank_id=0)[0]))
    assert text.split() == FLUENT.split()


@pytest.mark.parametrize("decoder", [partial(ctc_greedy_decode, blank_id=0), CTCBeamSearcher])
def test_wrapped_encoder_asr(decoder, wav2vec2, letters, tagger):
    hparams = {
        "tokenizer": letters,
        "decoding_function": decoder,
        "test_beam_search": {"blank_index": 0, "beam_size": 5},
    }
    asr = EncoderASR({"encoder": Wav2Vec2CTC(wav2vec2)}, hparams)
    assert FilteredASR(asr, tagger=tagger).transcribe_file(SAMPLE) == FLUENT
    assert asr.transcribe_file(str(SAMPLE)).split() != FLUENT.split()
    assert Transcriber(asr, tagger=tagger).transcribe(SAMPLE) == Transcriber(wav2vec2, tagger=tagger).transcribe(SAMPLE)


@pytest.mark.parametrize(
    ("label", "language", "stays"), [("ELO", "en", True), ("FP", None, False), (None, None, True), (None, "en", False)]
)
def test_the_wrapper_and_the_transcriber_delete_alike(label, language, stays, wav2vec2, letters, tagger, monkeypatch):
    tags = Annotation(events=[Event(3.55, 3.95, label, "m")] if label else [])
    monkeypatch.setattr(tagger, "tag_batch", lambda *_: [tags])
    hparams = {"tokenizer": letters, "decoding_function": partial(ctc_greedy_decode, blank_id=0)}
    asr = EncoderASR({"encoder": Wav2Vec2CTC(wav2vec2)}, hparams)
    text = FilteredASR(asr, "tag", tagger, language).transcribe_file(SAMPLE)
    assert text == Transcriber(asr, "tag", language=language).transcribe(SAMPLE, events=tags.events).text
    assert (" UM " in text) == stays


def test_a_module_loads_its_tagger_for_the_device_of_the_batch(monkeypatch):
    load = mock.MagicMock()
    monkeypatch.setattr(Tagger, "load", load)
    module = MaskCTC(["_", "a"], 0)
    for _ in range(2):
        module._tag(torch.zeros(1, 3200, device="meta"), None)
    assert [call.kwargs["device"] for call in load.call_args_list] == ["cpu", "meta"]


def test_wrapped_encoder_decoder_asr(tmp_path, tagger, sample):
    asr = EncoderDecoderASR.from_hparams(small_model(tmp_path, SMALL_SEQ2SEQ))
    heard = []
    asr.mods.encoder.register_forward_pre_hook(lambda _, inputs: heard.append(inputs[0]))
    texts, tokens = FilteredASR(asr, "cut", tagger).transcribe_batch(sample[None], ONE)
    expected_texts, expected_tokens = asr.transcribe_batch(*FilterModule("cut", tagger)(sample[None], ONE))
    assert torch.equal(*heard) and heard[0].shape[1] < len(sample)
    assert tokens == expected_tokens and texts[0].split() == expected_texts[0].split()


@pytest.mark.parametrize("mode", ["auto", "cut"])
def test_wrapped_whisper_asr(mode, tmp_path, tagger, sample):
    from huggingface_hub.constants import HF_HUB_CACHE

    (tmp_path / "hyperparams.yaml").write_text(WHISPER.format(cache=HF_HUB_CACHE))
    asr = FilteredASR(WhisperASR.from_hparams(str(tmp_path)), mode, tagger)
    (segment,) = asr.transcribe_file(SAMPLE)
    for text in (segment.words, asr.transcribe_batch(sample[None], ONE)[0][0]):
        assert "window" in text and not {"uh", "um"} & set(text.lower().replace(",", "").split())
    assert [event.label for event in asr.events[0]].count("FP") == 2
    assert (segment.end > 30) == (mode == "cut")  # the 30 s that Whisper heard, in original time


@pytest.mark.parametrize(("hparams", "mode"), [(SMALL_CTC, "mask"), (SMALL_SEQ2SEQ, "tag")], ids=["ctc", "seq2seq"])
def test_a_speechbrain_folder_is_a_recogniser(hparams, mode, tmp_path, tagger, sample):
    transcriber = Transcriber(small_model(tmp_path, hparams), tagger=tagger)
    words = transcriber.transcribe(sample).words
    assert transcriber.mode == mode and words
    assert all(0 <= word.start <= word.end <= len(sample) / 16000 for word in words)
