import pytest

from modeling.charm.fitting import finish
from modeling.charm.oracle.training import train_oracle
from tests.inputs.planted_ratings import filmed, planted


@pytest.fixture(scope="package")
def film():
    return filmed(planted(40, 30, traits=0.8, clips=12, tasks=("a", "b")), objects={"b": 3})


@pytest.fixture(scope="package")
def oracle(film):
    return finish(train_oracle(film[0]))
