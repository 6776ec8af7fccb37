import numpy as np
import pytest
from scipy import stats

from modeling.errors import ModelError
from modeling.statistics.differences import find_effects
from modeling.statistics.power import PowerCurve, pilot_spreads
from modeling.statistics.simulation import Layout, RatingCrowd, Spreads


def test_with_one_answer_each_and_many_clips_power_is_that_of_a_t_test():
    crowd = RatingCrowd(
        Spreads(people=0.6, liking=0, clips=0, conditions=0, viewings=0, answers=0.8), 0.5
    )
    curve = PowerCurve(crowd, Layout(1000, 1, one_agent_each=True))
    # Cohen's tables: d = 0.5 takes 64 people a group.
    assert curve.people_needed() == pytest.approx(128, rel=0.15)


def test_with_few_clips_power_stops_at_that_of_a_t_test_on_the_clips():
    curve = PowerCurve(RatingCrowd(Spreads(clips=0.3, conditions=0), 0.5), Layout(4, 8))
    limit = stats.nct.sf(stats.t.isf(0.025, 6), 6, 0.5 / (0.3 * np.sqrt(2 / 4)))
    assert curve.at(5000) == pytest.approx(limit, abs=0.02)
    assert curve.people_needed() is None


def test_five_point_answers_have_the_planted_difference_and_spreads():
    planted = Spreads(people=0.45, liking=0.3, clips=0.2, conditions=0, viewings=0.3, answers=0.5)
    layout = Layout(60, 8, answers_per_clip=3)
    sample = RatingCrowd(planted, 0.6, mean=0.7).study(layout, 800, np.random.default_rng(0))
    assert set(sample.values) == {-2, -1, 0, 1, 2}
    effects = find_effects(sample)
    assert effects.differences[0].estimate.value == pytest.approx(0.6, abs=0.1)
    found = pilot_spreads(sample, effects.model, Spreads(0, 0, 0, 0, 0, 0))
    assert vars(found) == pytest.approx(vars(planted), abs=0.04)


def test_a_difference_that_five_points_cannot_hold_is_refused():
    with pytest.raises(ModelError, match="cannot differ by 5 points"):
        RatingCrowd(Spreads(), 5).study(Layout(4, 8), 10, np.random.default_rng(0))
