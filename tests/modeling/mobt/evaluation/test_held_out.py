from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling.mobt import Comparisons
from modeling.mobt.evaluation.held_out import Folds, View
from modeling.mobt.evaluation.objectives import choose_in_each_fold
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.teachers import EXPERT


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


@given(st.integers(0, 100))
def test_inner_folds_use_only_the_outer_folds_training_answers(answers, seed):
    rng = np.random.default_rng(seed)
    counted = answers.with_counts(rng.integers(1, 4, size=600).astype(float))
    for folds in (
        Folds.by_participant(counted, seed),
        Folds.by_participant(replace(counted, participants=np.arange(600) % 7), seed),
        Folds.by_rollout(counted, rng.integers(12, size=(600, 2)), seed),
    ):
        for train, inner in zip(folds.train, folds.inner(), strict=True):
            assert (inner.train + inner.test <= train).all()
            assert (inner.test.sum(axis=0) == train).all()


@pytest.mark.parametrize("objectives", [1, 2])
def test_each_folds_training_answers_find_the_number_of_objectives(objectives, rng):
    answers = EXPERT.ask(correlated_world(rng, objectives, features=4), 150, rng, labels=8)
    assert choose_in_each_fold(Folds.by_participant(answers)) == [objectives] * 5
