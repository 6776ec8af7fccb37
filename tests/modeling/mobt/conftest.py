import numpy as np
import pytest

from modeling.mobt import fit
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.teachers import EXPERT


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def world():
    return correlated_world(np.random.default_rng(1), objectives=2, features=4)


@pytest.fixture(scope="session")
def answers(world):
    return EXPERT.ask(world, 600, np.random.default_rng(2))


@pytest.fixture(scope="session")
def model(answers):
    return fit(answers, 2)
