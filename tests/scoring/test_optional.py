"""NIST's marks in transcripts and scores."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.rewrite import to_pseudo_words
from disfl_plugin.lexicon.text import without_fillers
from disfl_plugin.scoring.disfluent import score_utterance
from disfl_plugin.scoring.wer import word_errors

ENGLISH = load_inventory("en")


def test_the_hesitation_mark_is_a_filler_and_the_word_is_not():
    assert without_fillers("%HESITATION no (%HESITATION) hesitation %UH 5%", ENGLISH) == "no hesitation 5%"
    score = score_utterance("%HESITATION NO HESITATION", "no hesitation", ENGLISH)
    assert (score.errors.errors, score.errors.words, score.fillers) == (0, 2, 1)


def test_unknown_words_and_laughter_stay_as_they_are_written():
    tagged = to_pseudo_words("%HESITATION <UNK> [LAUGHTER] (WA-) [NOISE] <B_ASIDE> [LAUGHTER-YES]", ENGLISH)
    assert tagged == "<filled:trash> <UNK> [LAUGHTER] (WA-) <noise:environment> YES"


@pytest.mark.parametrize(
    ("hypothesis", "errors", "disfluent"),
    [("i want it", 0, 0), ("uh i wa want it", 0, 0), ("i was want it", 0, 0), ("a i want it", 1, 1), ("i it uh", 2, 0)],
)
def test_optional_words_cost_nothing_either_way(hypothesis, errors, disfluent):
    score = score_utterance("(%HESITATION) I (WA-) WANT IT", hypothesis, ENGLISH)
    assert (score.errors.errors, score.errors.words, score.disfluent_errors, score.fillers) == (errors, 3, disfluent, 1)


@given(st.lists(st.sampled_from(["x", "y", "(x)", "(y)"]), max_size=6), st.lists(st.sampled_from("xyz"), max_size=6))
def test_the_errors_are_the_fewest_of_any_reading_of_the_reference(reference, hypothesis):
    readings = product(*([token[1], ""] if "(" in token else [token] for token in reference))
    fewest = min(word_errors([word for word in reading if word], hypothesis).errors for reading in readings)
    assert score_utterance(" ".join(reference), " ".join(hypothesis), ENGLISH).errors.errors == fewest
