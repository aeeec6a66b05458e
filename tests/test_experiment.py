import pytest

from disfl_plugin.experiment import run_recipe


@pytest.mark.parametrize(
    ("options", "device"), [(["--device", "cuda"], "cuda:1"), ([], "cuda:1"), (["--device", "cpu"], "cpu")]
)
def test_under_torchrun_each_process_takes_its_own_gpu(options, device, tmp_path, monkeypatch):
    (tmp_path / "recipe.yaml").write_text("seed: 1\n")
    monkeypatch.setattr("sys.argv", ["train.py", str(tmp_path / "recipe.yaml"), *options])
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.set_flush_denormal", lambda _: None)
    monkeypatch.setattr("speechbrain.utils.distributed.ddp_init_group", lambda _: None)
    monkeypatch.setenv("LOCAL_RANK", "1")
    devices = []
    run_recipe(lambda _, run_opts: devices.append(run_opts["device"]), record=False)
    assert devices == [device]
