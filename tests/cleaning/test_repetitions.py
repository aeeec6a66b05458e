from types import SimpleNamespace

import numpy as np
import pytest

from disfl_plugin import Annotation, Cleaner, Word
from disfl_plugin.cleaning.plan import Settings
from disfl_plugin.cleaning.repetitions import repetition_spans
from disfl_plugin.cleaning.tracks import Analysis
from disfl_plugin.functional.grid import FRAME_RATE, frames_of

WORDS = [Word("I", 1, 1.2, label="REP"), Word("I", 4, 4.2), Word("want", 4.2, 4.6)]


@pytest.mark.parametrize(
    ("track", "heard", "cuts"),
    [("word", (1.2, 1.24), [(1, 4)]), ("word", (2, 2.3), []), ("word", (1.2, 1.5), []), ("word_again", (2, 2.3), [])],
)
def test_a_word_that_only_the_tagger_hears_between_two_sayings_is_not_cut(track, heard, cuts):
    tracks = {name: np.zeros(5 * FRAME_RATE) for name in ("word", "word_again", "other")}
    for word in WORDS:
        tracks["word"][frames_of(word.span)] = 1
    tracks[track][frames_of(heard)] = 1
    tracks["power"] = np.ones(5 * FRAME_RATE)
    cleaner = Cleaner(Settings(blocks=False, silences=False, repetitions=True))
    cleaner.transcriber = SimpleNamespace(transcribe=lambda *_, **__: Annotation(words=WORDS))
    plan = cleaner.plan("talk.wav", analysis=Analysis(Annotation(duration=5), tracks))
    assert [cut.span for cut in plan.cuts] == cuts


def test_a_missed_word_counts_after_a_filler_but_not_after_the_last_saying():
    words = [WORDS[0], Word("uh", 1.5, 2, label="FP"), *WORDS[1:]]
    assert repetition_spans(words, [], speech=[(3, 3.3)]) == []
    assert repetition_spans(words, [], speech=[(4, 6)]) == [(1, 1.5)]
