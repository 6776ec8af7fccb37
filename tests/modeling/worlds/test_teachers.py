import numpy as np
import pytest

from modeling.mobt import probabilities
from modeling.worlds.teachers import TEACHERS, ask_crowd
from modeling.worlds.world import World

# Two steps, one feature: early gain, late gain, a little, and two poor trajectories.
STEPS = np.array([[9.0, 0], [0, 9], [0, 0.5], [-9, 0], [-8, 0]])[..., None]
WORLD = World("line", ("x",), ("x",), STEPS, np.ones((1, 1)))


def shares(name, *pair):
    return TEACHERS[name].probabilities(WORLD, np.array([pair]))[0]


def model(lead):
    return probabilities([lead], WORLD.alpha, WORLD.beta)


def test_the_noisy_teacher_samples_the_model():
    counts = TEACHERS["noisy"].answer(WORLD, np.array([[4, 3]]), np.random.default_rng(0), 10**5)
    assert counts[0] / 10**5 == pytest.approx(model(1), abs=0.005)


def test_the_oracle_gives_the_likeliest_outcome():
    assert shares("oracle", 2, 0).tolist() == [0, 1, 0, 0]


def test_a_mistake_is_a_uniformly_random_label():
    assert shares("mistake", 0, 2) == pytest.approx(0.9 * model(8.5) + 0.025)


def test_the_myopic_teacher_discounts_earlier_steps():
    assert shares("myopic", 0, 1) == pytest.approx(model(0.9 * 9 - 9))


def test_a_pair_of_poor_trajectories_is_skipped():
    pairs = np.array([[3, 4], [3, 0]])
    assert TEACHERS["skip"].answer(WORLD, pairs, np.random.default_rng(0)).sum(1).tolist() == [0, 1]


def test_close_returns_are_called_equal():
    assert shares("equal", 0, 1).tolist() == [0, 0, 1, 0]
    assert shares("equal", 0, 2) == pytest.approx(model(8.5))


def test_each_person_in_a_crowd_answers_their_share():
    answers = ask_crowd(WORLD, 4, 6, np.random.default_rng(0))
    assert np.bincount(answers.participants).tolist() == [6] * 4
