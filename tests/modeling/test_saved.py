import json

import numpy as np
import pytest

from modeling.errors import ModelError
from modeling.saved import SavedModel


def test_a_model_reads_back_under_the_very_name_it_was_given(tmp_path):
    SavedModel("mobt", {"features": ["é"]}, {"weights": np.eye(2)}).write(tmp_path / "m.model")
    saved = SavedModel.read(tmp_path / "m.model", "mobt")
    assert saved.details == {"features": ["é"]}
    np.testing.assert_array_equal(saved.arrays["weights"], np.eye(2))


def test_a_file_that_holds_pickled_objects_is_refused(tmp_path):
    np.savez(tmp_path / "m.npz", __header__=np.array([{"format": 1}], dtype=object))
    with pytest.raises(ModelError, match="not a model"):
        SavedModel.read(tmp_path / "m.npz")


def test_a_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / "m.npz", __header__=json.dumps({"format": 9, "kind": "x", "details": {}}))
    with pytest.raises(ModelError, match="newer Atrium"):
        SavedModel.read(tmp_path / "m.npz")


def test_a_damaged_file_is_refused_wherever_the_damage_lies(tmp_path):
    path = tmp_path / "m"
    SavedModel("charm", {}, {"weights": np.arange(400.0)}).write(path)
    whole = path.read_bytes()
    for start in range(0, len(whole), 50):
        path.write_bytes(whole[:start] + b"\xff" * 60 + whole[start + 60 :])
        with pytest.raises(ModelError, match="damaged"):
            SavedModel.read(path)


def test_a_model_replaces_another_but_no_file_of_another_kind(tmp_path):
    model = SavedModel("mobt", {}, {})
    for _ in range(2):
        model.write(tmp_path / "m.npz")
    (tmp_path / "answers.csv").write_text("left,right")
    np.savez(tmp_path / "steps.npz", reward=np.ones(3))
    for name in "answers.csv", "steps.npz":
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ModelError, match="not replaced"):
            model.write(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
