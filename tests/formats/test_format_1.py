"""Files as version 0.1.0 wrote them, from simulated participants. Never regenerate them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from app.api import Model, Oracle, Study, predict
from study.check import check
from study.folder import Study as Folder

HERE = Path(__file__).parent


@pytest.fixture
def first(tmp_path):
    return Study.open(shutil.copytree(HERE / "study_1", tmp_path / "study"))


def test_a_study_of_format_1_opens_whole(first):
    assert check(Folder.open(first.folder)).problems == []
    assert first.participants()["excluded_reason"].fillna("").tolist() == ["a rehearsal", *[""] * 3]
    ratings, comparisons = first.ratings(), first.comparisons()
    assert (len(ratings), ratings["value"].sum()) == (36, 12)
    assert ratings["reward"].sum() == pytest.approx(-17.8)
    assert (len(comparisons), comparisons["outcome"].eq("incomparable").sum()) == (28, 6)
    assert first.questionnaire().sum(axis=None) == 324


def test_a_study_of_format_1_exports_though_no_pair_has_two_agents(first, tmp_path):
    assert first.clips()["agent"].nunique() == 1
    first.export(tmp_path / "export")
    (table,) = (tmp_path / "export" / "data").glob("*comparisons*")
    assert len(table.read_text("utf-8").splitlines()) == 1 + 28


def test_a_study_of_format_1_takes_more_visits_of_the_same_clips(first):
    first.simulate(1)
    assert (len(first.participants()), len(first.clips())) == (5, 4)


def test_a_reward_of_format_1_predicts_what_it_did():
    predicted = Model.load(HERE / "mobt_1.npz").predict_proba([[3.0, -2.0]], [[0.0, 0.0]])
    np.testing.assert_allclose(predicted, [[0.2373, 0.2756, 0.3014, 0.1856]], atol=1e-4)


def test_an_oracle_of_format_1_predicts_a_study_of_format_1(first):
    predicted = predict(Oracle.load(HERE / "charm_1.npz"), first)
    np.testing.assert_allclose(predicted.filter(regex=r"^p_-?\d").sum(axis=1), 1)
    assert predicted["participant"].nunique() == 3
