"""Files as version 0.2.0 wrote them, from simulated participants. Never regenerate them.

The study is the preset `compare` on six tiny clips. Nine took part and one withdrew. One table
was imported and another undone, and the agent `hasty` was relabelled `quick`.
"""

import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from app.api import Model, Oracle, Policy, Reward, Study, predict
from study.check import check
from study.declarations import columns
from study.folder import Study as Folder
from study.store.migration import stored_columns
from study.store.schema import TABLES

HERE = Path(__file__).parent


@pytest.fixture
def second(tmp_path):
    return Study.open(shutil.copytree(HERE / "study_2", tmp_path / "study"))


def assert_holds_every_answer(study):
    people = study.participants()
    assert people["language"].value_counts().to_dict() == {"en": 4, "es": 4}
    assert people["left_out"].value_counts().to_dict() == {"failed_attention": 2}
    ratings, comparisons, responses = study.ratings(), study.comparisons(), study.responses()
    assert (len(ratings), ratings["value"].sum()) == (34, 27)
    assert set(ratings["agent"]) == {"careful", "quick"}
    assert (len(comparisons), comparisons["outcome"].eq("right").sum()) == (24, 13)
    assert (len(responses), responses["score"].sum()) == (128, 279)


def test_a_study_opens_whole(second):
    assert check(Folder.open(second.folder)).problems == []
    assert_holds_every_answer(second)
    assert [(one.file, one.answers) for one in second.imports()] == [("later.csv", 2)]


def test_a_study_gets_every_declared_column_when_it_is_written_to(second):
    """Fails if a column or table was declared without raising `FORMAT_VERSION`."""
    with Folder.open(second.folder).open_store() as store:
        for kind in TABLES:
            assert set(stored_columns(store.connection, kind.table)) == set(columns(kind))


def test_an_export_imports_whole(tmp_path):
    study = Study.new(tmp_path / "study")
    for kind in ("ratings", "comparisons", "questionnaire"):
        study.import_table(kind, HERE / "export_2" / "data" / f"description-{kind}_data.csv")
    assert_holds_every_answer(study)


@pytest.mark.parametrize(
    ("kind", "file", "expected"),
    [
        (Model, "mobt_2.npz", [0.1421, 0.6494, 0.1404, 0.0681]),
        (Reward, "reward_2.npz", [0.2162, 0.4961, 0.1496, 0.1381]),
    ],
)
def test_a_reward_predicts_what_it_did(kind, file, expected):
    predicted = kind.load(HERE / file).predict_proba([[1.0, -1.0]], [[0.0, 0.0]])
    np.testing.assert_allclose(predicted, [expected], atol=1e-4)


def test_a_reward_from_steps_pays_what_it_did():
    reward = Reward.load(HERE / "reward_from_steps_2.npz")
    paid = reward.of_steps(observations=[[0.5, -0.5]], actions=[[0.2]])
    np.testing.assert_allclose(paid, [[-1.7634]], atol=1e-4)


def test_an_oracle_predicts_what_it_did(second):
    predicted = predict(Oracle.load(HERE / "charm_2.npz"), second).filter(regex=r"^p_-?\d")
    np.testing.assert_allclose(predicted.mean(), [0.053, 0.107, 0.171, 0.217, 0.452], atol=1e-3)


def test_a_policy_acts_as_it_did():
    act = Policy.load(HERE / "policy_2.npz").actor(gymnasium.make("CartPole-v1"))
    assert [act(np.float32([0, 0, lean, lean])) for lean in (-0.1, 0.1)] == [0, 1]
