"""Expected values are from R 4.2: lmerTest 3.1.3 and emmeans 1.8.4, or else from scipy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from modeling.statistics import reml
from modeling.statistics.differences import find_effects, holm
from modeling.statistics.preferences import find_preferences
from modeling.statistics.sample import Factor, FactorKind, Sample
from modeling.statistics.simulation import Layout, RatingCrowd, Spreads
from modeling.statistics.terms import Obstacle
from tests.inputs.shared_clips import shared_clips


def sample_of(rows):
    return Sample(
        rows["value"].to_numpy(dtype=float),
        pd.factorize(rows["participant"])[0],
        {"clip": pd.factorize(rows["clip"])[0]} if "clip" in rows else {},
        [Factor.of(kind, rows[kind.value]) for kind in FactorKind if kind.value in rows],
    )


def obstacles(rows):
    return {untested.obstacle for untested in find_effects(sample_of(rows)).untested}


@pytest.mark.parametrize("most_dense_cells", [reml._MOST_DENSE_CELLS, 50])
def test_a_study_whose_people_share_clips_agrees_with_lmertest(most_dense_cells, monkeypatch):
    monkeypatch.setattr(reml, "_MOST_DENSE_CELLS", most_dense_cells)
    monkeypatch.setattr(reml, "_DENSE_CELLS_A_VALUE", 0)
    effects = find_effects(sample_of(shared_clips()))
    expected = {
        ("a", "b"): (0.7525, 0.344, 6.71, 0.1997),
        ("a", "c"): (0.4567, 0.344, 6.68, 0.4548),
        ("b", "c"): (-0.2958, 0.344, 6.71, 0.4548),
        ("alone", "steered"): (0.0249, 0.175, 30.97, 0.8875),
        ("lift", "pour"): (0.0634, 0.288, 7.38, 0.8316),
    }
    for found in effects.differences:
        estimate = found.estimate
        assert (estimate.value, estimate.error, estimate.df, found.p_adjusted) == pytest.approx(
            expected.pop((found.a, found.b)), rel=2e-3, abs=1e-4
        )
    assert not expected
    mean = effects.means["agent"]["a"]
    assert (mean.value, mean.error, mean.df) == pytest.approx((0.4943, 0.25537, 8.143), rel=1e-3)
    tests = [(i.test.f, i.test.df, i.test.p) for i in effects.interactions]
    assert tests[0] == pytest.approx((2.39688, 36.166, 0.105314), rel=2e-3)
    assert tests[1] == pytest.approx((0.03802, 6.0077, 0.962924), rel=2e-3)


@given(st.integers(0, 1000), st.integers(6, 30))
def test_one_answer_about_each_of_two_agents_gives_the_paired_t_test(seed, people):
    rng = np.random.default_rng(seed)
    a, b = 5 * np.arange(people) + rng.standard_normal((2, people))
    rows = {"participant": [*range(people)] * 2, "agent": np.repeat(["a", "b"], people)}
    [found] = find_effects(sample_of(pd.DataFrame({**rows, "value": [*a, *b]}))).differences
    expected = stats.ttest_rel(a, b)
    assert found.estimate.p == pytest.approx(expected.pvalue, rel=5e-3)
    assert found.estimate.low == pytest.approx(expected.confidence_interval().low, abs=1e-3)
    assert found.of_these_clips


def test_condensing_a_large_crowd_changes_no_figure(monkeypatch):
    layout = Layout(4, 8, tasks=2, conditions=2)
    sample = RatingCrowd(Spreads(), 0.5).study(layout, 400, np.random.default_rng(0))
    found = []
    for most_dense_cells in (10**9, 50):
        monkeypatch.setattr(reml, "_MOST_DENSE_CELLS", most_dense_cells)
        found.append(list(vars(find_effects(sample).differences[0].estimate).values()))
    assert found[1] == pytest.approx(found[0], rel=1e-3)


def test_one_answer_each_gives_students_t_test_and_cohens_d():
    rows = pd.DataFrame({"value": [1, 2, 3, 3, 4, 5], "condition": [*"xxxyyy"]})
    [found] = find_effects(sample_of(rows.assign(participant=range(6)))).differences
    assert found.estimate.p == pytest.approx(stats.ttest_ind([1, 2, 3], [3, 4, 5]).pvalue)
    assert found.size == pytest.approx(-2)


def test_repeating_every_answer_or_shuffling_them_changes_no_test():
    rows = shared_clips()
    doubled = pd.concat([rows, rows]).sample(frac=1, random_state=0)
    once, twice = (find_effects(sample_of(r)).differences[0].estimate for r in (rows, doubled))
    assert twice.p == pytest.approx(once.p, rel=1e-3)


def test_a_covariate_that_explains_people_narrows_the_interval_between_conditions():
    sample = sample_of(shared_clips())
    leniency = np.random.default_rng(0).normal(0, 3, 36)[sample.people]
    noisy = replace(sample, values=sample.values + leniency)
    without, with_it = (
        find_effects(replace(noisy, covariate=covariate)).differences[3].estimate.error
        for covariate in (None, leniency)
    )
    assert with_it < 0.25 < 0.6 < without


def test_each_degenerate_design_names_its_obstacle():
    rows = shared_clips()
    assert obstacles(rows[rows["participant"] == "p1"]) == {Obstacle.ONE_PERSON}
    assert obstacles(rows.assign(value=2)) == {Obstacle.NO_VARIANCE}
    assert obstacles(rows.assign(value=rows["agent"].eq("a"))) == {Obstacle.NO_VARIANCE}
    assert obstacles(rows.query("not (agent == 'a' and task == 'lift')")) == {Obstacle.EMPTY_CELL}
    assert Obstacle.CONFOUNDED in obstacles(rows.assign(task=rows["agent"]))
    assert Obstacle.ONE_PERSON in obstacles(
        rows.query("condition == 'alone' or participant == 'p1'")
    )


def test_holms_correction_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_lead_is_the_share_of_wins_less_the_share_of_losses():
    answers = np.array([1, 1, 1, 0, -1, 1, 0, 1.0])
    [lead] = find_preferences({("a", "b"): Sample(answers, np.arange(8))}).leads
    assert lead.estimate.value == pytest.approx(5 / 8 - 1 / 8)
    assert lead.estimate.p == pytest.approx(stats.ttest_1samp(answers, 0).pvalue)
