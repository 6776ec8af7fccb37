from dataclasses import replace

import numpy as np
import pytest

from modeling.mobt import Learner, fit
from modeling.mobt.likelihood import divergence
from modeling.mobt.terms import Terms
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.teachers import EXPERT


def first(answers, count):
    return replace(
        answers,
        differences=answers.differences[:count],
        outcomes=answers.outcomes[:count],
        counts=answers.counts[:count],
    )


def test_updates_arrive_where_a_fresh_fit_does(model, answers):
    learner = Learner(2)
    for count in 420, 500, 590, 599, 600:
        warm = learner.update(first(answers, count))
    fresh = model.probabilities(answers.differences)
    assert divergence(fresh, warm.probabilities(answers.differences)) < 0.001


def test_objectives_do_not_spin_between_updates_or_restarts(rng):
    answers = EXPERT.ask(correlated_world(rng, objectives=3, features=5), 800, rng)
    learner = Learner(3)
    before = learner.update(first(answers, 799)).weights
    for count in 800, 798:
        after = learner.update(first(answers, count)).weights
        assert after == pytest.approx(before, abs=0.1 * np.abs(before).max())


def test_answers_taken_away_are_forgotten(answers):
    contrary = replace(answers, differences=-answers.differences)
    learner = Learner(1)
    learner.update(contrary)
    assert learner.update(answers).weights == pytest.approx(fit(answers, 1).weights, abs=0.1)


def test_the_same_answers_are_not_fitted_again(answers):
    learner = Learner(1)
    assert learner.update(first(answers, 50)) is learner.update(first(answers, 50))


def test_a_new_feature_does_not_turn_the_others(rng):
    answers = EXPERT.ask(correlated_world(rng, objectives=2, features=4), 400, rng)
    learner = Learner(2)
    before = learner.update(answers).weights
    wider = replace(
        answers,
        differences=np.c_[rng.normal(size=400), answers.differences[:, ::-1]],
        terms=Terms(features=("new", *answers.features[::-1])),
    )
    assert learner.update(wider).weights[:, :0:-1] == pytest.approx(before, abs=0.3)


def test_rough_models_come_first_and_the_loss_falls(answers):
    losses = [model.log_loss(answers) for model in Learner(2).stages(answers)]
    assert len(losses) > 3
    assert losses[-1] < losses[0]
