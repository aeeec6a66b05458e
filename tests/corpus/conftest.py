import pytest
import soundfile
import torch


@pytest.fixture
def call(tmp_path, sample):
    """Two channels: the sample backwards, and the sample."""
    soundfile.write(path := tmp_path / "call.wav", torch.stack([sample.flip(0), sample], 1), 16000, "FLOAT")
    return path
