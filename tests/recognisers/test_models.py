"""The Hugging Face models that people load: Parakeet, Whisper and MMS."""

import json
import shutil

import pytest
import torch
import transformers
from safetensors.torch import save_file

from disfl_plugin import DisflError, Transcriber, write_annotations
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.filtering.masking import mask_frames
from disfl_plugin.recognisers.loading import load_recogniser
from disfl_plugin.recognisers.whisper import HuggingFaceWhisper

WHISPER = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def whisper():
    return load_recogniser(WHISPER, language="en-US")


def test_parakeet_loses_its_fillers_and_keeps_the_words_beside_them(tagger, sample):
    parakeet = load_recogniser("nvidia/parakeet-ctc-0.6b", precision="auto")
    result = Transcriber(parakeet, tagger=tagger).transcribe(sample)
    assert " um " in result.unfiltered
    assert result.text == "i would like to book a table for two near the window if you have one"
    frames, frame_s = parakeet.frames(sample)
    masked = mask_frames(frames, [(1.68, 2.2), (3.58, 3.92)], parakeet.vocabulary, frame_s)
    assert [word.word for word in parakeet.decode(masked, frame_s)] == result.text.split()


def test_a_whisper_without_alignment_heads_gives_timed_words(whisper, wav2vec2, sample, tmp_path):
    shutil.copytree(model_folder(WHISPER, ["generation_config.json"]), tmp_path, dirs_exist_ok=True)
    settings = json.loads((tmp_path / "generation_config.json").read_text())
    del settings["alignment_heads"]
    (tmp_path / "generation_config.json").write_text(json.dumps(settings))
    without, whole = (Transcriber(asr, "none", language="en", aligner=wav2vec2) for asr in (tmp_path, whisper))
    assert without.transcribe(sample).words == whole.transcribe(sample).words != []


def test_whisper_leaves_a_loop_and_the_callers_random_numbers_alone(whisper, data, monkeypatch):
    monkeypatch.setattr(whisper.model.generation_config, "max_length", 60)  # which a loop fills sooner
    state = torch.get_rng_state()
    words = whisper.words(read_audio(data / "wuw2/sentences/WUWII00053_006.wav"))  # "operator", six times
    assert 0 < len(words) < 30 and torch.equal(torch.get_rng_state(), state)


def test_japanese_has_many_words_and_no_spaces(whisper, wav2vec2, sample, tmp_path, monkeypatch):
    text = "今日は檸檬をiPhoneで撮りました。"
    units = torch.tensor([whisper.processor.tokenizer.encode(text, add_special_tokens=False)])
    times = torch.linspace(0.5, 5, units.shape[1])[None]
    monkeypatch.setattr(whisper.model, "generate", lambda *_, **__: {"sequences": units, "token_timestamps": times})
    monkeypatch.setattr(whisper, "asked", "ja")
    result = Transcriber(whisper, "tag", aligner=wav2vec2).transcribe(sample, events=[])
    assert result.text == text and len(result.words) > 5 and "iPhone" in [word.word for word in result.words]
    write_annotations(tmp_path / "talk.srt", [result], "words")
    assert "今日は" in (tmp_path / "talk.srt").read_text(encoding="utf-8")


def test_another_language_gets_a_multilingual_recogniser(monkeypatch, disfl):
    monkeypatch.setattr("disfl_plugin.recognisers.loading.MULTILINGUAL_ASR", WHISPER)
    recogniser = Transcriber(language="es-MX").recogniser
    assert isinstance(recogniser, HuggingFaceWhisper) and recogniser.asked == "es"
    monkeypatch.setattr("disfl_plugin.recognisers.loading.MULTILINGUAL_ASR", "./the multilingual one")
    assert "the multilingual one" in disfl("transcribe", "--sample", "--language", "es")[2]
    assert Transcriber(language="en-US").recogniser.language == "en"


def test_a_sharded_bin_model_loads(wav2vec2, tmp_path, sample):
    model = small_ctc_model(tmp_path, 32)
    for part in (wav2vec2.tokenizer, wav2vec2.extractor):
        part.save_pretrained(tmp_path)
    expected = load_recogniser(tmp_path).log_probs(sample)
    (tmp_path / "model.safetensors").unlink()
    shard_of = {
        name: f"pytorch_model-0000{1 + index % 2}-of-00002.bin" for index, name in enumerate(model.state_dict())
    }
    for shard in set(shard_of.values()):
        torch.save(
            {name: value for name, value in model.state_dict().items() if shard_of[name] == shard}, tmp_path / shard
        )
    (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": shard_of}))
    torch.testing.assert_close(load_recogniser(tmp_path).log_probs(sample), expected)


def small_ctc_model(folder, units, **settings):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Wav2Vec2Config(conv_dim=[8] * 7, vocab_size=units, **sizes, **settings)
    model = transformers.Wav2Vec2ForCTC(config)
    model.save_pretrained(folder)
    return model


def test_mms_gets_its_languages_adapter(tmp_path, sample):
    letters = {"eng": "a", "spa": "ñb", "srp-script_latin": "č", "srp-script_cyrillic": "ж"}
    special = ["<pad>", "<s>", "</s>", "<unk>", "|"]
    vocabularies = {name: {unit: n for n, unit in enumerate([*special, *own])} for name, own in letters.items()}
    for name, units in reversed(vocabularies.items()):
        model = small_ctc_model(tmp_path, len(units), adapter_attn_dim=4, do_stable_layer_norm=True)
        model.lm_head.bias.data[len(special)] = 100  # so that it says its first letter
        model.save_pretrained(tmp_path)
        save_file(model._get_adapters(), tmp_path / f"adapter.{name}.safetensors")
    (tmp_path / "vocab.json").write_text(json.dumps(vocabularies))
    transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json", target_lang="eng").save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)

    for language, said in ((None, "a"), ("es", "ñ"), ("spa", "ñ"), ("srp-script_cyrillic", "ж")):
        assert Transcriber(tmp_path, "none", language=language).transcribe(sample).text == said
    with pytest.raises(DisflError, match=r"one of .*srp-script_latin"):
        load_recogniser(tmp_path, language="sr")
    with pytest.raises(DisflError, match="no single language"):
        load_recogniser(tmp_path, language="fr")
