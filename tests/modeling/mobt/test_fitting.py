from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from modeling.errors import ModelError
from modeling.mobt import (
    Comparisons,
    Learner,
    choose_objectives,
    fit,
    fit_as_published,
    probabilities,
)
from modeling.mobt.baselines import Baseline, Family
from modeling.mobt.likelihood import divergence
from modeling.mobt.paper import fit_subsets_as_published
from modeling.mobt.posterior.orientation import align
from modeling.worlds.grid import grid_world
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.teachers import EXPERT, Teacher


def distance(model, world):
    pairs = world.random_pairs(500, np.random.default_rng(9))
    predicted = model.probabilities(world.differences(pairs), mistakes=False)
    return divergence(world.probabilities(pairs), predicted)


def test_the_planted_reward_is_recovered(model, world, answers):
    assert distance(model, world) < 0.025
    assert align(model.weights, world.weights, answers.probe()) == pytest.approx(
        world.weights, abs=0.7
    )


def test_few_labels_give_under_half_the_error_of_the_papers_method(rng):
    world = grid_world(rng)
    answers = EXPERT.ask(world, 200, rng)
    assert distance(Learner(3).update(answers), world) < 0.5 * distance(
        fit_as_published(answers, 3), world
    )


@settings(max_examples=3)
@given(st.lists(st.integers(-100, 100), min_size=4, max_size=4))
def test_predictions_do_not_depend_on_the_features_units(model, answers, powers):
    rescaled = replace(answers, differences=answers.differences * 7.0 ** np.array(powers))
    expected = model.probabilities(answers.differences)
    assert fit(rescaled, 2).probabilities(rescaled.differences) == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.floats(-100, 100), min_size=4, max_size=4))
def test_adding_the_same_to_both_clips_changes_no_prediction(model, world, shift):
    left, right = world.totals[:5], world.totals[5:10]
    moved = model.predict_proba(left + shift, right + shift)
    assert moved == pytest.approx(model.predict_proba(left, right), abs=1e-5)


def test_counts_and_order_make_no_difference(answers, rng):
    rows = rng.permutation(np.tile(np.arange(40), 2))
    few = replace(answers, differences=answers.differences[:40], outcomes=answers.outcomes[:40])
    counted = few.with_counts(np.full(40, 2.0))
    listed = Comparisons(few.differences[rows], few.outcomes[rows], np.ones(80), few.terms)
    expected = fit(counted, 1).probabilities(few.differences)
    assert fit(listed, 1).probabilities(few.differences) == pytest.approx(expected, abs=0.03)


def test_a_rate_of_random_answers_is_learned_and_discounted(world, rng):
    answers = Teacher(mistake_rate=0.3).ask(world, 1_500, rng, labels=10)
    model = fit(answers, 2, learn_mistakes=True)
    assert model.mistake_rate == pytest.approx(0.3, abs=0.06)
    assert distance(model, world) < 0.2 * distance(fit(answers, 2), world)


def test_the_chains_cross_the_range_of_mistake_rates_that_the_answers_allow(rng):
    answers = Teacher(mistake_rate=0.2).ask(grid_world(rng), 1_000, rng)
    rates = Learner(3, learn_mistakes=True).update(answers).mistake_draws.reshape(-1, 10)
    assert np.corrcoef(rates[5:].ravel(), rates[:-5].ravel())[0, 1] < 0.35


def test_an_items_interval_narrows_with_its_answers():
    answers = Comparisons.of_items(["a"] * 2, ["b"] * 2, ["left", "right"], counts=[7_500, 2_500])
    utilities = fit(answers, 1).weight_draws[:, 0]
    error = np.sqrt(1 / 7_500 + 1 / 2_500)  # Of the log odds, which the two items share.
    assert utilities.std(axis=0) == pytest.approx(error / 2, rel=0.25)


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_number_of_objectives_is_found(objectives, rng):
    world = correlated_world(rng, objectives, features=6)
    choice = choose_objectives(EXPERT.ask(world, 400, rng, labels=4))
    assert (choice.objectives, choice.is_settled) == (objectives, True)


def test_few_answers_do_not_settle_the_number_of_objectives(world, rng):
    assert not choose_objectives(EXPERT.ask(world, 30, rng)).is_settled


def test_with_no_incomparable_answer_it_predicts_as_davidson_does(world, rng):
    world = replace(world, beta=-np.inf)
    answers, test = EXPERT.ask(world, 400, rng), EXPERT.ask(world, 3_000, rng)
    davidson = Baseline(Family.DAVIDSON).fit(answers).probabilities(test.differences)
    model = fit(answers)
    assert model.objectives == 1
    assert model.log_loss(test) < test.log_loss(davidson) + 0.003


def test_identical_clips_give_the_shares_of_the_answers():
    clips = np.ones((200, 2))
    model = fit(Comparisons.of_features(clips, clips, [0, 1, 2, 2, 2, 2, 2, 3] * 25), 3)
    assert model.predict_proba(clips[:1], clips[:1])[0] == pytest.approx(
        [1 / 8, 1 / 8, 5 / 8, 1 / 8], abs=0.03
    )


