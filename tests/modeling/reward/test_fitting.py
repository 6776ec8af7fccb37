from dataclasses import replace

import numpy as np
import pytest

from modeling.errors import ModelError
from modeling.mobt import fit
from modeling.reward import RewardLearner, fit_reward
from modeling.reward.fitting import HeldOut, choose_objectives
from modeling.reward.traits import judge_values
from modeling.worlds.crowds import SimulatedCrowd
from modeling.worlds.synthetic import correlated_world


def correlation(world, first, second):
    return np.corrcoef(world.totals @ first.ravel(), world.totals @ second.ravel())[0, 1]


def test_the_average_reward_is_recovered_and_converges(reward, world):
    assert correlation(world, reward.weights, world.weights) > 0.97
    assert reward.convergence.is_reached and reward.settled


def test_random_answering_is_flagged_and_disagreement_is_not(reward):
    assert np.flatnonzero(reward.people.flagged).tolist() == [18, 19]
    assert reward.people.random_rate[-1] > 0.9 > 0.1 > reward.people.random_rate[5]


def test_each_person_gets_weights_of_their_own_with_their_uncertainty(reward, asked, world):
    true = asked[1][:18]
    assert correlation(world, reward.people.term_weights[0], world.weights) < -0.8
    low, high = np.quantile([reward.people.term_draws(i) for i in range(18)], [0.05, 0.95], axis=1)
    assert 0.75 < ((low < true) & (true < high)).mean() < 1


def test_one_answer_is_too_few_to_tell_a_person_from_the_rest(answers):
    rows = np.flatnonzero((answers.comparisons.participants != 5) | (np.arange(800) == 200))
    few = replace(answers, comparisons=answers.comparisons.take(rows), ratings=None)
    assert RewardLearner().update(few).people.too_few[[0, 5]].tolist() == [False, True]


def test_ratings_alone_are_enough(answers, world):
    reward = RewardLearner().update(replace(answers, comparisons=None))
    assert correlation(world, reward.weights, world.weights) > 0.9
    with pytest.raises(ModelError, match="Ratings alone"):
        RewardLearner(2).update(replace(answers, comparisons=None))


def test_ratings_of_something_else_are_found_out_and_do_no_harm(reward, world, rng):
    other = np.linalg.solve(np.cov(world.totals.T), np.cross(world.weights[0], [1, 2, 3]))
    crowd = SimulatedCrowd(comparisons=25, ratings=30, ratings_follow=other)
    misled = fit_reward(crowd.ask(world, 20, rng)[0], 1)
    assert abs(misled.agreement_draws.mean()) < 0.4 < 0.85 < reward.agreement_draws.mean()
    assert correlation(world, misled.weights, world.weights) > 0.95


def test_with_fewer_than_five_people_it_is_the_pooled_fit(answers):
    few = replace(answers.of_people(np.arange(20) < 4), ratings=None)
    reward = fit_reward(few, 1)
    assert reward.people is None
    assert reward.weights.tolist() == fit(few.comparisons, 1).weights.tolist()


def test_held_out_people_are_predicted_better_from_their_earlier_answers(answers):
    found = HeldOut.of(replace(answers, ratings=None), 1)
    assert found.loss(found.personal, less=found.pooled).mean < -0.08


@pytest.mark.parametrize("objectives", [1, 2])
def test_people_who_differ_do_not_pass_for_another_objective(objectives, rng):
    answers, _ = SimulatedCrowd(30).ask(correlated_world(rng, objectives, features=3), 15, rng)
    assert choose_objectives(answers).objectives == objectives


def test_an_update_arrives_where_a_fresh_fit_does_and_forgets_who_left(answers):
    learner, fewer = RewardLearner(), answers.of_people(np.arange(20) != 7)
    first = learner.update(fewer)
    assert learner.update(answers).weights == pytest.approx(
        RewardLearner().update(answers).weights, abs=0.1
    )
    assert learner.update(fewer).weights.tolist() == first.weights.tolist()


def test_a_trait_that_sets_peoples_weights_helps_and_another_does_not(world, rng):
    answers, weights = SimulatedCrowd(30, contrary_share=0.4).ask(world, 30, rng)
    people, everyone = RewardLearner().update(answers).people, np.ones(30, dtype=bool)
    assert judge_values(people, weights[:, 0], everyone).answer == "helps"
    assert judge_values(people, rng.normal(size=(30, 3)), everyone).answer == "too_small"
