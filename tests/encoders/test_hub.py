"""Fetching models, from a stand-in for the hub that copies files out of a folder."""

import json
import shutil
from fnmatch import fnmatch
from unittest import mock

import pytest
from huggingface_hub import errors

from disfl_plugin import DisflError
from disfl_plugin.encoders.hub import WEIGHTS, model_folder

NAME = "someone/model"


class Hub:
    def __init__(self, folder):
        self.remote = folder / "remote"
        self.cache = folder / "cache"
        self.remote.mkdir()
        self.fetched = []
        self.breaks_at = None
        self.error = None

    def publish(self, *files, index=None):
        for file in files:
            (self.remote / file).write_text(file)
        if index:
            (self.remote / index).write_text(json.dumps({"weight_map": dict(enumerate(files))}))

    def snapshot_download(self, name, allow_patterns, local_files_only=False):
        if local_files_only:
            if not self.cache.exists():
                raise errors.LocalEntryNotFoundError(name)
            return str(self.cache)
        if self.error:
            raise self.error
        self.cache.mkdir(exist_ok=True)
        for file in sorted(self.remote.iterdir()):
            if any(fnmatch(file.name, pattern) for pattern in allow_patterns) and not (self.cache / file.name).exists():
                if file.name == self.breaks_at:
                    raise ConnectionError
                shutil.copy(file, self.cache)
                self.fetched.append(file.name)
        return str(self.cache)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    stand_in = Hub(tmp_path)
    monkeypatch.setattr("huggingface_hub.snapshot_download", stand_in.snapshot_download)
    return stand_in


@pytest.mark.parametrize("optional", [[], ["*.json"]])
@pytest.mark.parametrize("whole", ["model.safetensors", "pytorch_model.bin"])
def test_an_interrupted_download_of_shards_heals(hub, whole, optional):
    shards = [whole.replace(".", f"-0000{number}-of-00002.") for number in (1, 2)]
    hub.publish(*shards, index=f"{whole}.index.json")
    hub.breaks_at = shards[1]
    with pytest.raises(DisflError, match="cannot be fetched"):
        model_folder(NAME, [WEIGHTS], optional)
    with pytest.raises(DisflError, match=f"has no {shards[1]}"):
        model_folder(str(hub.cache), [WEIGHTS])
    hub.breaks_at = None
    assert (model_folder(NAME, [WEIGHTS], optional) / shards[1]).exists()
    hub.error = AssertionError("a whole model needs no hub")
    assert model_folder(NAME, [WEIGHTS], optional) == hub.cache


def test_weights_are_fetched_in_one_format_only(hub):
    hub.publish("model-1.safetensors", index="model.safetensors.index.json")
    hub.publish("pytorch_model.bin")
    model_folder(NAME, [WEIGHTS])
    assert hub.fetched == ["model.safetensors.index.json", "model-1.safetensors"]


def test_a_gated_model_says_how_to_log_in(hub):
    hub.error = errors.GatedRepoError("401", response=mock.MagicMock())
    with pytest.raises(DisflError, match=r"gated.*hf auth login"):
        model_folder(NAME, [WEIGHTS])
