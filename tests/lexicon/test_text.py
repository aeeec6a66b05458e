import pytest
from hypothesis import given
from hypothesis import strategies as st

from disfl_plugin.events import Event, Word
from disfl_plugin.filtering.deletion import with_filler_sounds
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.rewrite import with_pseudo_words
from disfl_plugin.lexicon.text import normalise, spoken_words, without_fillers
from disfl_plugin.scoring.disfluent import score_utterance

ENGLISH = load_inventory("en")


def fluent_words(text, inventory):
    return score_utterance(text, "", inventory).reference


@pytest.mark.parametrize(
    "text",
    [
        "uh-huh",
        "Mm-hmm.",
        "UH HUH",
        "mm hmm yes",
        "uh oh",
        "Uh-oh!",
        "the umbrella",
        "go to the ER",
        "5 mm",
        "five mm",
        "oh a I",
    ],
)
def test_words_and_sounds_with_a_meaning_stay(text):
    assert without_fillers(text, ENGLISH) == text


@given(st.text("ab '-.É1<", max_size=12))
def test_the_quick_way_to_words_equals_the_normaliser(text):
    assert spoken_words(text) == " ".join(normalise(text)).replace("-", " ").split()


def test_fillers_go_in_any_case_and_punctuation():
    assert without_fillers("Um, I uh... think, UH uh so", ENGLISH) == "I think, UH so"
    assert without_fillers("AH WELL UM", ENGLISH) == "WELL"
    assert fluent_words("{breath} Um, twenty-one [door slam] <filled:a> <pause>", ENGLISH) == ["twenty", "one"]


def delete_untimed(text, language):
    words = [Word(token, 0, 1) for token in text.split()]
    return " ".join(word.word for word, sound in with_filler_sounds(words, [], language) if not sound)


def test_a_foreign_word_is_not_deleted_for_its_spelling():
    assert delete_untimed("er kommt um acht", "de") == delete_untimed("er kommt uh um acht", None) == "er kommt um acht"
    assert delete_untimed("um hello", "en") == "hello"


def test_a_language_may_have_its_region_or_three_letters():
    assert load_inventory("en-US") is load_inventory("EN_gb") is load_inventory("eng") is ENGLISH


def test_words_in_brackets_that_are_no_noise_stay():
    assert fluent_words("x < y and z > w", ENGLISH) == "x y and z w".split()
    assert fluent_words("[laughter-yeah] {D you know} {F uh} uh {breath} oh", ENGLISH) == ["yeah", "you", "know", "oh"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x <5 and y > 3", "x 5 and y 3"),
        ("x <5 and y>3", "x 5 and y 3"),
        ("x <y and y > z", "x y and y z"),
        ("x<y and y>z", "x y and y z"),
        ("so [noise it hurts [cough] here {breath now {lipsmack}", "so noise it hurts here breath now"),
        ("so <door slam> it<unk> <b_aside>hurts</b> <x>", "so it hurts"),
    ],
)
def test_signs_of_comparison_and_open_brackets_hide_no_words(text, words):
    assert normalise(text) == words.split()


def test_pseudo_words_leave_each_word_whole():
    words = [Word("near", 1.0, 1.2), Word("the", 1.3, 1.4), Word("window", 2.5, 3.0)]
    events = [Event(0.2, 0.6, "FP", "m"), Event(1.42, 1.9, "ELO", "e"), Event(2.0, 2.3, "FP", "a")]
    assert with_pseudo_words(words, events) == "<filled:m> near the <lengthening:e> <filled:a> window"
    assert with_pseudo_words([], events[:2]) == "<filled:m>"
