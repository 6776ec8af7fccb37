import numpy as np
import pytest
from scipy.special import expit

from modeling.errors import ModelError
from modeling.reward import Answers, Reward, fit_reward
from modeling.reward.steps import StepBasis


def taught(true_reward, rng, lengths=(10, 11), units=1.0):
    def segment():
        steps = rng.integers(*lengths)
        seen = rng.normal(size=4) + 0.5 * rng.normal(size=(steps, 4))
        return seen, rng.normal(size=1) + rng.normal(size=(steps, 1))

    sides = [[segment() for _ in range(150)] for _ in range(2)]
    returns = np.array([[true_reward(*steps).sum() for steps in side] for side in sides])
    won = rng.random(150) < expit(3 * (returns[0] - returns[1]) / returns.std())
    sides = [[(seen * units, acted) for seen, acted in side] for side in sides]
    return fit_reward(Answers.of_steps(*sides, np.where(won, "left", "right")))


@pytest.mark.parametrize(
    "true_reward",
    [
        lambda o, a: -(o[:, 0] ** 2) - 0.5 * np.abs(a[:, 0]),
        lambda o, a: -np.linalg.norm(o[:, :2] - o[:, 2:], axis=1),
        lambda o, a: o[:, 1] * a[:, 0],
    ],
    ids=["costs", "distance", "product"],
)
def test_a_reward_is_learned_from_raw_steps_in_any_units(true_reward, rng, tmp_path):
    taught(true_reward, rng, units=1e3).save(tmp_path / "reward.npz")
    observations, actions = rng.normal(size=(300, 4)), rng.normal(size=(300, 1))
    found = Reward.load(tmp_path / "reward.npz").of_steps(1e3 * observations, actions)
    assert np.corrcoef(found[:, 0], true_reward(observations, actions))[0, 1] > 0.9


def test_segments_of_unequal_length_show_whether_lasting_pays(rng):
    observations, actions = rng.normal(size=(300, 4)), rng.normal(size=(300, 1))
    for level in -2, 2:
        reward = taught(lambda o, a, level=level: level + o[:, 0], rng, lengths=(3, 20))
        found = reward.of_steps(observations, actions)
        assert found.mean() / found.std() == pytest.approx(level, rel=0.4)


def test_the_simulators_verdict_is_no_input_and_whole_numbers_are_categories(rng):
    seen = {"angle": rng.normal(size=9), "sparse_reward": rng.normal(size=9)}
    assert StepBasis.of([(seen, np.arange(9) % 2)]).input_names == ["action=0", "action=1", "angle"]


def test_steps_of_the_wrong_shape_are_refused_with_the_right_one(rng):
    basis = StepBasis.of([(rng.normal(size=(9, 3)), rng.normal(size=(9, 1)))])
    with pytest.raises(ModelError, match="3 numbers a step in 'observation', but was given 2"):
        basis.values(np.zeros((1, 2)), np.zeros((1, 1)))
    with pytest.raises(ModelError, match="observation has 2, action has 1"):
        basis.values(np.zeros((2, 3)), np.zeros((1, 1)))
    with pytest.raises(ModelError, match="limit is 250"):
        StepBasis.of([(np.zeros((2, 32, 32, 3)), None)])
