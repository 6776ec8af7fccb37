"""A reward learned from demonstrations: the log density of a state and action among theirs.

This is density-based reward modelling, CHARM's task statistic, with Student-t kernels:

    r(x) = log mean_i (1 + |x − x_i|² / (ν h²))^(−(ν + d) / 2) / d

on standardised x of size d. The bandwidth h and the tail weight ν maximise the likelihood of each
demonstration under the others. A large ν gives the usual Gaussian kernel. The constant of the
density is left out, so a reward is at most 0, and falls as the robot strays from what was shown.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, logsumexp

from modeling.errors import ModelError

STATE_KEYS = ("object", "robot0_eef_pos", "robot0_eef_quat", "robot0_gripper_qpos")
MAX_KERNELS = 4096
_HELD_OUT_STEPS = 1000
_NEIGHBOURS = 32
_BLOCK = 128
# Without a floor, the nudge of a resting object would be scaled up until it outweighed the motion of
# the arm. At a centimetre, the nearest state best predicts a held-out demonstration's action.
_SMALLEST_SCALE = 1e-2


def state_actions(observations: Mapping[str, np.ndarray], actions: np.ndarray) -> np.ndarray:
    """(steps, size): robomimic's low-dimensional state beside the action."""
    return np.column_stack([*(observations[key] for key in STATE_KEYS), actions])


@dataclass(frozen=True)
class DensityReward:
    """`kernels` is (kernels, size), standardised; `sources` names each one's demonstration."""

    centre: np.ndarray
    scale: np.ndarray
    kernels: np.ndarray
    sources: np.ndarray
    bandwidth: float
    tail: float

    @classmethod
    def fit(cls, demonstrations: Sequence[np.ndarray]) -> "DensityReward":
        """Fit to two or more demonstrations, each (steps, size)."""
        if sum(len(steps) > 0 for steps in demonstrations) < 2:
            raise ModelError("A density reward needs at least two demonstrations.")
        size = demonstrations[0].shape[-1]
        steps = np.concatenate([_checked(steps, size) for steps in demonstrations])
        sources = np.repeat(np.arange(len(demonstrations)), [len(d) for d in demonstrations])
        centre, scale = steps.mean(axis=0), np.maximum(steps.std(axis=0), _SMALLEST_SCALE)
        kept = _evenly(len(steps), MAX_KERNELS)
        kernels = ((steps[kept] - centre) / scale).astype(np.float32)
        return cls(centre, scale, kernels, sources[kept], *_choose_kernel(kernels, sources[kept]))

    def score(self, steps: np.ndarray, without: int | None = None) -> np.ndarray:
        """The reward of each of (steps, size), leaving out the demonstration numbered `without`."""
        size = len(self.centre)
        points = ((_checked(steps, size) - self.centre) / self.scale).astype(np.float32)
        kernels = self.kernels[self.sources != without]
        width, power = self.tail * self.bandwidth**2, (self.tail + size) / 2
        rewards = np.empty(len(points))
        for start in range(0, len(points), _BLOCK):
            spread = _squared_distances(points[start : start + _BLOCK], kernels)
            spread += width
            nearest = spread.min(axis=1, keepdims=True)
            # Far kernels add nothing, and clipping them avoids slow subnormal arithmetic.
            spread /= nearest
            np.log(spread, out=spread)
            spread *= -power
            np.exp(spread.clip(-60, None, out=spread), out=spread)
            peak = -power * np.log(nearest[:, 0] / width)
            rewards[start : start + _BLOCK] = peak + np.log(spread.mean(axis=1))
        return rewards / size


def score_against_successes(
    rollouts: Sequence[np.ndarray], succeeded: Sequence[bool]
) -> list[np.ndarray]:
    """Each rollout's rewards, where the successful ones stand in for demonstrations."""
    numbers = {int(index): n for n, index in enumerate(np.flatnonzero(succeeded))}
    reward = DensityReward.fit([rollouts[index] for index in numbers])
    return [reward.score(steps, numbers.get(index)) for index, steps in enumerate(rollouts)]


def _checked(steps: np.ndarray, size: int) -> np.ndarray:
    if steps.ndim != 2 or steps.shape[1] != size:
        raise ModelError(f"The density reward takes {size} numbers a step, not {steps.shape[1:]}.")
    if not np.isfinite(steps).all():
        raise ModelError("A state or an action is not a finite number.")
    return steps


def _evenly(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _squared_distances(points: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    distances = (-2 * points) @ kernels.T
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    distances += np.einsum("ij,ij->i", kernels, kernels)
    return distances.clip(0, None, out=distances)


def _choose_kernel(kernels: np.ndarray, sources: np.ndarray) -> tuple[float, float]:
    """The bandwidth and tail weight under which held-out demonstrations are likeliest."""
    held_out, size = _evenly(len(kernels), _HELD_OUT_STEPS), kernels.shape[1]
    distances = _squared_distances(kernels[held_out], kernels)
    distances[sources[held_out, None] == sources] = np.inf
    distances = np.sort(distances, axis=1)[:, :_NEIGHBOURS].astype(float)

    def loss(logs: np.ndarray) -> float:
        bandwidth, tail = np.exp(logs)
        width, power = tail * bandwidth**2, (tail + size) / 2
        constant = gammaln(power) - gammaln(tail / 2) - size / 2 * np.log(np.pi * width)
        return -constant - logsumexp(-power * np.log1p(distances / width), axis=1).mean()

    bounds = np.log([(1e-2, 1e1), (1, 1e3)])
    bandwidth, tail = np.exp(minimize(loss, np.log([0.3, 5]), bounds=bounds).x)
    return float(bandwidth), float(tail)