def test_constant_and_duplicate_features_change_little(model, answers):
    wider = np.c_[answers.differences, answers.differences[:, 0], np.zeros(600)]
    again = fit(Comparisons.of_features(wider, 0 * wider, answers.outcomes), 2)
    assert not again.weights[:, -1].any()
    assert divergence(model.probabilities(answers.differences), again.probabilities(wider)) < 0.002


@pytest.mark.parametrize("rows", [1, 10])
@pytest.mark.parametrize("outcome", ["left", "equal", "incomparable"])
def test_a_few_answers_all_alike_give_modest_predictions(rows, outcome, rng):
    left, right = rng.normal(size=(2, rows, 5))
    model = fit(Comparisons.of_features(left, right, [outcome] * rows), 2)
    assert model.predict_proba(*rng.normal(size=(2, 50, 5))).mean(axis=0).min() > 1e-4


def test_each_item_gets_a_utility(rng):
    utilities = rng.normal(scale=1.5, size=(60, 2))
    left, right = rng.integers(60, size=(2, 1_200))
    true = probabilities(utilities[left] - utilities[right], 0.3, -1.0)
    tally = rng.multinomial(5, true)
    rows, outcomes = np.nonzero(tally)
    answers = Comparisons.of_items(left[rows], right[rows], outcomes, counts=tally[rows, outcomes])
    assert divergence(true, fit(answers, 2).predict_proba(left, right)) < 0.02


def test_hundreds_of_items_are_ranked(rng):
    utilities = rng.normal(scale=2, size=(400, 1))
    left, right = rng.integers(400, size=(2, 4_000))
    outcomes = rng.multinomial(1, probabilities(utilities[left] - utilities[right], -1, -2))
    answers = Comparisons.of_items(
        left, right, outcomes.argmax(1), items=list(map(str, range(400)))
    )
    for weights in fit(answers, 1).weights[0], Baseline(Family.DAVIDSON).fit(answers).weights:
        assert np.corrcoef(weights, utilities[:, 0])[0, 1] > 0.9


def test_items_never_compared_with_the_rest_are_taken_as_average():
    answers = Comparisons.of_items([*"aacc"], [*"bbdd"], ["left", "right"] * 2, counts=[8, 2] * 2)
    left, right, *_ = fit(answers, 1).predict_proba(["a"], ["c"])[0]
    assert left == pytest.approx(right, abs=0.1)


def test_the_arena_votes_reach_the_known_training_loss(public_data):
    answers = Comparisons.of_frame(pd.read_csv(public_data / "arena.csv"))
    assert Learner(2).update(answers).log_loss(answers) <= 1.2940


@pytest.mark.parametrize("objectives", [0, 9, 1.5])
def test_an_impossible_number_of_objectives_is_refused(answers, objectives):
    with pytest.raises(ModelError, match="from 1 to 8"):
        fit(answers, objectives)


def test_the_papers_method_fits_subsets_together_as_it_does_alone(answers):
    counts = answers.counts * (np.arange(600) % [[2], [3]] > 0)
    _, together = fit_subsets_as_published(answers, counts, 2)
    alone = fit_as_published(answers.with_counts(counts[1]), 2)
    assert together.weights == pytest.approx(alone.weights, abs=0.01)
    assert (together.alpha, together.beta) == pytest.approx((alone.alpha, alone.beta), abs=0.01)


def test_a_fit_runs_until_it_has_converged_and_a_quick_update_says_that_it_did_not(model, answers):
    assert model.convergence.r_hat < 1.05
    assert model.convergence.effective_draws >= 200
    assert Learner(2).update(answers).convergence is None


def test_items_that_always_tie_are_level_whatever_the_seed():
    ties = Comparisons.of_items(list("aba"), list("bcc"), ["equal"] * 3)
    for seed in range(2):
        model = fit(ties, 1, seed=seed)
        assert np.abs(model.weights).max() < 0.04 * model.weight_draws.std()


def test_the_worth_of_length_is_learned_apart_from_the_features(rng):
    steps = rng.integers(10, 90, size=(2, 1_500))
    tilt = steps * rng.uniform(0.05, 0.15, size=steps.shape)
    returns = 0.125 * steps - 0.5 * tilt
    true = probabilities((returns[0] - returns[1])[:, None], 0.0, -20.0)
    outcomes = rng.multinomial(1, true).argmax(axis=1)
    model = fit(Comparisons.of_features(*tilt[..., None], outcomes, lengths=steps), 1)
    assert model.weights == pytest.approx(np.array([[-0.5]]), abs=0.12)
    assert model.length_weights == pytest.approx([0.125], abs=0.02)
    assert divergence(true, model.predict_proba(*tilt[..., None], lengths=steps)) < 0.005
    assert model.step_reward([0.1]) == pytest.approx([0.075], abs=0.015)


def test_items_and_a_home_advantage_are_fitted_together():
    strength, rows = {"ada": 1.0, "bo": 0.0, "cy": -1.0}, []
    for home, away in permutations(strength, 2):
        wins = round(500 * expit(strength[home] - strength[away] + 0.7))
        rows += [(home, away, "left", wins), (home, away, "right", 500 - wins)]
    table = pd.DataFrame(rows, columns=["left", "right", "outcome", "count"])
    model = fit(table.assign(left_home=1, right_home=0), 1)
    assert model.features == ("ada", "bo", "cy", "home")
    assert model.weights[0] == pytest.approx([1, 0, -1, 0.7], abs=0.05)
