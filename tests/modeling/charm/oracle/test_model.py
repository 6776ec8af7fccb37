import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from modeling.charm import Feedback, Oracle, Window
from modeling.charm.evaluation.realism import pattern, rerun
from modeling.charm.fitting import finish
from modeling.charm.oracle.training import train_oracle
from modeling.errors import ModelError
from modeling.saved import SavedModel
from tests.inputs.planted_ratings import filmed, planted, with_values


def mean_rating(participant, reward, windows=60):
    values = [participant.rate(Window(np.full(30, reward))).value for _ in range(windows)]
    return np.mean([value for value in values if value is not None])


@pytest.mark.parametrize("task", ["b", "never seen"])
def test_a_participant_window_by_window_agrees_with_the_whole_table(oracle, task):
    ratings, windows = filmed(planted(1, 420, seed=5, tasks=(task,)), objects={"b": 3})
    participant, found = oracle.participant(ratings.answers.iloc[0].to_dict()), []
    for prompt, window, starts in zip(
        ratings.prompts.itertuples(), windows, ratings.starts_rollout, strict=True
    ):
        if starts:
            participant.watch(prompt.task, prompt.clip)
        given = (None, None) if prompt.missed else (int(prompt.value), prompt.delay_s)
        found.append(participant.observe(window, Feedback(*given)))
    np.testing.assert_allclose(found, oracle.predict(ratings).iloc[:, :5], atol=1e-4)


def test_an_answer_moves_only_that_persons_later_predictions(oracle, film):
    ratings = film[0]
    row = np.flatnonzero(ratings.rated & (ratings.person == 3))[10]
    values = ratings.prompts["value"].copy()
    values[row] = -2 if values[row] > 0 else 2
    moved = (oracle.predict(ratings) != oracle.predict(with_values(ratings, values))).any(axis=1)
    assert np.flatnonzero(moved)[0] == row + 1
    assert set(ratings.person[moved]) == {3}


def test_a_saved_oracle_predicts_the_same_and_loads_without_torch(oracle, film, tmp_path):
    oracle.save(path := tmp_path / "oracle.npz")
    pd.testing.assert_frame_equal(Oracle.load(path).predict(film[0]), oracle.predict(film[0]))
    script = (
        "import sys, modeling.charm as c; c.Oracle.load(sys.argv[1]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "False\n"
    assert "p3" not in str(SavedModel.read(path).details)


def test_an_oracle_that_ignores_earlier_answers_predicts_the_same_whatever_they_were(film):
    ratings = film[0]
    oracle = finish(train_oracle(ratings, adaptive=False))
    opposite = with_values(ratings, -ratings.prompts["value"])
    pd.testing.assert_frame_equal(oracle.predict(ratings), oracle.predict(opposite))


@pytest.mark.parametrize(
    "array", ["network/first", "network/effects", "general", "traits/mixing", "task/0"]
)
def test_an_oracle_whose_parts_do_not_fit_is_refused(oracle, tmp_path, array):
    oracle.save(path := tmp_path / "oracle.npz")
    saved = SavedModel.read(path)
    replace(saved, arrays={**saved.arrays, array: saved.arrays[array][:, 1:]}).write(path)
    with pytest.raises(ModelError, match="damaged"):
        Oracle.load(path)


def test_a_given_participant_has_the_habits_of_their_answers(oracle):
    def first_impressions(answers):
        return np.mean([mean_rating(oracle.participant(answers, seed), 0, 4) for seed in range(40)])

    lenient, harsh = {"Q1": 5, "Q2": 5, "Q3": 1}, {"Q1": 1, "Q2": 1, "Q3": 5}
    assert first_impressions(lenient) > first_impressions(harsh) + 0.5
    with pytest.raises(ModelError, match="no item 'Q99'"):
        oracle.participant({"Q99": 1})


def test_drawn_participants_differ_and_a_seed_repeats_one(oracle):
    first, again, other = (oracle.participant(seed=seed) for seed in (1, 1, 2))
    assert first.answers == again.answers != other.answers
    assert set(first.answers.values()) <= {1, 2, 3, 4, 5}
    assert mean_rating(first, 0) == mean_rating(again, 0)


def test_a_reworded_item_is_not_read_as_the_old_one(oracle, film):
    ratings = film[0]
    reworded = replace(
        ratings, questions=tuple(replace(q, text="Other") for q in ratings.questions)
    )
    unasked = replace(ratings, questions=())
    pd.testing.assert_frame_equal(oracle.predict(reworded), oracle.predict(unasked))
    assert not oracle.predict(ratings).equals(oracle.predict(unasked))


def test_typical_rewards_set_what_is_good_on_a_new_task(oracle):
    oracle, means = oracle.with_task("mine", [100, 200]), []
    for reward in (105, 195):
        participant = oracle.participant({}, seed=0)
        participant.watch("mine")
        means.append(mean_rating(participant, reward))
    assert means[0] < -0.5 and means[1] > 1


def test_left_to_itself_it_answers_as_the_planted_people_do():
    ratings = planted(150, 16)
    oracle = finish(train_oracle(ratings))
    people = pattern(ratings.prompts)
    ours = pattern(rerun(oracle, ratings, np.random.default_rng(0), repeats=2))
    assert ours.shares == pytest.approx(people.shares, abs=0.06)
    assert ours.missed == pytest.approx(0.05, abs=0.015)
    assert ours.mean_run == pytest.approx(people.mean_run, rel=0.1)
    assert ours.delays_s == pytest.approx(people.delays_s, rel=0.15)
    assert ours.spread_of_people == pytest.approx(people.spread_of_people, rel=0.25)


def test_an_oracle_from_bare_ratings_saves_and_samples(tmp_path):
    ratings = planted(3, 8, rewarded=False)
    bare = replace(ratings, prompts=ratings.prompts.assign(delay_s=np.nan), questions=())
    finish(train_oracle(bare)).save(path := tmp_path / "oracle.npz")
    oracle = Oracle.load(path)
    assert oracle.participant(seed=0).rate(Window()).delay_s == 0
    assert oracle.predict(bare)["typical_delay_s"].isna().all()


def test_an_oracle_of_the_first_design_still_predicts_what_it_did_when_saved():
    oracle = Oracle.load(Path(__file__).parents[3] / "formats" / "charm_1.npz")
    predicted = oracle.predict(filmed(planted(1, 10, seed=3, clips=4))[0]).iloc[-1].tolist()
    when_saved = [0.0171, 0.0924, 0.1516, 0.3464, 0.3925, 0.025, 0.3444]
    assert predicted == pytest.approx(when_saved, abs=2e-4)
