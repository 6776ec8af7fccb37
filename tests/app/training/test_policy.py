import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from app.training.learner import PolicyLearner, TrainingReward
from app.training.policy import Policy, own_action, save_policies
from modeling.errors import ModelError


class Anything(gymnasium.Env):
    observation_space = spaces.Dict(place=spaces.Box(0, 9, (2,)), room=spaces.Discrete(3))

    def __init__(self, actions):
        self.action_space = actions

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        return self.observation_space.sample(), 0.0, False, False, {}


@pytest.mark.parametrize(
    "actions",
    [spaces.Box(2, 5, (2, 2)), spaces.Discrete(4, start=-1), spaces.MultiDiscrete([2, 3])],
)
def test_a_saved_policy_acts_as_stable_baselines_does_and_can_be_resumed(actions, tmp_path):
    def learner(resumed=None):
        return PolicyLearner(lambda: Anything(actions), "any", (1.0,), 64, 0, resumed)

    (trained := learner()).update(TrainingReward(lambda steps: np.ones((len(steps), 1))))
    save_policies([trained.policy()], file := tmp_path / "policy.npz")
    env, loaded = Anything(actions), Policy.load(file)
    for _ in range(10):
        seen = env.observation_space.sample()
        flat = trained._scaled.normalize_obs(spaces.flatten(env.observation_space, seen))
        theirs = own_action(actions, trained._ppo.predict(flat, deterministic=True)[0])
        assert loaded.actor(env)(seen) == pytest.approx(theirs, abs=1e-5)
    again = learner(loaded).policy()
    assert again.steps == 64
    assert all(np.array_equal(again.arrays[name], loaded.arrays[name]) for name in loaded.arrays)


def test_a_damaged_policy_is_refused(tmp_path):
    save_policies([Policy("any", (1.0,), 0, {"log_std": np.zeros(1)})], tmp_path / "p.npz")
    with pytest.raises(ModelError, match="damaged"):
        Policy.load(tmp_path / "p.npz")
