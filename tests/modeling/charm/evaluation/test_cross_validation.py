import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import boxcox_normmax

from modeling.charm.evaluation.cross_validation import ModelName, cross_validate
from modeling.charm.evaluation.parallel_folds import cross_validations, starting_workers
from modeling.charm.evaluation.scores import Predictions, score
from modeling.charm.evaluation.splits import Split, make_folds, task_folds
from modeling.charm.fitting import finish
from modeling.charm.ratings import VALUES
from modeling.charm.scaling import DelayScale
from tests.inputs.planted_ratings import filmed, planted, with_values


def predictions(ratings, model, split, count=3, **options):
    return finish(cross_validate(ratings, model, make_folds(ratings, split, 0, count), **options))


def scores(ratings, model, split, **options):
    return score(ratings, predictions(ratings, model, split, **options))


@pytest.mark.parametrize("split", [Split.ROWS, Split.PARTICIPANTS])
@pytest.mark.parametrize("model", ModelName)
def test_on_ratings_redrawn_at_random_no_model_beats_the_commonest_answer(model, split):
    ratings, shares = planted(30, 30, clips=10), np.array([0.1, 0.1, 0.15, 0.25, 0.4])
    drawn = np.random.default_rng(1).choice(VALUES, len(ratings), p=shares)
    ratings = with_values(ratings, np.where(ratings.rated, drawn, np.nan))
    found, given = scores(ratings, model, split), np.bincount(ratings.classes[ratings.rated])
    given = given / given.sum()
    assert found.accuracy.value < given.max() + 0.01
    assert found.log_loss is None or found.log_loss.value > -given @ np.log(given) - 0.005


