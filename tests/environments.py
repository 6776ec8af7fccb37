"""Small Gymnasium environments whose best behaviour is plain."""

import gymnasium
import numpy as np


class Walk(gymnasium.Env):
    """Action 1 is a stride, and earns 1. The episode ends at the goal."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012
    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, strides=10, render_mode=None):
        self.strides, self.render_mode = strides, render_mode

    @classmethod
    def make(cls, limit=100, **options):
        spec = gymnasium.envs.registration.EnvSpec("Walk-v0", cls, max_episode_steps=limit)
        return gymnasium.make(spec, disable_env_checker=True, **options)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.taken = 0
        return np.zeros(1, "f"), {}

    def step(self, action):
        self.taken += int(action)
        place = np.array([self.taken / self.strides], "f")
        return place, self.reward(action), self.taken == self.strides, False, {}

    def reward(self, action):
        return float(action)

    def render(self):
        frame = np.zeros((32, 64, 3), np.uint8)
        frame[:, : 64 * self.taken // self.strides] = 255
        return frame


def episode_return(env, act):
    """`act` gives the action at each step, from 0."""
    env.reset()
    total, step, is_over = 0, 0, False
    while not is_over:
        _, reward, terminated, truncated, _ = env.step(act(step))
        total, step, is_over = total + reward, step + 1, terminated or truncated
    return total
