"""From aligned words and events to text, repetitions, utterances and statistics. No model runs here."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disfl_plugin import Annotation, DisflError, Event, Word, stats
from disfl_plugin.cleaning.repetitions import repetition_spans
from disfl_plugin.filtering.repetitions import with_repetitions
from disfl_plugin.filtering.statistics import statistics_table
from disfl_plugin.filtering.transcript import make_transcript
from disfl_plugin.filtering.utterances import cut_utterances
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import filler_sounds


def transcript(text, *events, language="en", **style):
    """Word n lasts from n to n + 0.4 s."""
    words = [Word(token, index, index + 0.4) for index, token in enumerate(text.split())]
    sounds = filler_sounds(text.split(), load_inventory(language))
    return make_transcript(words, sounds, events, len(words), language, **style)


def after(index, sound="a"):
    return Event(index + 0.5, index + 0.9, "FP", sound, 0.8)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Two. Near it.", "en", "Two. Um Near uh it."),
        ("TWO NEAR IT", "en", "TWO UM NEAR UH IT"),
        ("I near it", "en", "I um near uh it"),
        ("dos cerca ya", "es", "dos mm cerca aa ya"),
        ("zwei um eins", "de", "zwei uhm um uh eins"),
    ],
)
def test_fillers_are_spelt_as_the_language_and_the_text_have_it(text, language, expected):
    events = after(0, "m"), after(1)
    assert transcript(text, *events, language=language, verbatim=True).text == expected
    assert transcript(text, *events, language=language).text == text


def test_a_filler_that_is_written_and_heard_counts_once():
    result = transcript("book, um, a er table", after(1), verbatim=True)
    assert result.text == "book, um, a er table"
    assert [(event.span, event.sound) for event in result.events] == [((1.5, 1.9), "m"), ((3, 3.4), "e")]
    assert [word.span for word in result.words if word.label == "FP"] == [event.span for event in result.events]


def test_an_elongated_word_is_labelled_and_named():
    result = transcript("near the window", Event(1.1, 1.4, "ELO", "i"))
    assert [word.label for word in result.words] == ["", "ELO", ""] and result.events[0].word == "the"


def test_an_elongations_word_has_the_aligned_times():
    result = transcript("near the window", Event(1.1, 1.4, "ELO", "i", word_span=(0.2, 2.3)))
    assert result.events[0].word_span == result.words[1].span


@given(
    st.lists(st.sampled_from(["I", "I", "um", "uh-huh", "Go."]), max_size=8),
    st.lists(st.integers(0, 80), unique=True, max_size=10),
)
def test_no_word_is_lost_and_no_sound_is_counted_twice(tokens, tenths):
    edges = sorted(tenths)
    events = [Event(start / 10, end / 10, "FP", "a") for start, end in zip(edges[::2], edges[1::2], strict=False)]
    words = transcript(" ".join(tokens), *events, verbatim=True).words
    assert [word.word for word in words if word.label != "FP"] == [token for token in tokens if token != "um"]
    assert all(word.start < word.end for word in words)
    assert all(before.end <= after.start + 1e-9 for before, after in pairwise(words))


@pytest.mark.parametrize(
    ("text", "fluent"),
    [
        ("I I I want", "I want"),
        ("which has which has gone", "which has gone"),
        ("The, um, the cat", "The cat"),
        ("it it's late", "it's late"),
        ("on the on the on the left", "on the left"),
        ("we ha- we have gone", "we have gone"),
        ("it's a it's an ache", "it's an ache"),
        ("and it it hurts", "and it hurts"),
        ("OK, have you have you tried", "OK, have you tried"),
        ("I live in in a house", "I live in a house"),
        ("move it it it hurts", "move it it hurts"),
        ('said "The the end"', 'said "The end"'),
    ],
)
def test_repetitions_are_marked_and_dropped_only_on_request(text, fluent):
    assert transcript(text, drop_repetitions=True).text == fluent
    kept = transcript(text, verbatim=True)
    assert kept.text == text and sum(not word.label for word in kept.words) == len(fluent.split())


@pytest.mark.parametrize(
    "text",
    [
        "very very good",
        "said that that was it",
        "bye bye",
        "wait for the story the story goes on",
        "five five one two one two",
        "in 20 20",
        "I saw it. It ran",
        "to Bora Bora",
        "over and over and over",
        "spelt b e l l",
        "she had had enough",
        "when I move it, it hurts",
        "THANK YOU YOU'RE WELCOME",
        "what kind of pain is it is it sharp",
        "where do you live do you live alone",
        "come in in person",
        "turn it on on Monday",
        "blood work as well as well as a scan",
        "those who can can't",
        "uh huh uh huh",
        "for you for your family",
        "it is it isn't",
        "take an antibiotic",
    ],
)
def test_numbers_and_meant_repeats_are_not_marked(text):
    assert transcript(text, drop_repetitions=True).text == text


def test_a_held_um_between_two_sayings_does_not_hide_the_repetition():
    words = [Word("and", 0, 1), Word("um", 1, 2, label="ELO"), Word("and", 2, 3)]
    assert [word.label for word in with_repetitions(words)] == ["REP", "ELO", ""]


def test_repeats_in_other_languages_are_not_marked():
    assert not any(word.label for word in transcript("orang orang itu", language="ms").words)


def test_a_repetitions_cut_ends_where_the_next_sound_begins_and_spares_what_is_protected():
    words = transcript("I I want the the cat", after(3), verbatim=True).words
    assert repetition_spans(words, []) == [(0, 1), (3, 3.5)]
    assert repetition_spans(words, [(3.1, 3.3)]) == [(0, 1)]


@given(st.lists(st.tuples(st.floats(0, 2.5), st.floats(0.1, 1), st.sampled_from("DDDDDDDDDP")), max_size=80))
def test_utterances_hold_every_word_once_with_one_speaker_and_are_short(steps):
    words = []
    for pause_s, length_s, speaker in steps:
        start = (words[-1].end if words else 0) + pause_s
        words.append(Word(f"{speaker}{len(words)}", start, start + length_s, speaker=speaker))
    utterances = cut_utterances(words, [], words[-1].end if words else 0)
    assert " ".join(each.text for each in utterances).split() == [word.word for word in words]
    assert all(before.end <= after.start + 1e-9 for before, after in pairwise(utterances))
    for each in utterances:
        own = [word for word in words if word.word in each.text.split()]
        assert {word.speaker for word in own} == {each.speaker}
        assert each.start <= own[0].start + 1e-9 and own[-1].end - 1e-9 <= each.end <= each.start + 15 + 1e-9


def test_no_utterance_runs_across_speech_that_the_text_omits():
    words = [Word("one", 0, 1), Word("two", 2.5, 3)]
    assert len(cut_utterances(words, [], 3)) == 1
    assert [each.span for each in cut_utterances(words, [(1.4, 2.0)], 3)] == [(0, 1.25), (2.25, 3)]


def test_statistics_by_speaker_and_recording():
    words = [Word("I", 0, 1, label="REP", speaker="P"), Word("I", 2, 3, speaker="P"), Word("see", 4, 6, speaker="P")]
    events = [Event(1, 1.5, "FP", "m", speaker="P"), Event(5, 5.4, "ELO", "i", speaker="P")]
    talk = Annotation(id="talk", duration=60, words=[*words, Word("Yes", 20, 21, speaker="D")], events=events)
    quiet = Annotation(id="quiet", duration=30, text="")
    patient, doctor, nobody = statistics_table([talk, quiet])
    expected = {
        "speaker": "P",
        "time_s": 6,
        "fillers_per_minute": 10,
        "fillers_m": 1,
        "filler_mean_s": 0.5,
        "fillers_per_100_words": 33.333,
        "elongation_mean_s": 0.4,
        "repetitions": 1,
        "pauses": 2,
        "pause_mean_s": 0.75,
        "words_per_minute": 30,
    }
    assert {name: patient[name] for name in expected} == expected
    assert (doctor["fillers"], doctor["filler_mean_s"], doctor["words"]) == (0, None, 1)
    assert (nobody["recording"], nobody["fillers_per_minute"], nobody["fillers_per_100_words"]) == ("quiet", 0, None)
    assert [row["fillers_per_minute"] for row in statistics_table([talk, quiet], "recording")] == [1, 0]
    assert [(row["speaker"], row["words"]) for row in statistics_table([talk, talk], "speaker")] == [("P", 6), ("D", 2)]


def test_statistics_never_add_two_results_up_as_one_recording():
    nameless = [transcript("near the window"), transcript("yes")]
    assert [(row["recording"], row["words"]) for row in stats(nameless)] == [("1", 3), ("2", 1)]
    with pytest.raises(DisflError, match="talk: 2 of the inputs"):
        stats([Annotation(audio="monday/talk.wav", duration=1), Annotation(audio="friday/talk.wav", duration=1)])
