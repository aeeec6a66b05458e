import json
import math

import kaldifst
import kaldilm
import pytest
import sentencepiece
import torch
from hypothesis import given
from hypothesis import strategies as st
from speechbrain.dataio.encoder import CTCTextEncoder

from disfl_plugin import DisflError, build_lexicon
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.lexicon import to_units
from disfl_plugin.lexicon.rewrite import from_pseudo_words, strip_pseudo_words, to_pseudo_words, with_marks_of

ENGLISH = load_inventory("en")
TEXT = """Um, hold on {breath} a second
hold on to <lengthening:e> the line
uh the line is on hold [click]
a second line uh is on
"""


@pytest.fixture
def built(tmp_path, disfl):
    (tmp_path / "text.txt").write_text(TEXT)
    assert disfl("lexicon", tmp_path / "text.txt", "-o", tmp_path / "out")[0] == 0
    return tmp_path / "out"


@pytest.mark.parametrize("language", ["en", "es", "ms"])
def test_each_preset_has_16_spellings_and_13_units(language):
    units = load_inventory(language).units
    assert (len(units), len(set(units.values()))) == (16, 13) and units["<lengthening:m>"] == "<filled:m>"


def test_fillers_are_per_language_and_users_add_their_own(tmp_path):
    assert to_pseudo_words("eh apa tu emm", load_inventory("ms")) == "eh apa tu <filled:m>"
    (tmp_path / "de.yaml").write_text("fillers:\n  e: [äh]\n  m: [Ähm]\n  o: [no]\n", encoding="utf-8")
    german = load_inventory(tmp_path / "de.yaml")
    assert to_pseudo_words("Ähm, um acht no äh", german) == "<filled:m> um acht <filled:o> <filled:e>"
    (tmp_path / "de.yaml").write_text("- äh", encoding="utf-8")
    with pytest.raises(DisflError, match="not a language file"):
        load_inventory(tmp_path / "de.yaml")


@given(
    st.lists(st.sampled_from(["Well,", "umbrella", "a", "uh-huh", "um", "uh", "{breath}", "[door slam]", "[hiss/]"]))
)
def test_stripping_gives_back_the_fluent_words(tokens):
    tagged = to_pseudo_words(" ".join(tokens), ENGLISH)
    assert strip_pseudo_words(tagged).split() == [t for t in tokens if t in ("Well,", "umbrella", "a", "uh-huh")]
    assert from_pseudo_words(tagged, ENGLISH).split() == [token for token in tokens if token[0] not in "{["]
    assert to_pseudo_words(tagged, ENGLISH) == tagged


def test_marks_move_to_another_spelling_of_the_transcript():
    marked = "{breath} Hi [click] ThinkEngine now {laugh}"
    assert with_marks_of("hi think engine now", marked) == "{breath} hi [click] think engine now {laugh}"


def test_enriching_keeps_the_words_and_adds_what_is_heard(tmp_path, disfl):
    text = "I would like to book a table for two. [click] Um, near the window, if you have one"
    (tmp_path / "in.json").write_text(json.dumps({"x": {"wav": str(SAMPLE), "wrd": text, "spk_id": "s"}}))
    assert disfl("enrich", tmp_path / "in.json", "-o", tmp_path / "out.json")[0] == 0
    (item,) = read_manifest(tmp_path / "out.json")
    assert strip_pseudo_words(item.transcript) == text.replace("[click] Um, ", "") and item.speaker == "s"
    for part in ("book <filled:a> a", "two. <noise:environment> <filled:m> near", "the <lengthening:i>"):
        assert part in item.transcript


@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize("name", ["pseudo", "fluent"])
def test_kenlm_loads_the_models_and_they_sum_to_one(built, name, order):
    pytest.importorskip("flashlight.lib.text")
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    path = built / f"lm/{name}.{order}.arpa"
    unigrams = path.read_text().split("\\1-grams:\n")[1].split("\n\n")[0].splitlines()
    words = [word for line in unigrams if (word := line.split("\t")[1]) not in ("<s>", "</s>")]
    assert ("<filled:m>" in words) == (name == "pseudo")
    model = KenLM(str(path), Dictionary(words))
    state = model.start(False)
    for word in ["hold", "on", "a", "second", "hold", "line"]:
        scores = [model.score(state, index)[1] for index in range(len(words))] + [model.finish(state)[1]]
        assert math.fsum(10**score for score in scores) == pytest.approx(1, abs=1e-4)
        state = model.score(state, words.index(word))[0]


