"""A reward learned from demonstrations: the log density of a state and action among theirs.

This is density-based reward modelling, CHARM's task statistic, with Student-t kernels:

    r(x) = log mean_i (1 + |x − x_i|² / (ν h²))^(−(ν + d) / 2) / d − c

on whitened x of size d. The bandwidth h and the tail weight ν maximise the likelihood of each
demonstration under the others; a large ν gives the usual Gaussian kernel. With c, a held-out
demonstration earns 0 on average, on any task, and a robot earns less the further it strays.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import gammaln, logsumexp

from modeling.errors import ModelError
from modeling.threads import one_thread

STATE_KEYS = ("object", "robot0_eef_pos", "robot0_eef_quat", "robot0_gripper_qpos")
MAX_KERNELS = 4096
_HELD_OUT_STEPS = 1000
_NEIGHBOURS = 32
_BLOCK = 128
_NEGLIGIBLE = 12  # Nats below the nearest kernel.
# A centimetre, so that the jitter of a resting object is not scaled up to the motion of the arm.
_SMALLEST_SCALE = 1e-2
# Observations give each pose many times over. Whitening counts it once, and tells held-out
# demonstrations from failures better the smaller this is, until about here.
_SMALLEST_VARIANCE = 1e-3


def state_actions(observations: Mapping[str, np.ndarray], actions: np.ndarray) -> np.ndarray:
    """(steps, size): robomimic's low-dimensional state beside the action."""
    return np.column_stack([*(observations[key] for key in STATE_KEYS), actions])


@dataclass(frozen=True)
class DensityReward:
    """A kernel density of demonstrated states and actions, used as a reward.

    `kernels` is (kernels, size), after `centre` and `whitening`;
    `sources` names each one's demonstration.
    """

    centre: np.ndarray
    whitening: np.ndarray
    kernels: np.ndarray
    sources: np.ndarray
    bandwidth: float
    tail: float
    typical: float = 0.0

    @classmethod
    @one_thread()
    def fit(cls, demonstrations: Sequence[np.ndarray]) -> "DensityReward":
        """Fit to two or more demonstrations, each (steps, size)."""
        if sum(len(steps) > 0 for steps in demonstrations) < 2:
            raise ModelError("A density reward needs at least two demonstrations.")
        size = demonstrations[0].shape[-1]
        steps = np.concatenate([_checked(steps, size) for steps in demonstrations])
        sources = np.repeat(np.arange(len(demonstrations)), [len(d) for d in demonstrations])
        centre, scale = steps.mean(axis=0), np.maximum(steps.std(axis=0), _SMALLEST_SCALE)
        scores = (steps - centre) / scale
        variances, axes = np.linalg.eigh(scores.T @ scores / len(steps))
        whitening = axes / np.sqrt(variances + _SMALLEST_VARIANCE) / scale[:, None]
        kept = _evenly(len(steps), MAX_KERNELS)
        kernels = ((steps[kept] - centre) @ whitening).astype(np.float32)
        reward = cls(
            centre, whitening, kernels, sources[kept], *_choose_kernel(kernels, sources[kept])
        )
        tried = _evenly(len(steps), _HELD_OUT_STEPS)
        held_out = [
            reward.score(steps[tried[sources[tried] == n]], n) for n in np.unique(sources[tried])
        ]
        return replace(reward, typical=float(np.concatenate(held_out).mean()))

    @one_thread()
    def score(self, steps: np.ndarray, without: int | None = None) -> np.ndarray:
        """The reward of each of (steps, size), leaving out the demonstration numbered `without`."""
        size = len(self.centre)
        points = ((_checked(steps, size) - self.centre) @ self.whitening).astype(np.float32)
        kernels = self.kernels[self.sources != without]
        width, power = self.tail * self.bandwidth**2, (self.tail + size) / 2
        left, right = _distance_factors(points, kernels, width)
        rewards = np.empty(len(points))
        for start in range(0, len(points), _BLOCK):
            spread = left[start : start + _BLOCK] @ right
            nearest = np.maximum(spread.min(axis=1, keepdims=True), width)
            # Only the few kernels nearly as close as the nearest add anything to the sum.
            near = np.flatnonzero(spread < nearest * np.exp(_NEGLIGIBLE / power).item())
            row = near // len(kernels)
            ratios = np.maximum(spread.ravel()[near] / nearest[row, 0], 1)
            total = np.bincount(row, np.exp(-power * np.log(ratios))) / len(kernels)
            rewards[start : start + _BLOCK] = np.log(total) - power * np.log(nearest[:, 0] / width)
        return rewards / size - self.typical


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


def _distance_factors(
    points: np.ndarray, kernels: np.ndarray, plus: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is each point's squared distance to each kernel, `plus` this."""
    left = np.column_stack([points, np.vecdot(points, points) + plus, np.ones(len(points), "f")])
    right = np.vstack([-2 * kernels.T, np.ones(len(kernels), "f"), np.vecdot(kernels, kernels)])
    return left, np.ascontiguousarray(right)


def _choose_kernel(kernels: np.ndarray, sources: np.ndarray) -> tuple[float, float]:
    """The bandwidth and tail weight under which held-out demonstrations are likeliest."""
    held_out, size = _evenly(len(kernels), _HELD_OUT_STEPS), kernels.shape[1]
    distances = np.matmul(*_distance_factors(kernels[held_out], kernels)).clip(0)
    distances[sources[held_out, None] == sources] = np.inf
    distances = np.sort(distances, axis=1)[:, :_NEIGHBOURS].astype(float)

    def loss(logs: np.ndarray) -> float:
        bandwidth, tail = np.exp(logs)
        width, power = tail * bandwidth**2, (tail + size) / 2
        constant = gammaln(power) - gammaln(tail / 2) - size / 2 * np.log(np.pi * width)
        return -constant - logsumexp(-power * np.log1p(distances / width), axis=1).mean()

    bounds = Bounds(np.log([1e-2, 1]), np.log([1e1, 1e3]))
    bandwidth, tail = np.exp(minimize(loss, np.log([0.3, 5]), bounds=bounds).x)
    return float(bandwidth), float(tail)
