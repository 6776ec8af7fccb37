"""Expected values are from R's psych 2.2.9, or counted by hand."""

import numpy as np
import pandas as pd
import pytest

from modeling.statistics.reliability import choice_agreement, rater_agreement, reliability
from tests.inputs.shared_clips import shared_clips

SCORES = np.array(
    [
        [1, 2, 3, 4, 5, 3, 2, 4],
        [2, 2, 4, 5, 4, np.nan, 1, 3],
        [1, 3, 3, 4, 5, 2, 2, 5],
        [5, 4, 3, 1, 2, 3, np.nan, 2],
    ]
).T


def test_alpha_and_its_interval_agree_with_psych_despite_a_missing_answer():
    found = reliability(SCORES[:, :3], 8)
    assert (found.alpha, found.low, found.high) == pytest.approx((0.913511, 0.707674, 0.981182))
    assert found.item_rest == pytest.approx((0.942008, 0.743155, 0.806829), abs=1e-6)


def test_only_the_item_that_runs_against_the_others_looks_reversed():
    assert reliability(SCORES, 8).looks_reversed == (False, False, False, True)


def test_a_scale_that_never_varies_has_no_reliability():
    assert reliability(np.full((8, 3), 4.0), 8) is None


def test_agreement_between_raters_is_psychs_icc():
    means = shared_clips().groupby(["participant", "clip"], as_index=False)["value"].mean()
    people, clips = (pd.factorize(means[name])[0] for name in ("participant", "clip"))
    found = rater_agreement(means["value"].to_numpy(), people, clips)
    assert found.single == pytest.approx(0.292363, abs=1e-4)


def test_nobody_counts_as_agreeing_with_themselves():
    answers, people, pairs = np.array([[0, 0, 0, 1], [0, 0, 1, 2], [0, 0, 0, 0]])
    assert choice_agreement(answers, people, pairs).observed == pytest.approx(2 / 5)
