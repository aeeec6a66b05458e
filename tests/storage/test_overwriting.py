"""The rule on overwriting, by itself: with extended attributes, and on a file system that has none."""

import os
import shutil
import signal
import stat
import subprocess
import sys

import pytest
import torch

from disfl_plugin import DisflError
from disfl_plugin.storage.cache import cached_stream
from disfl_plugin.storage.output import NewFile, atomic_files
from disfl_plugin.storage.overwriting import Outputs


def write(path, text="ours", command="tag", **options):
    with Outputs(command, **options) as outputs:
        outputs.claim(path)
        outputs.write_text(path, text)


@pytest.fixture
def no_attributes(monkeypatch):
    for name in ("getxattr", "setxattr"):
        monkeypatch.delattr(os, name, raising=False)


@pytest.fixture
def attributes(tmp_path):
    try:
        os.setxattr(tmp_path, "user.test", b"")
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")


@pytest.fixture(params=["attributes", "no_attributes"])
def path(request, tmp_path):
    request.getfixturevalue(request.param)
    return tmp_path / "out.txt"


def test_a_command_replaces_its_own_output_and_leaves_nothing_beside_it(path):
    for text in ("one", "two", "three", "four"):
        write(path, text)
    assert path.read_text() == "four" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("whose", ["the user's", "edited", "another command's", "a copy"])
def test_anything_else_is_refused_until_the_user_says_so(whose, path):
    if whose == "a copy":
        write(path.with_name("first.txt"))
        shutil.copy(path.with_name("first.txt"), path)
    elif whose != "the user's":
        write(path, command="tag" if whose == "edited" else "clean")
    if whose in ("the user's", "edited"):
        path.write_text("mine")
    before = path.read_text()
    with pytest.raises(DisflError, match="--overwrite"):
        Outputs("tag").claim(path)
    assert path.read_text() == before
    write(path, "forced", overwrite=True)
    write(path, "ours again")
    assert path.read_text() == "ours again"


def test_an_input_is_never_replaced_under_any_name(path):
    write(path)
    path.with_name("link.txt").symlink_to(path)
    with pytest.raises(DisflError, match="an input"):
        write(path.with_name("link.txt"), inputs=[path], overwrite=True)


def test_an_edit_during_the_run_is_kept_and_so_are_the_runs_other_files(path):
    write(other := path.with_name("other.txt"))
    with pytest.raises(DisflError, match="--overwrite"), Outputs("tag") as outputs:
        for each in (other, path):
            outputs.claim(each)
            outputs.write_text(each, "new")
        path.write_text("mine")
    assert {file.name: file.read_text() for file in path.parent.iterdir()} == {"out.txt": "mine", "other.txt": "ours"}


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_permissions_are_kept(mode, path):
    write(path)
    path.chmod(mode)
    write(path, "new")
    write(path, "newer")
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_failed_run_leaves_no_file_and_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), Outputs("tag") as outputs:
        outputs.claim(tmp_path / "a/b/out.txt")
        outputs.write_text(tmp_path / "a/b/out.txt", "half")
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


def test_a_killed_run_leaves_the_earlier_result_and_nothing_else(tmp_path):
    write(path := tmp_path / "out.txt")
    program = (
        "import os, sys; from disfl_plugin.storage.overwriting import Outputs\n"
        "outputs = Outputs('tag'); outputs.claim(sys.argv[1]); outputs.write_text(sys.argv[1], 'half' * 99999)\n"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "ours"


def test_attributes_need_no_home_and_follow_a_move(attributes, tmp_path, monkeypatch):
    monkeypatch.setenv("DISFL_STATE_DIR", os.devnull)
    write(tmp_path / "a.txt")
    write(moved := (tmp_path / "a.txt").rename(tmp_path / "b.txt"), "new")
    assert moved.read_text() == "new"


def test_with_nowhere_to_record_the_output_is_written_with_a_warning(no_attributes, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("DISFL_STATE_DIR", f"{os.devnull}/read-only")
    write(tmp_path / "a.txt")
    assert "DISFL_STATE_DIR" in caplog.text
    with pytest.raises(DisflError, match="--overwrite"):
        write(tmp_path / "a.txt")


def test_an_empty_file_and_a_device_hold_nothing_to_lose(tmp_path):
    (tmp_path / "made by mktemp").touch()
    write(tmp_path / "made by mktemp")
    write(os.devnull)
    assert (tmp_path / "made by mktemp").read_text() == "ours" and stat.S_ISCHR(os.stat(os.devnull).st_mode)  # noqa: PTH116


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a file without a name cannot be given one")
def test_a_kill_while_the_results_are_put_in_place_leaves_no_hidden_file(tmp_path):
    write(path := tmp_path / "out.txt")
    program = (
        "import os, sys; from disfl_plugin.storage.overwriting import Outputs\n"
        "with Outputs('tag') as outputs:\n"
        "    outputs.claim(sys.argv[1]); outputs.write_text(sys.argv[1], 'half' * 99999)\n"
        "    outputs.stamps.add = lambda *_: os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "ours"


def test_ctrl_c_waits_until_all_of_a_runs_files_are_new(tmp_path, monkeypatch):
    def interrupted(new_file, put_in_place=NewFile.put_in_place):
        put_in_place(new_file)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(NewFile, "put_in_place", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with pytest.raises(KeyboardInterrupt), atomic_files(tmp_path / "a", tmp_path / "b") as files:
        for file in files:
            file.write(b"new")
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "new", "b": "new"}


@pytest.mark.parametrize("lacking", ["unnamed files", "hard links"])
def test_the_rule_holds_on_a_simpler_file_system(lacking, path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    if lacking == "hard links":
        monkeypatch.setattr(os, "link", refuse)
    else:
        monkeypatch.setattr("disfl_plugin.storage.output._OPEN_FILES", path.parent / "no proc")
    write(path)
    path.chmod(0o640)
    write(path, "new")
    assert path.read_text() == "new" and list(path.parent.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_link_is_written_through_unless_it_is_a_loop(path):
    path.with_name("link").symlink_to(path)
    write(path.with_name("link"))
    write(path.with_name("link"), "new")
    assert path.with_name("link").is_symlink() and path.read_text() == "new"
    path.with_name("loop").symlink_to("loop")
    with pytest.raises(DisflError, match="leads back to itself"):
        write(path.with_name("loop"))


def test_a_name_that_ends_in_a_slash_is_no_file(tmp_path):
    with pytest.raises(DisflError, match="a folder"):
        write(f"{tmp_path}/new/")


def test_a_cache_shows_no_file_until_it_is_whole(tmp_path):
    blocks = cached_stream(tmp_path, b"key", lambda: [torch.ones(3), torch.ones(3)])
    next(blocks)
    assert not list(tmp_path.iterdir())
    assert len(list(blocks)) == len(list(tmp_path.iterdir())) == 1
