"""Taggers that release 0.2.0 stored, and the events that it found with them in three copies of the sample."""

import json

import pytest

from disfl_plugin import Tagger
from tests.conftest import ROOT

STORED = ROOT / "tests/released/0.2.0/taggers"


@pytest.mark.parametrize("model", ["fitted", "lite", "thesis"])
def test_a_stored_tagger_gives_the_events_that_it_gave(model, sample, tmp_path):
    expected = json.loads((STORED / "events.json").read_text())[model]
    tagger = Tagger.load(STORED / model, precision="fp32")
    tagger.save(tmp_path)
    for loaded in (tagger, Tagger.load(tmp_path, precision="fp32")):
        events = loaded.tag(sample.repeat(3)).to_json()["events"]
        assert expected and events == [pytest.approx(event, abs=0.002) for event in expected]
