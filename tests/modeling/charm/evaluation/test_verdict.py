from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut as EachInTurn
from sklearn.model_selection import cross_val_predict

from modeling.charm.evaluation.verdict import Conclusion, judge, judge_questionnaire
from modeling.charm.oracle.traits import LeaveOneOut
from tests.inputs.planted_ratings import planted


def test_where_traits_matter_the_questionnaire_is_said_to_help():
    verdict = judge_questionnaire(planted(60, 30, traits=0.7))
    assert (verdict.answer, verdict.habit) == (Conclusion.HELPS, "leniency")
    assert "helps on new people" in str(verdict) and "smallest effect" in str(verdict)


def test_where_they_do_not_a_large_study_says_so_and_a_small_one_cannot_tell():
    large, small = (judge_questionnaire(planted(people, 20)) for people in (500, 25))
    assert (large.answer, small.answer) == (Conclusion.NO_USEFUL_EFFECT, Conclusion.TOO_SMALL)
    assert large.detectable <= 0.07 and small.detectable >= 0.4


def test_false_alarms_are_as_rare_as_the_level_and_the_detectable_effect_is_detected():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(40, 6))
    design -= design.mean(axis=0)
    empty = [judge(design, rng.normal(size=(40, 3)), rng) for _ in range(40)]
    assert sum(verdict.answer is Conclusion.HELPS for verdict in empty) <= 5
    share, found = np.median([verdict.detectable for verdict in empty]), 0
    for _ in range(30):
        signal, habits = design @ rng.normal(size=6), rng.normal(size=(40, 3))
        habits[:, 0] = share**0.5 * signal / signal.std() + (1 - share) ** 0.5 * habits[:, 0]
        found += judge(design, habits, rng).answer is Conclusion.HELPS
    assert found >= 20


def test_too_little_to_test_is_said_plainly():
    ratings = planted(20)
    assert "takes 8 people" in str(judge_questionnaire(planted(3)))
    assert judge_questionnaire(replace(ratings, questions=())).answer is Conclusion.NO_QUESTIONNAIRE
    assert judge_questionnaire(replace(ratings, answers=ratings.answers * 0 + 3)).p_value is None


def test_the_shortcut_for_leaving_one_out_agrees_with_refitting():
    rng = np.random.default_rng(0)
    design, target = rng.normal(size=(15, 20)), rng.normal(size=15)
    design -= design.mean(axis=0)
    refitted = cross_val_predict(Ridge(0.3 * 20), design, target, cv=EachInTurn())
    assert LeaveOneOut(design).errors(target[:, None])[0, :, 0] == pytest.approx(target - refitted)


def test_a_study_never_rules_out_what_it_could_not_have_detected():
    rng = np.random.default_rng(0)
    design, habits = (
        part - part.mean(axis=0) for part in np.split(rng.normal(size=(30, 9)), [6], axis=1)
    )
    unlucky = habits - design @ np.linalg.lstsq(design, habits)[0]
    verdict = judge(design, unlucky, rng)
    assert verdict.p_value > 0.99 and verdict.answer is Conclusion.TOO_SMALL
