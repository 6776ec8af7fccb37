import numpy as np
import pytest
from sklearn import metrics

from modeling.charm.evaluation.scores import Predictions, calibration_error, mean_over_people, score
from tests.inputs.planted_ratings import planted


def test_the_figures_agree_with_scikit_learn():
    ratings, rng = planted(), np.random.default_rng(0)
    chances, delays = rng.dirichlet(np.ones(5), len(ratings)), rng.normal(size=(len(ratings), 2))
    found, rated = score(ratings, Predictions(chances, delays)), ratings.rated
    classes, chances, delays = ratings.classes[rated], chances[rated], delays[rated]
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(classes, chances.argmax(1)))
    assert found.log_loss.value == pytest.approx(metrics.log_loss(classes, chances))
    assert found.delay_r2.value == pytest.approx(metrics.r2_score(delays[:, 1], delays[:, 0]))
    signs = np.sign(chances @ [-1, -1, 0, 1, 1]) == np.sign(classes - 2)
    assert found.binary_accuracy.value == pytest.approx(signs[classes != 2].mean())


def test_repeating_each_persons_answer_does_not_narrow_the_interval():
    own = np.random.default_rng(0).normal(size=100)
    found = mean_over_people(np.arange(100).repeat(50), own.repeat(50))
    assert found.high - found.low == pytest.approx(2 * 1.96 * own.std() / 10, rel=0.1)


def test_calibration_error_is_the_gap_between_confidence_and_success():
    confidence = np.array([0.95] * 10 + [0.5] * 10)
    right = np.array([1] * 6 + [0] * 4 + [1, 0] * 5)
    assert calibration_error(confidence, right) == pytest.approx(0.35 / 2)
