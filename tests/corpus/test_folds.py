import pytest

from disfl_plugin import DisflError
from disfl_plugin.corpus.folds import assign_folds
from disfl_plugin.corpus.manifests import read_manifest


def items_of(tmp_path, content):
    (tmp_path / "m.csv").write_text(content)
    return read_manifest(tmp_path / "m.csv")


def test_a_speaker_keeps_one_fold_across_manifests(tmp_path):
    fold_of = {}
    assert assign_folds(items_of(tmp_path, "wav,spk_id\n1,c\n2,a\n3,b\n4,c\n"), 2, fold_of) == [0, 0, 1, 0]
    assert assign_folds(items_of(tmp_path, "wav,spk_id\n5,b\n"), 2, fold_of) == [1]
    with pytest.raises(DisflError, match="speaker b is in two folds"):
        assign_folds(items_of(tmp_path, "wav,spk_id,fold\n6,b,0\n"), 2, fold_of)
