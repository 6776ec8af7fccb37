import choix
import numpy as np
import pytest
from scipy.special import expit, ndtr

from modeling.mobt import Comparisons, fit, fit_as_published
from modeling.mobt.baselines import BASELINES, Baseline, Family


@pytest.fixture
def duels(rng):
    strengths = rng.normal(size=6)
    left, right = np.array([rng.choice(6, 2, replace=False) for _ in range(2_000)]).T
    lost = rng.random(2_000) > expit(strengths[left] - strengths[right])
    winners = np.where(lost[:, None], np.c_[right, left], np.c_[left, right])
    expected = choix.ilsr_pairwise(6, winners.tolist(), tol=1e-12)
    return Comparisons.of_items(left, right, lost.astype(int)), expected - expected.mean()


def test_bradley_terry_agrees_with_choix(duels):
    answers, expected = duels
    found = Baseline(Family.BRADLEY_TERRY).fit(answers, penalty=0.0).weights
    assert found - found.mean() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("method", "tolerance"), [(fit_as_published, 0.01), (fit, 0.05)])
def test_mobt_with_one_objective_agrees_with_choix(duels, method, tolerance):
    answers, expected = duels
    found = method(answers, 1).weights[0]
    assert found - found.mean() == pytest.approx(expected, abs=tolerance)


def published(family, lead):
    """Each model as its authors wrote it, with strengths e^lead and 1."""
    a = np.exp(lead)
    if family is Family.RAO_KUPPER:
        wins = a / (a + 2.0), 1 / (1 + 2.0 * a)
        return np.column_stack([*wins, 1 - sum(wins)])
    if family is Family.DAVIDSON:
        odds = np.column_stack([a, a**0, 0.7 * a**0.5])
        return odds / odds.sum(axis=1, keepdims=True)
    win = ndtr(lead) if family is Family.THURSTONE else a / (a + 1)
    return np.column_stack([win, 1 - win, 0 * win])


@pytest.mark.parametrize("family", Family)
def test_each_family_recovers_its_own_model(family, rng):
    pairs = rng.normal(size=(30, 2))
    true = published(family, pairs @ [1.0, -0.5])
    left = pairs.repeat(3, axis=0)
    counts = (true * 1e6).round().ravel()
    model = Baseline(family).fit(
        Comparisons.of_features(left, 0 * left, [0, 1, 2] * 30, counts=counts)
    )
    assert model.weights == pytest.approx([1.0, -0.5], abs=1e-3)
    assert model.predict_proba(pairs, 0 * pairs)[:, :3] == pytest.approx(true, abs=1e-3)


@pytest.mark.parametrize("family", [Family.RAO_KUPPER, Family.DAVIDSON])
@pytest.mark.parametrize(("as_equal", "share"), [(False, 1 / 3), (True, 3 / 5)])
def test_incomparable_is_dropped_or_counted_as_equal(family, as_equal, share):
    answers = Comparisons.of_items(["a"] * 4, ["b"] * 4, range(4), counts=[100, 100, 100, 200])
    predicted = Baseline(family, as_equal).fit(answers).predict_proba(["a"], ["b"])
    assert predicted[0, 2] == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("baseline", BASELINES, ids=str)
@pytest.mark.parametrize("outcome", ["left", "equal", "incomparable"])
def test_one_sided_answers_give_finite_predictions(baseline, outcome):
    model = baseline.fit(Comparisons.of_items(["a"], ["b"], [outcome], counts=[20]))
    predicted = model.predict_proba(["a"], ["b"])
    assert predicted.sum() == pytest.approx(1)
    assert predicted[0, 1] > 0
