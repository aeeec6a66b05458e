import random
import string
from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from disfl_plugin import AudioError, Event
from disfl_plugin.recognisers.aligner import ForcedAligner
from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.emissions import Emissions
from disfl_plugin.recognisers.spelling import Speller, as_spoken
from disfl_plugin.recognisers.word_spans import without_fillers_inside
from tests.recognisers.frames import LETTERS, said, windows

PAUSE = "_" * 25


def align(path, text, *events, language="en"):
    return ForcedAligner(LETTERS, language).align(windows(path), text.split(), events)


def frames(word):
    return round(word.start * 50), round(word.end * 50)


def test_a_word_spans_its_whole_sound_and_no_pause():
    (word,) = align(f"{PAUSE}~~~~g~o~~~~~~~~{PAUSE}", "Go!").words
    assert (word.word, frames(word)) == ("Go!", (25, 40))


def test_no_word_takes_a_fillers_sound():
    # The model hears "a" in the filler, for longer than in the real one.
    path = said("book") + "~" * 10 + "aaa" + "~" * 12 + "~~a~|" + said("table")
    filler = Event(11 / 50, 36 / 50, "FP", "a")
    assert align(path, "book a table").words[1].start < filler.end
    result = align(path, "book a table", filler)
    assert result.words[0].end <= filler.start and result.words[1].start >= filler.end
    assert result.events == [filler]


def test_a_word_that_is_clearly_there_outweighs_the_tagger():
    path = said("we") + said("went") + said("home")
    result = align(path, "we went home", Event(7 / 50, 15 / 50, "FP", "e"))
    assert result.events == [] and result.scores[0] == 1


@pytest.mark.parametrize(("token", "language", "fillers"), [("Ah,", "es", 0), ("mm-hmm", "en", 0), ("Um,", "en", 1)])
def test_a_sound_is_a_word_or_a_filler(token, language, fillers):
    event = Event(0.5, 1.0, "FP", "a")
    result = align(PAUSE + "~" * 25 + PAUSE + said("no"), f"{token} no", event, language=language)
    assert result.words[0].span == pytest.approx(event.span, abs=0.05) and len(result.events) == fillers


@pytest.mark.parametrize(
    ("held", "word_span", "label"), [("~", (0.5, 1.0), "FP"), ("s", (0.5, 1.0), "ELO"), ("~", None, "ELO")]
)
def test_a_held_sound_is_a_filler_only_if_no_word_and_no_user_claims_it(held, word_span, label):
    path = PAUSE + "~" * 10 + held + "|" + "~" * 13 + PAUSE + said("no")
    assert align(path, "no", Event(0.5, 1.0, "ELO", "a", word_span=word_span)).events[0].label == label


@pytest.mark.parametrize("held_from_s", [0.5, 0.7])  # with the word's letters, or after them
@pytest.mark.parametrize(
    ("heard", "label"), [*((word, "ELO") for word in ("i", "a", "me", "him", "he", "am", "the")), ("uh", "FP")]
)
def test_an_elongated_word_that_the_text_omits_stays_one(heard, label, held_from_s):
    path = PAUSE + f"{heard}|".ljust(25, "~") + PAUSE + said("no")
    assert align(path, "no", Event(held_from_s, 1.0, "ELO", "a", word_span=(0.5, 1.0))).events[0].label == label


def test_a_word_goes_on_through_its_elongation():
    result = align(said("the") + "~" * 40 + PAUSE, "the", Event(0.1, 0.98, "ELO", "i", word_span=(0, 1)))
    assert result.words[0].end == pytest.approx(0.98) and result.events[0].label == "ELO"


def test_a_word_takes_the_held_sound_before_its_first_letter():
    result = align(PAUSE + "~" * 25 + said("and"), "and", Event(0.5, 1.04, "ELO", "a", word_span=(0.5, 1.2)))
    assert result.words[0].start == pytest.approx(0.5) and result.events[0].label == "ELO"


def test_a_long_text_is_exact_across_omitted_speech_and_unspoken_text():
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 7))) for _ in range(9000)]
    starts = [0]
    for word in words:
        starts.append(starts[-1] + len(said(word)))
    written = [*range(400, 3000), *range(4000, 8500)]
    text = [words[index] for index in written]
    result = align(said(" ".join(words)), " ".join([*text[:5000], *["unspoken"] * 30, *text[5000:]]))
    placed = [word for word in result.words if word.word != "unspoken"]
    errors = [abs(frames(word)[0] - starts[index]) for word, index in zip(placed, written, strict=True)]
    assert sum(error > 3 for error in errors) < 80  # those that make room for the unspoken words
    assert len(result.omitted) == pytest.approx(1900, abs=50)


@given(
    st.text("_~|abm", min_size=1, max_size=120),
    st.lists(st.sampled_from(["a", "um", "Bam!", "42", "日本", "uh-huh", "%", "<noise:lips>"]), max_size=12),
    st.lists(st.tuples(st.floats(0, 2), st.floats(0.05, 1), st.sampled_from(["FP", "ELO"])), max_size=3),
)
def test_any_text_on_any_audio_gives_words_with_a_length_in_order(path, tokens, spans):
    events = [Event(start, start + length, label, "a") for start, length, label in sorted(spans)]
    result = ForcedAligner(LETTERS, "en").align(windows(path, 50), tokens, events)
    assert [word.word for word in result.words] == tokens
    assert all(0 <= word.start < word.end <= result.duration + 1e-9 for word in result.words)
    assert all(before.end <= after.start + 1e-9 for before, after in pairwise(result.words))


def test_text_without_audio_is_an_error():
    with pytest.raises(AudioError, match="no audio"):
        align("", "hello")


def test_word_pieces_at_80_ms():
    pieces = Vocabulary.of(["▁win", "dow", "▁the", "d", "▁", "<pad>"], 5)
    assert Speller(pieces).spell("window") == [0, 1]
    log_probs = torch.eye(6)[[5, 2, 5, 5, 5, 5, 0, 1, 5, 5]].log().clamp(min=-12)
    emissions = Emissions.of(log_probs, 0.08, torch.zeros(12800))
    words = ForcedAligner(pieces).align([(emissions, 0.8)], ["The", "window."]).words
    assert [time_s for word in words for time_s in word.span] == pytest.approx([0.04, 0.16, 0.44, 0.64])


@pytest.mark.parametrize(
    ("token", "language", "spoken"),
    [
        ("1,200", "en", "one thousand two hundred"),
        ("3.5%", "en", "three point five percent"),
        ("007", "en", "zero zero seven"),
        ("20-30", "en", "twenty thirty"),
        ("22", "es", "veintidós"),
        ("22", "zz", "22"),
    ],
)
def test_numbers_are_spelt_out(token, language, spoken):
    assert as_spoken(token, language) == spoken.split()


def test_a_recognisers_own_times_are_mended_where_its_script_cannot_be_aligned():
    assert not ForcedAligner(LETTERS).can_spell(["こんにちは"]) and ForcedAligner(LETTERS).can_spell(["Café"])
    spans = without_fillers_inside([(0, 2), (2, 2), (3, 3)], [(0.2, 1.5)], 3)
    assert [time_s for span in spans for time_s in span] == pytest.approx([1.5, 2, 2, 2.02, 2.98, 3])
