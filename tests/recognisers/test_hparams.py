"""SpeechBrain models by folder: small ones with random weights, whose files are shaped as the published ones are."""

import pytest
import torch
from hyperpyyaml import load_hyperpyyaml
from speechbrain.inference.ASR import EncoderASR, StreamingASR
from speechbrain.utils.dynamic_chunk_training import DynChunkTrainConfig
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

from disfl_plugin import DisflError, FilteredStreamingASR, Transcriber
from disfl_plugin.recognisers.hparams import HPARAMS, load_speechbrain
from disfl_plugin.recognisers.streaming import with_working_tokenizer
from tests.speechbrain.test_speechbrain import ONE, SMALL_CTC, VERBATIM, small_model

WAV2VEC2 = """
sample_rate: 16000
pretrained_path: someone/asr-wav2vec2
wav2vec2_hub: {encoder}
blank_index: 0
width: 16
__seed: !apply:torch.manual_seed [1]
wav2vec2: !new:{wav2vec2}
    source: !ref <wav2vec2_hub>
    output_norm: True
    freeze: True
    save_path: wav2vec2_checkpoint
enc: !new:speechbrain.nnet.containers.Sequential
    input_shape: [null, null, !ref <width>]
    linear: !name:speechbrain.nnet.linear.Linear
        n_neurons: !ref <width> * 2 - 8
    norm: !name:speechbrain.nnet.normalization.BatchNorm1d
        eps: 1e-5
    activation: !new:torch.nn.LeakyReLU
ctc_cost: !name:speechbrain.nnet.losses.ctc_loss
    blank_index: !ref <blank_index>
asr_model: !new:torch.nn.ModuleList
    - [!ref <enc>]
tokenizer: !new:sentencepiece.SentencePieceProcessor
encoder: !new:speechbrain.nnet.containers.LengthsCapableSequential
    wav2vec2: !ref <wav2vec2>
    enc: !ref <enc>
decoding_function: !name:speechbrain.decoders.ctc_greedy_decode
    blank_id: !ref <blank_index>
modules:
    encoder: !ref <encoder>
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables:
        asr: !ref <asr_model>
        tokenizer: !ref <tokenizer>
"""
OWN_PATHS = """    paths:
        tokenizer: !ref <pretrained_path>/tokenizer.ckpt
"""
STREAMING = """
fbank: !new:speechbrain.lobes.features.Fbank {n_mels: 20}
cnn: !new:speechbrain.lobes.models.convolution.ConvolutionFrontEnd
    input_shape: (8, 10, 20)
    num_blocks: 2
    num_layers_per_block: 1
    out_channels: (4, 4)
    kernel_sizes: (3, 3)
    strides: (2, 2)
    residuals: (False, False)
fea_streaming_extractor: !new:speechbrain.lobes.features.StreamingFeatureWrapper
    module: !new:speechbrain.nnet.containers.LengthsCapableSequential [!ref <fbank>, !ref <cnn>]
    properties: !apply:speechbrain.utils.filter_analysis.stack_filter_properties
        - [!ref <fbank>, !ref <cnn>]
transformer: !new:speechbrain.lobes.models.transformer.TransformerASR.TransformerASR
    {input_size: 20, tgt_vocab: 20, d_model: 16, nhead: 2, num_encoder_layers: 1, num_decoder_layers: 0, d_ffn: 16,
     encoder_module: conformer, attention_type: RelPosMHAXL, causal: false, normalize_before: true}
enc: !new:speechbrain.lobes.models.transformer.TransformerASR.EncoderWrapper [!ref <transformer>]
searcher: !new:speechbrain.decoders.transducer.TransducerBeamSearcher
    decode_network_lst:
        - !new:speechbrain.nnet.embedding.Embedding {num_embeddings: 20, embedding_dim: 16}
        - !new:speechbrain.nnet.RNN.LSTM {input_size: 16, hidden_size: 16}
    tjoint: !new:speechbrain.nnet.transducer.transducer_joint.Transducer_joint {joint: sum}
    classifier_network: [!new:speechbrain.nnet.linear.Linear {input_size: 16, n_neurons: 20}]
    blank_id: 0
    beam_size: 1
    nbest: 1
decoding_function: !name:speechbrain.decoders.transducer.TransducerBeamSearcher.transducer_greedy_decode_streaming
    - !ref <searcher>
make_decoder_streaming_context: !name:speechbrain.decoders.transducer.TransducerGreedySearcherStreamingContext
make_tokenizer_streaming_context: !name:speechbrain.tokenizers.SentencePiece.SentencePieceDecoderStreamingContext
tokenizer_decode_streaming: !name:speechbrain.tokenizers.SentencePiece.spm_decode_preserve_leading_space
modules: {enc: !ref <enc>, proj_enc: !new:torch.nn.Identity {}}
"""
CURRENT_NAME = "speechbrain.integrations.huggingface.wav2vec2.Wav2Vec2"


