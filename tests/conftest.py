import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from speechbrain.utils.importutils import LazyModule

from disfl_plugin import Tagger
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.cli.main import main
from disfl_plugin.cli.options import SAMPLE
from disfl_plugin.recognisers.loading import load_recogniser

ROOT = Path(__file__).parents[1]
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Hypothesis asks every module for its file, which makes SpeechBrain's lazy ones import optional packages.
for module in list(sys.modules.values()):
    if issubclass(type(module), LazyModule):
        module.__file__ = None


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real speech corpora are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def sample():
    """Synthetic: "I would like to book, uh, a table for two. Um, near theee, window, if you have one"."""
    return read_audio(SAMPLE)


@pytest.fixture(scope="session")
def tagger():
    return Tagger.load()


@pytest.fixture(scope="session")
def wav2vec2():
    return load_recogniser()


@pytest.fixture
def disfl(capsys):
    """Run the command in this process: (exit code, standard output, standard error)."""

    def run(*args):
        capsys.readouterr()
        code = main([str(arg) for arg in args])
        return code, *capsys.readouterr()

    return run
