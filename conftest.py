"""For the tests and the docstrings' examples alike."""

from collections.abc import Iterator

import pytest


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """What commands note of their outputs stays out of the real home folder, in child processes too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISFL_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        yield
