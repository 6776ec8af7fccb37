import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from modeling.errors import ModelError
from modeling.mobt import Model, probabilities
from modeling.mobt.terms import Terms
from modeling.saved import SavedModel


def test_predictions_are_the_mean_over_the_draws(model, world):
    left, right = world.totals[:100], world.totals[100:200]
    draws = zip(model.weight_draws, model.alpha_draws, model.beta_draws, strict=True)
    expected = np.mean([probabilities((left - right) @ w.T, a, b) for w, a, b in draws], axis=0)
    assert model.predict_proba(left, right) == pytest.approx(expected, abs=1e-6)


def test_a_frames_columns_are_matched_by_name(model, world):
    left, right = world.totals[:3], world.totals[3:6]
    columns = [f"{side}_{name}" for side in ("left", "right") for name in model.features]
    frame = pd.DataFrame(np.c_[left, right], columns=columns)[columns[::-1]]
    assert model.predict_proba(frame) == pytest.approx(model.predict_proba(left, right))


def test_a_saved_model_predicts_the_same(model, answers, tmp_path):
    model.save(tmp_path / "reward.npz")
    again = Model.load(tmp_path / "reward.npz")
    assert (again.terms, again.convergence) == (model.terms, model.convergence)
    assert again.log_loss(answers) == model.log_loss(answers)


@pytest.mark.parametrize(
    "damage",
    [{"alpha_draws": np.zeros(3)}, {"term_draws": np.zeros(4)}, {"terms": Terms(("one",))}],
)
def test_a_damaged_file_is_refused(model, damage, tmp_path):
    replace(model, **damage).save(tmp_path / "reward.npz")
    with pytest.raises(ModelError, match="damaged"):
        Model.from_saved(SavedModel.read(tmp_path / "reward.npz"))


def test_unknown_items_and_wrong_widths_are_named(model):
    with pytest.raises(ModelError, match="4 features, not 2"):
        model.predict_proba([[1, 2]], [[1, 2]])
    items = Model.of_estimate([[0.0, 1.0]], 0, 0, ["a", "b"], itemised=True)
    with pytest.raises(ModelError, match="'c' is not one"):
        items.predict_proba(["a"], ["c"])


def test_fitting_needs_neither_torch_nor_pandas():
    code = "import sys, modeling.mobt; sys.exit('torch' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_named_features_are_matched_by_name_or_refused():
    model = Model.of_estimate(np.eye(2), 0, 0, ["a", "b"])
    assert model.utilities(pd.DataFrame({"b": [1.0], "a": [2.0]})).tolist() == [[2, 1]]
    assert model.utilities({"b": 1.0, "a": 2.0}).tolist() == [2, 1]
    with pytest.raises(ModelError, match="'a' is not among them"):
        model.utilities(pd.DataFrame({"b": [1.0], "c": [2.0]}))