def load(folder):
    return load_speechbrain(folder, str(folder), "cpu")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    Wav2Vec2Model(Wav2Vec2Config(conv_dim=[8] * 7, **sizes)).save_pretrained(folder)
    Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    "wav2vec2",
    [
        CURRENT_NAME,
        "speechbrain.lobes.models.huggingface_transformers.wav2vec2.Wav2Vec2",
        "speechbrain.lobes.models.huggingface_wav2vec.HuggingFaceWav2Vec2",
    ],
)
def test_a_wav2vec2_model_loads_as_it_does_in_speechbrain(wav2vec2, encoder, tmp_path, sample):
    small_model(tmp_path, "")
    (tmp_path / HPARAMS).write_text(trusted := WAV2VEC2.format(encoder=encoder, wav2vec2=CURRENT_NAME))
    torch.save(load_hyperpyyaml(trusted)["asr_model"].state_dict(), tmp_path / "asr.ckpt")
    stock = EncoderASR.from_hparams(str(tmp_path))
    (tmp_path / HPARAMS).write_text(WAV2VEC2.format(encoder=encoder, wav2vec2=wav2vec2) + OWN_PATHS)
    assert load(tmp_path).transcribe_batch(sample[None], ONE) == stock.transcribe_batch(sample[None], ONE)
    (tmp_path / "asr.ckpt").unlink()
    with pytest.raises(DisflError, match=r"has no asr\.ckpt"):
        load(tmp_path)


def test_an_encoder_comes_from_the_hubs_cache_and_not_into_the_working_folder(tmp_path, monkeypatch, wav2vec2):
    monkeypatch.chdir(tmp_path)
    layer = f"base: !new:{CURRENT_NAME} {{source: facebook/wav2vec2-base-960h, save_path: wav2vec2_checkpoint}}\n"
    small_model(tmp_path, SMALL_CTC + layer)
    before = set(tmp_path.iterdir())
    assert load(tmp_path).hparams.base.model.config.hidden_size == 768
    assert set(tmp_path.iterdir()) == before


def test_a_streaming_model_loads_as_it_does_in_speechbrain(tmp_path, sample):
    small_model(tmp_path, STREAMING)
    texts = []
    for loader in (load, lambda folder: StreamingASR.from_hparams(str(folder))):
        torch.manual_seed(0)
        asr = with_working_tokenizer(loader(tmp_path))
        context = asr.make_streaming_context(DynChunkTrainConfig(24, 2))
        texts.append(asr.transcribe_chunk(context, sample[None, : asr.get_chunk_size_frames(context.config)]))
    assert texts[0] == texts[1] != [""]


def test_a_streaming_model_transcribes_a_file_by_folder_or_as_an_object(tmp_path, wav2vec2, sample):
    small_model(tmp_path, STREAMING)
    torch.manual_seed(0)
    by_folder = Transcriber(tmp_path, "none", aligner=wav2vec2).transcribe(sample)
    torch.manual_seed(0)
    asr = StreamingASR.from_hparams(str(tmp_path))
    assert by_folder.text == Transcriber(asr, "none", aligner=wav2vec2).transcribe(sample).text != ""
    assert FilteredStreamingASR(asr).transcribe_file(sample[:16000], DynChunkTrainConfig(24, 2))


def test_a_streams_text_is_the_same_wherever_it_is_divided(tmp_path):
    small_model(tmp_path, STREAMING)
    hparams = with_working_tokenizer(load(tmp_path)).hparams
    units = hparams.tokenizer.encode(VERBATIM)
    for seam in range(len(units)):
        context = hparams.make_tokenizer_streaming_context()
        parts = [
            hparams.tokenizer_decode_streaming(hparams.tokenizer, part, context)
            for part in (units[:seam], units[seam:])
        ]
        assert "".join(parts).split() == VERBATIM.split()


@pytest.mark.parametrize(
    "entry",
    [
        "!apply:os.mkdir [RAN]",
        "!applyref:os.mkdir [RAN]",
        "!new:speechbrain.core.os.mkdir [RAN]",
        "!!python/object/apply:os.mkdir [RAN]",
        "(!!python/object/apply:os.mkdir [RAN])",
        "!tuple '(!!python/object/apply:os.mkdir [RAN])'",
        "!new:speechbrain.nnet.containers.Sequential [!name:os.mkdir [RAN]]",
        "!new:speechbrain.lobes.models.VanillaNN.VanillaNN\n  input_shape: [1, 1, 1]\n"
        "  activation: !name:speechbrain.dataio.encoder.CategoricalEncoder.save\n"
        "    [!new:speechbrain.dataio.encoder.CategoricalEncoder {}, RAN]",
        "!name:speechbrain.utils.parameter_transfer.Pretrainer.collect_files",
        "!include:other.yaml",
        "!module:os",
        "!ref <linear.weight>",
        "!ref <indirect>\nindirect: <linear.weight>",
        "!new:speechbrain.utils.parameter_transfer.Pretrainer [null, {}, {}, {}]",
        "!new:speechbrain.lobes.models.MSTacotron2.Tacotron2 [1]",
        f"!new:{CURRENT_NAME} {{<<: {{trust_remote_code: true}}, source: RAN, save_path: RAN}}",
        f"!new:{CURRENT_NAME} {{attn_implementation: RAN, source: RAN, save_path: RAN}}",
    ],
)
def test_loading_runs_no_code(entry, tmp_path):
    small_model(tmp_path, f"{SMALL_CTC}other: {entry.replace('RAN', str(tmp_path / 'ran'))}\n")
    with pytest.raises(DisflError, match="could run code"):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()