@pytest.mark.parametrize("split", [Split.ROWS, Split.PARTICIPANTS, Split.UNSEEN])
@pytest.mark.parametrize("model", [ModelName.NEXT_GIVEN_LAST, ModelName.CHARM, ModelName.ADAPTIVE])
def test_changing_a_held_out_answer_changes_no_prediction_for_it_or_before_it(model, split):
    ratings = planted(12, 12, traits=0.9, clips=4)
    [fold, *_] = make_folds(ratings, split, 0, 3)
    tested = np.flatnonzero(fold.test & ratings.rated)
    row, prompts = tested[len(tested) // 2], ratings.prompts.copy()
    prompts.loc[row, ["value", "delay_s"]] = (-2 if prompts["value"][row] > 0 else 2), 4.9
    before, after = (
        finish(cross_validate(version, model, [fold]))
        for version in (ratings, replace(ratings, prompts=prompts))
    )
    untouched = tested[(tested <= row) | (ratings.person[tested] != ratings.person[row])]
    np.testing.assert_array_equal(before.probabilities[untouched], after.probabilities[untouched])
    np.testing.assert_array_equal(before.delays[untouched, 0], after.delays[untouched, 0])


def test_a_meaningless_questionnaire_seems_to_help_on_known_people_and_not_on_new_ones():
    ratings = planted(24, 60)

    def accuracy(model, split):
        return scores(ratings, model, split).accuracy.value

    unaided = accuracy(ModelName.REWARD_ONLY, Split.ROWS)
    assert accuracy(ModelName.CHARM, Split.ROWS) > unaided + 0.08
    assert accuracy(ModelName.CHARM_SHUFFLED, Split.ROWS) > unaided + 0.08
    assert accuracy(ModelName.CHARM, Split.PARTICIPANTS) < unaided


def test_a_questionnaire_that_matters_helps_the_oracle_before_any_answer():
    ratings = planted(60, 16, traits=0.95)
    unasked = replace(ratings, questions=())
    helped, unaided = (scores(r, ModelName.SCENE, Split.PARTICIPANTS) for r in (ratings, unasked))
    assert helped.log_loss.value < unaided.log_loss.value - 0.08


def test_earlier_answers_help_on_new_people_and_the_probabilities_are_calibrated():
    ratings = planted(60, 40)
    adaptive, scene = (
        scores(ratings, m, Split.PARTICIPANTS) for m in (ModelName.ADAPTIVE, ModelName.SCENE)
    )
    assert adaptive.log_loss.value < scene.log_loss.value - 0.2
    assert adaptive.calibration_error < 0.04
    assert adaptive.delay_r2.value > 0.4  # People's paces are 64% of the planted variance.


def test_shared_videos_with_no_reward_are_learned_and_the_unseen_split_shows_it():
    ratings = planted(60, 20, clips=6, rewarded=False)
    known, new = (
        scores(ratings, ModelName.ADAPTIVE, s) for s in (Split.PARTICIPANTS, Split.UNSEEN)
    )
    assert known.log_loss.value < new.log_loss.value - 0.25


def test_on_a_new_task_with_other_objects_and_units_it_beats_next_given_last():
    ratings, _ = filmed(planted(40, 30, tasks=("a", "b")), objects={"b": 5})
    rewards = ratings.scenes.filter(like="reward").columns
    ratings.scenes.loc[ratings.tasks == "b", rewards] = 50 * ratings.scenes[rewards] - 400
    ours, table = (
        score(ratings, finish(cross_validate(ratings, model, task_folds(ratings)))).log_loss.value
        for model in (ModelName.ADAPTIVE, ModelName.NEXT_GIVEN_LAST)
    )
    assert ours < table - 0.04


def test_the_class_weights_do_not_tilt_the_papers_probabilities():
    ratings = replace(planted(20, 60, rewarded=False), questions=())
    drawn = np.random.default_rng(0).choice([-2, 1, 2], len(ratings), p=[0.1, 0.2, 0.7])
    ratings = with_values(ratings, drawn.astype(float))
    for binary, expected in ((False, [0.1, 0, 0, 0.2, 0.7]), (True, [0.05, 0.05, 0, 0.45, 0.45])):
        found = predictions(ratings, ModelName.REWARD_ONLY, Split.ROWS, binary=binary).probabilities
        assert found.mean(axis=0) == pytest.approx(expected, abs=0.04)


def test_repeat_last_gives_the_persons_previous_answer_across_a_timeout():
    ratings = planted(3, 4)
    ratings = with_values(ratings, [2, -1, np.nan, -1, 0, 0, 0, 0, 0, 1, 1, 0])
    found = predictions(ratings, ModelName.REPEAT_LAST, Split.PARTICIPANTS).probabilities
    assert VALUES[found.argmax(axis=1)][:4].tolist() == [0, 2, -1, -1]


@pytest.mark.parametrize("model", ModelName)
def test_three_people_who_skip_items_and_use_one_button_give_finite_figures(model):
    ratings = planted(3, 8)
    ratings.answers.iloc[0], ratings.answers.iloc[:, 1] = np.nan, np.nan
    ratings = replace(ratings, prompts=ratings.prompts.assign(value=0.0, delay_s=1.0, missed=False))
    found = scores(ratings, model, Split.PARTICIPANTS)
    assert model is ModelName.RANDOM or found.accuracy.value == 1
    assert found.binary_accuracy is None and found.delay_r2 is None


@pytest.mark.parametrize("seed", range(5))
def test_predicting_the_training_mean_explains_no_delay_in_a_small_study(seed):
    ratings = planted(4, 5, seed)
    delays_s = np.random.default_rng(seed).lognormal(1.0, 0.3, len(ratings))
    ratings = replace(ratings, prompts=ratings.prompts.assign(delay_s=delays_s))
    predicted = Predictions.empty(len(ratings))
    predicted.probabilities[:] = 0.2
    for fold in make_folds(ratings, Split.PARTICIPANTS, 0):
        scale = DelayScale.fit(delays_s[fold.train])
        predicted.set_delays(fold.test, np.zeros(fold.test.sum()), scale, ratings)
    assert score(ratings, predicted).delay_r2.value < 0.01


def test_fitting_side_by_side_gives_what_fitting_in_turn_gives():
    ratings = planted(12, 12, traits=0.9, clips=4)
    folds = make_folds(ratings, Split.PARTICIPANTS, 0, 3)
    wanted = [(m, folds) for m in (ModelName.ADAPTIVE, ModelName.CHARM_SHUFFLED, ModelName.SCENE)]
    wanted.insert(1, (ModelName.SCENE, make_folds(ratings, Split.ROWS, 0, 3)))
    for fitting, (model, own) in zip(cross_validations(ratings, wanted, 5), wanted, strict=True):
        together, alone = finish(fitting), finish(cross_validate(ratings, model, own, 5))
        np.testing.assert_allclose(together.probabilities, alone.probabilities, atol=1e-3)
        np.testing.assert_allclose(together.delays, alone.delays, atol=1e-3)


@pytest.mark.parametrize("shape", [0.7, 2, 30])
def test_the_box_cox_power_agrees_with_scipy(shape):
    delays_s = 0.2 + np.random.default_rng(0).gamma(shape, 1 / shape, 500)
    expected = boxcox_normmax(delays_s, method="mle")
    assert DelayScale.fit(delays_s).power == pytest.approx(expected, abs=1e-4)


def test_an_error_while_the_workers_start_is_the_only_complaint_and_a_fit_still_runs(recwarn):
    with pytest.raises(KeyError), starting_workers():
        raise KeyError
    ratings = planted(6, 6)
    wanted = [(ModelName.RANDOM, make_folds(ratings, Split.ROWS, 0, 3))]
    [found] = map(finish, cross_validations(ratings, wanted, 0))
    assert (found.probabilities == 0.2).all() and not recwarn


def test_workers_get_the_ratings_as_they_were_when_the_fit_began(monkeypatch):
    ratings, threads = planted(6, 6), []
    folds = make_folds(ratings, Split.PARTICIPANTS, 0, 3)

    def state(self):
        threads.append(threading.current_thread())
        return self.__dict__

    monkeypatch.setattr(type(ratings), "__getstate__", state, raising=False)
    wanted = [(ModelName.MAJORITY, folds), (ModelName.RANDOM, folds)]
    for fitting in cross_validations(ratings, wanted, 0):
        finish(fitting)
    assert threads == [threading.current_thread()]
