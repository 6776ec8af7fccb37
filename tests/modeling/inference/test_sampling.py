import numpy as np
import pytest
from scipy import stats

from modeling.inference.convergence import Convergence
from modeling.inference.sampling import sample, thinned


def test_a_narrow_correlated_gaussian_is_drawn_with_no_metric_given():
    rng, mean = np.random.default_rng(0), np.array([3.0, -0.2])
    covariance = np.array([[25.0, 0.48], [0.48, 0.01]])

    def log_density(positions):
        gradient = (mean - positions) @ np.linalg.inv(covariance)
        return (gradient * (positions - mean)).sum(axis=1) / 2, gradient

    found = sample(log_density, rng.normal(size=(16, 2)), rng)
    draws = np.vstack(found.draws)
    assert found.convergence.is_reached
    assert (draws.mean(axis=0) - mean) / [5, 0.1] == pytest.approx(0, abs=0.15)
    assert np.cov(draws.T) == pytest.approx(covariance, rel=0.2)


def test_a_skewed_distribution_has_its_textbook_quantiles():
    rng = np.random.default_rng(0)
    found = sample(lambda x: (2 * x[:, 0] - np.exp(x[:, 0]), 2 - np.exp(x)), np.zeros((50, 1)), rng)
    shares = [0.05, 0.5, 0.95]
    assert np.quantile(found.draws, shares) == pytest.approx(
        stats.loggamma(2).ppf(shares), abs=0.12
    )


def test_chains_that_stay_in_different_modes_are_not_called_converged():
    def log_density(positions):
        away = positions - 30 * np.sign(positions)
        return -(away[:, 0] ** 2) / 2, -away

    starts = np.array([[30.0], [30.0], [-30.0], [-30.0]])
    found = sample(log_density, starts, np.random.default_rng(0), most_rounds=100)
    assert found.convergence.r_hat > 1.5
    assert not found.convergence.is_reached


def test_chains_that_never_move_are_not_called_converged():
    assert not Convergence.of(np.ones((50, 4, 2))).is_reached


def test_thinning_keeps_the_mean():
    draws = np.random.default_rng(0).exponential(size=(1_000, 3))
    few = thinned(draws, 50)
    assert few.shape == (50, 3)
    assert few.mean(axis=0) == pytest.approx(draws.mean(axis=0))
