from dataclasses import replace

import numpy as np
import pytest

from modeling.errors import ModelError
from modeling.mobt import Model
from modeling.reward import Reward
from modeling.saved import SavedModel


@pytest.fixture
def two(answers):
    return answers.of_people(np.isin(np.arange(20), [0, 5]))


def test_a_saved_reward_predicts_the_same_and_holds_nobody(reward, two, tmp_path):
    reward.save(tmp_path / "reward.npz")
    again = Model.load(tmp_path / "reward.npz")
    assert isinstance(again, Reward) and again.people is None
    assert again.log_loss(two.comparisons) == reward.log_loss(two.comparisons)
    assert (again.personal_probabilities(two) == reward.personal_probabilities(two)).all()
    arrays = SavedModel.read(tmp_path / "reward.npz").arrays
    assert not [name for name, values in arrays.items() if 20 in values.shape]


@pytest.mark.parametrize("name", ["crowd.draws", "crowd.covariance", "crowd.per_unit"])
def test_a_damaged_population_is_refused(reward, name):
    saved = reward.as_saved()
    with pytest.raises(ModelError, match="damaged"):
        Reward.from_saved(
            replace(saved, arrays={**saved.arrays, name: saved.arrays[name][..., 1:]})
        )


@pytest.mark.parametrize("row", [0, 7, 10, 33])
def test_a_personal_prediction_ignores_its_own_answer_later_ones_and_other_peoples(
    reward, two, row
):
    before = reward.personal_probabilities(two)
    outcomes = two.comparisons.outcomes.copy()
    outcomes[row:] = (outcomes[row:] + 1) % 4
    after = reward.personal_probabilities(
        replace(two, comparisons=replace(two.comparisons, outcomes=outcomes))
    )
    assert after[: row + 1] == pytest.approx(before[: row + 1], abs=1e-6)
    assert after[row + 1 : 40] != pytest.approx(before[row + 1 : 40], abs=1e-3)


def test_ratings_count_only_once_they_have_been_given(reward, two):
    later = replace(two, times=np.arange(-80, 0))
    unrated = reward.personal_probabilities(replace(two, ratings=None))
    assert reward.personal_probabilities(later) == pytest.approx(unrated, abs=1e-4)
    first = two.of_people(np.arange(20) == 0).comparisons
    assert first.log_loss(reward.personal_probabilities(two)[:40]) < first.log_loss(unrated[:40])


def test_a_reward_from_features_says_that_it_needs_them(reward):
    assert reward.of_steps(features=np.eye(3)) == pytest.approx(reward.weights.T)
    with pytest.raises(ModelError, match="give `features=`"):
        reward.of_steps(observations=np.zeros((2, 3)))
