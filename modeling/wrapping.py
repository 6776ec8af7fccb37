"""What the two reward wrappers share: their `info` keys, and the worth of an early ending."""

from typing import Any, Literal, get_args

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError

Ending = Literal["good", "bad", "neutral"]
_SIGNS = {"good": 1.0, "bad": -1.0, "neutral": 0.0}
_STEPS_WITH_NO_LIMIT = 1000


class EarlyEnding:
    """The pay for ending an episode before its time limit.

    A good ending is paid, for each step that is left, twice the most that a step can be worth. A
    bad one is charged as much. So no way of spending those steps beats a good ending, or is worse
    than a bad one, whatever the level of the rewards.
    """

    def __init__(self, env: gymnasium.Env, ending: Ending | None) -> None:
        if ending is not None and ending not in get_args(Ending):
            raise ModelError(f'ending must be "good", "bad" or "neutral", not {ending!r}.')
        self._ending = ending
        self._limit = env.spec and env.spec.max_episode_steps

    def worth(self, steps_taken: int, largest_step: ArrayLike, unknown_because: str) -> np.ndarray:
        if self._ending is None:
            raise ModelError(
                f"The episode ended at step {steps_taken}, and {unknown_because}, so an agent "
                'might learn to fail at once, or to stall. Pass ending="good" if episodes end in '
                'success, or ending="bad" if in failure. ending="neutral" adds nothing.'
            )
        left = max(self._limit - steps_taken, 0) if self._limit else _STEPS_WITH_NO_LIMIT
        return 2 * _SIGNS[self._ending] * left * np.asarray(largest_step)


def with_feedback(
    info: dict[str, Any], own_reward: object, feedback: tuple = (), missed: bool = False
) -> dict[str, Any]:
    """A step's `info` with the keys that both reward wrappers add."""
    rewards = dict.fromkeys(("true_reward", "original_reward"), own_reward)
    return {**info, **rewards, "feedback": feedback, "missed": missed}
