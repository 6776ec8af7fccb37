import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from app.cli.main import root
from modeling.errors import ModelError
from modeling.mobt import OUTCOMES, Model, probabilities
from study.errors import StudyError


def atrium(*arguments):
    return CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def votes(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal(size=(400, 4)), columns=["left_a", "left_b", "right_a", "right_b"]
    )
    delta = 2 * (table.to_numpy()[:, :2] - table.to_numpy()[:, 2:])
    given = rng.multinomial(1, probabilities(delta, 0.3, -1)).argmax(axis=1)
    table.assign(outcome=np.array(OUTCOMES)[given]).to_csv(tmp_path / "votes.csv", index=False)
    return tmp_path / "votes.csv", delta / 2, given


def test_the_json_holds_the_parameters_behind_its_loss(votes, tmp_path):
    path, differences, given = votes
    found = json.loads(atrium("fit", "mobt", path, "--json", "--save", tmp_path / "m.npz"))
    assert (found["comparisons"], found["objectives"], found["features"]) == (400, 2, ["a", "b"])
    assert np.array(found["weights"]) == pytest.approx(2 * np.eye(2), abs=0.6)
    shares = probabilities(
        differences @ np.array(found["weights"]).T, found["alpha"], found["beta"]
    )
    loss = -np.log(shares[np.arange(400), given]).mean()
    assert found["train_log_loss"] == pytest.approx(loss, abs=0.003)
    assert Model.load(tmp_path / "m.npz").weights.tolist() == found["weights"]


def test_the_papers_method_is_printed_without_intervals(votes):
    printed = atrium("fit", "mobt", votes[0], "--objectives", 2, "--paper")
    assert "2 objectives to 400 answers" in printed
    assert "90%" not in printed


def test_a_study_with_no_comparisons_is_refused(study):
    with pytest.raises(StudyError, match="no answered comparisons"):
        atrium("fit", "mobt", study.folder)


def test_reproduce_draws_its_figures(tmp_path, qapp):
    options = "--quick", "--json", "--figures", tmp_path / "figures", "--cache", tmp_path / "cache"
    (table,) = json.loads(atrium("reproduce", "mobt", "lqr", *options))["experiments"]["lqr"]
    assert float(table["rows"][-1][1].split()[0]) > 0.9
    assert sorted(path.suffix for path in (tmp_path / "figures").iterdir()) == [".png", ".svg"]


@pytest.mark.parametrize("model", ["mobt", "reward", "charm"])
def test_saving_over_the_input_is_refused_before_any_fit(model, votes):
    with pytest.raises(ModelError, match="not a saved model"):
        atrium("fit", model, votes[0], "--save", votes[0])