def test_torchaudio_decodes_pseudo_words_and_the_model_parts_homophones(built):
    pytest.importorskip("flashlight.lib.text")
    from torchaudio.models.decoder import ctc_decoder

    tokens = (built / "torchaudio/tokens.txt").read_text().split()
    paths = (str(built / name) for name in ("torchaudio/lexicon.txt", "torchaudio/tokens.txt", "lm/pseudo.3.arpa"))
    decoder = ctc_decoder(*paths, blank_token="<blank>")
    sentence = ["<filled:m>", "hold", "on", "to", "<lengthening:e>", "the", "line"]
    units = [tokens.index(unit) for unit in [*to_units(sentence, ENGLISH, "|"), "|"]]
    assert decoder((torch.eye(len(tokens))[units] * 30).log_softmax(-1)[None])[0][0].words == sentence


def test_a_pseudo_word_is_one_token_in_speechbrain_and_sentencepiece(built):
    encoder = CTCTextEncoder.from_saved(built / "speechbrain/label_encoder.txt")
    encoder.ignore_len()
    units = to_units(["<filled:m>", "on"], ENGLISH)
    assert encoder.decode_ndim(encoder.encode_sequence(units)) == ["<filled:m>", " ", "o", "n"]
    assert encoder.get_blank_index() == 0
    symbols = (built / "speechbrain/user_defined_symbols.txt").read_text().strip()
    sentencepiece.SentencePieceTrainer.train(
        input=built / "lm/pseudo.txt",
        model_prefix=built / "sp",
        vocab_size=40,
        hard_vocab_limit=False,
        user_defined_symbols=symbols,
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(str(built / "sp.model"))
    assert all(word in pieces.encode(f"on {word} hold", out_type=str) for word in ENGLISH.units)


def test_kaldi_decodes_phones_with_a_pronunciation_lexicon(tmp_path):
    (tmp_path / "text.txt").write_text("um hold on\nhold on zebra\n")
    (tmp_path / "cmu.txt").write_text(";;; comment\nHOLD  HH OW L D\nON  AA N\nON(2)  AO N\n")
    build_lexicon(tmp_path / "text.txt", tmp_path, tmp_path / "cmu.txt", orders=[2])
    assert (tmp_path / "lm/missing.txt").read_text() == "zebra\n"
    folder = tmp_path / "kaldi"
    phones, words = (
        dict(map(str.split, (folder / name).read_text().splitlines())) for name in ("tokens.txt", "words.txt")
    )
    arcs, state = [], 0
    for word, *units in map(str.split, (folder / "lexicon.txt").read_text().splitlines()):
        states = [0, *range(state + 1, state + len(units)), 0]
        arcs += [
            f"{states[i]} {states[i + 1]} {phones[unit]} {0 if i else words[word]}" for i, unit in enumerate(units)
        ]
        state += len(units)
    symbols = {"read_symbol_table": str(folder / "words.txt"), "disambig_symbol": "#0"}
    grammar = kaldilm.arpa2fst(str(tmp_path / "lm/pseudo.2.arpa"), **symbols).replace(f"\t{words['#0']}\t0", "\t0\t0")
    spoken = "<filled:m> HH OW L D AO N".split()
    graph = kaldifst.make_linear_acceptor([int(phones[unit]) for unit in spoken])
    for text in ("\n".join([*arcs, "0"]), grammar):
        step = kaldifst.compile(text)
        kaldifst.arcsort(step, "ilabel")
        graph = kaldifst.compose(graph, step)
    best = kaldifst.get_linear_symbol_sequence(kaldifst.shortest_path(graph))[2]
    assert best == [int(words[word]) for word in ("<filled:m>", "hold", "on")]


def test_an_input_is_not_overwritten(built, disfl):
    before = (built / "kaldi/lexicon.txt").read_bytes()
    code, _, err = disfl(
        "lexicon", built.parent / "text.txt", "--pronunciations", built / "kaldi/lexicon.txt", "-o", built
    )
    assert code == 1 and "an input of the run" in err and (built / "kaldi/lexicon.txt").read_bytes() == before
