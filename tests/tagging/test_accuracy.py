"""Floors on real speech, a little under what the shipped models reach, so that a clear fall fails.

The shipped models learnt from this audio, though never from the Croatian labels. These are no figures to quote.
"""

import pytest

from disfl_plugin import Tagger
from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.events import overlap
from disfl_plugin.scoring.events import score_events, total


def scores(model, manifest, labels, match, every):
    reference = read_labels(labels)
    items = [item for item in find_inputs([manifest])[::every] if match == "overlap" or item.id in reference]
    tagged = Tagger.load(model).tag_all(item.clip for item in items)
    return [
        score_events(tags.events, reference.get(item.id, []), match) for item, tags in zip(items, tagged, strict=True)
    ]


@pytest.mark.parametrize(("model", "floor"), [("default", 0.85), ("lite", 0.6)])
def test_fillers_that_a_person_timed_are_found(model, floor, data):
    found = scores(model, data / "croatian/clips.csv", data / "croatian/fillers.csv", "overlap", 4)
    fillers = total([score.fillers for score in found])
    assert fillers.expected > 50 and fillers.f1 >= floor


@pytest.mark.parametrize(("model", "floor"), [("default", 0.75), ("lite", 0.5)])
def test_calls_lose_their_fillers_and_keep_their_words(model, floor, data):
    found = scores(model, data / "wuw2/utterances.csv", data / "wuw2/words-revised.csv", "widened", 4)
    words = total([score.words for score in found])
    assert words.words > 1500 and words.per_1000 <= 2
    assert total([score.fillers for score in found]).f1 >= floor
    assert total([score.elongations for score in found]).f1 >= 0.5


@pytest.mark.parametrize("name", ["music_jazz", "music_trumpet", "singing_vocalset_female1_straight"])
def test_music_and_singing_are_other_sounds(name, tagger, data):
    chances = []
    tags = tagger.tag(
        data / f"sounds/{name}.ogg", on_frames=lambda frames: chances.extend(frames.other_sound_probability.tolist())
    )
    assert not tags.events and sum(chances) > len(chances) / 3  # the singer also pauses


def test_real_meetings_lose_no_backchannel(tagger, data):
    for name, mm_hmm in [("ES2003b", (29.12, 29.49)), ("EN2003a", (14.41, 16.36))]:
        events = tagger.tag(data / "ami" / f"{name}.flac").events
        assert not any(overlap(event.span, mm_hmm) for event in events if event.label == "FP")
