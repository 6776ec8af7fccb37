import numpy as np
import pytest

from modeling.reward import fit_reward
from modeling.worlds.crowds import SimulatedCrowd
from modeling.worlds.synthetic import correlated_world


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def world():
    return correlated_world(np.random.default_rng(1), objectives=1, features=3)


@pytest.fixture(scope="session")
def asked(world):
    """Twenty people and their true weights. The first two are contrary, and the last two random."""
    crowd = SimulatedCrowd(comparisons=40, ratings=20, contrary_share=0.1, random_share=0.1)
    return crowd.ask(world, 20, np.random.default_rng(2))


@pytest.fixture(scope="session")
def answers(asked):
    return asked[0]


@pytest.fixture(scope="session")
def reward(answers):
    return fit_reward(answers, 1)
