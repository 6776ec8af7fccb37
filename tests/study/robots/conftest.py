from functools import cache

import pytest

from study.robots.demonstrator import STEADY, STYLES, shaken
from study.robots.simulation import Simulation
from study.robots.tasks import TASKS


@pytest.fixture(scope="session")
def simulation_of():
    return cache(lambda task: Simulation(TASKS[task]))


@pytest.fixture(scope="session")
def scripted(simulation_of):
    @cache
    def run(task, style="", seed=7_000):
        chosen = STYLES.get(style, STEADY)
        policy = shaken(TASKS[task].demonstrator(chosen), chosen.shake, seed)
        return simulation_of(task).run(policy, seed, "script")

    return run
