"""Cuts as Lhotse itself makes them."""

import lhotse
import pytest

from disfl_plugin import Clip, DisflError
from disfl_plugin.corpus.manifests import read_manifest


def whole_cut(call, *turns):
    """Each turn is a start, a length, a channel and a text, whose first letter is its speaker."""
    said = [
        lhotse.SupervisionSegment(text, "call", start, length, channel, text, speaker=text[0])
        for start, length, channel, text in turns
    ]
    return lhotse.MonoCut("c", 0, 6, 1, said, recording=lhotse.Recording.from_file(call))


def read_back(cuts, call):
    cuts.to_file(call.with_name("cuts.jsonl"))
    return read_manifest(call.with_name("cuts.jsonl"))


@pytest.mark.parametrize("min_duration", [None, 2.3])
def test_a_cut_has_its_own_transcript_and_not_its_neighbours(min_duration, call):
    cut = whole_cut(call, (0.5, 2, 1, "a one"), (2.3, 2, 1, "b two"))
    items = read_back(cut.trim_to_supervisions(min_duration=min_duration), call)
    assert [(item.speaker, item.transcript) for item in items] == [("a", "a one"), ("b", "b two")]


def test_an_interjection_within_a_turn_belongs_to_its_own_cut(call):
    items = read_back(whole_cut(call, (0.5, 4, 1, "a long turn"), (2, 0.4, 1, "b yes")).trim_to_supervisions(), call)
    assert [item.transcript for item in items] == ["a long turn", "b yes"]


def test_windows_share_out_the_supervisions_of_their_channel(call):
    cut = whole_cut(call, (0, 1, 1, "a"), (1.5, 2, 1, "b"), (2, 1, 0, "other side"), (4, 1, 1, "c"))
    assert [item.transcript for item in read_back(cut.cut_into_windows(3), call)] == ["a b", "c"]


def test_recordings_are_read_and_their_commands_are_not_run(call):
    source = lhotse.AudioSource("command", [0], f"sph2pipe -f wav -p -c 2 {call}")
    recordings = lhotse.RecordingSet.from_recordings([lhotse.Recording("r", [source], 16000, 16000, 1)])
    assert read_back(recordings, call)[0].clip == Clip(str(call), channel=1)
    source.source = f"touch {call}.ran"
    with pytest.raises(DisflError, match="are not run"):
        read_back(recordings, call)


def test_supervisions_alone_are_refused(call):
    with pytest.raises(DisflError, match="give the cuts"):
        read_back(lhotse.SupervisionSet.from_segments(whole_cut(call, (0, 1, 1, "a")).supervisions), call)
