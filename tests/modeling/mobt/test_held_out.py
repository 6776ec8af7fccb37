from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling.mobt import Comparisons
from modeling.mobt.held_out import Folds, View


@given(st.integers(5, 40), st.integers(0, 100))
def test_nobody_is_on_both_sides_of_a_fold(answers, people, seed):
    who = np.arange(600) % people
    folds = Folds.by_participant(replace(answers, participants=who), seed)
    assert (folds.test.sum(axis=0) == 1).all()
    for train, test in zip(folds.train, folds.test, strict=True):
        assert not {*who[train > 0]} & {*who[test > 0]}


def test_without_participants_the_counted_answers_are_split():
    folds = Folds.by_participant(Comparisons.of_items(["a"], ["b"], ["left"], counts=[1_000]))
    assert folds.unit == "answers"
    assert folds.test.sum() == 1_000
    assert (folds.train + folds.test == 1_000).all()


@given(st.integers(0, 100))
def test_a_tested_rollout_is_in_no_fitted_pair(answers, seed):
    rollouts = np.random.default_rng(seed).integers(12, size=(600, 2))
    folds = Folds.by_rollout(answers, rollouts, seed)
    assert len(folds) == 5
    for train, test in zip(folds.train, folds.test, strict=True):
        assert not {*rollouts[train > 0].ravel()} & {*rollouts[test > 0, 0]}


@pytest.mark.parametrize(
    ("view", "given_shares"),
    [
        (View.ALL_FOUR, [0.1, 0.2, 0.3, 0.4]),
        (View.INCOMPARABLE_DROPPED, [1 / 6, 2 / 6, 3 / 6]),
        (View.INCOMPARABLE_AS_EQUAL, [0.1, 0.2, 0.7, 0.7]),
        (View.LEFT_OR_RIGHT, [1 / 3, 2 / 3]),
    ],
)
def test_a_view_scores_only_its_outcomes(view, given_shares):
    answers = Comparisons.of_items(["a"] * 4, ["b"] * 4, range(4))
    folds = Folds(answers, np.ones((1, 4)), np.ones((1, 4)), "answers")
    score, losses = folds.score(np.tile([0.1, 0.2, 0.3, 0.4], (4, 1)), view), -np.log(given_shares)
    assert score.mean == pytest.approx(losses.mean())
    assert score.error == pytest.approx(losses.std(ddof=1) / len(losses) ** 0.5)
