import numpy as np
import pytest
from scipy.optimize import approx_fprime

from modeling.reward.estimation.layout import Layout
from modeling.reward.estimation.population import Evidence, Population, Relevance


def population_of(answers, precision, gradient):
    layout = Layout.of(answers, 2)
    size = layout.size
    evidence = Evidence.of(precision(size), gradient(size), np.zeros(size))
    return Population(layout, Relevance.of_terms(answers.terms), evidence)


def test_the_gradient_in_the_settings_is_that_of_their_density(answers, rng):
    root = rng.normal(size=(7, 40))
    population = population_of(
        answers, lambda n: root[:, :n].T @ root[:, :n], lambda n: root[0, :n]
    )
    settings = rng.normal(size=population.setting_count)
    expected = approx_fprime(settings, lambda v: population.log_density(v[None])[0][0], 1e-6)
    assert len(population.evidence.targets) == 7
    assert population.log_density(settings[None])[1][0] == pytest.approx(expected, abs=1e-4)


def test_a_habits_draws_are_the_conjugate_posterior(answers, rng):
    population = population_of(answers, lambda n: 2 * np.eye(n), lambda n: np.full(n, 6.0))
    settings = np.zeros((1, population.setting_count))
    draws = population.draws(settings, np.ones((1, 4_000)), rng)[0, :, -1]
    # Its prior is N(0, 1), and the evidence says 3 with a precision of 2.
    assert (draws.mean(), draws.var()) == pytest.approx((2, 1 / 3), rel=0.06)
