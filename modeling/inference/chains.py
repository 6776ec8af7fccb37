"""Hamiltonian Monte Carlo (Neal 2011), with all the chains moved together as one array."""

import numpy as np

from modeling.inference.target import Evaluation, Metric, Target
from modeling.threads import one_thread

_TARGET_ACCEPTANCE = 0.75
_LONGEST_STEP = 0.8
# On a round Gaussian, a path of π/2 gives an independent draw.
_PATH_LENGTH = 1.9
_ROUNDS_A_METRIC = 5


class Chains:
    """Markov chains on one target, which share a step length and a metric.

    A round's path has at most `most_leaps` leapfrog steps.
    """

    def __init__(
        self,
        target: Target,
        positions: np.ndarray,
        rng: np.random.Generator,
        step: float = 0.25,
        most_leaps: int = 32,
    ) -> None:
        self.target, self.positions = target, np.array(positions, dtype=float)
        self.step, self.most_leaps, self._rng = step, most_leaps, rng
        with one_thread():
            self._current = target.evaluate(self.positions)
        self._metric = target.metric(self.positions) or Metric(np.ones(positions.shape[1]))

    def warm_up(self, rounds: int) -> None:
        """Move the chains while their step length and metric are tuned."""
        visited: list[np.ndarray] = []
        for done in range(rounds):
            if done and done % _ROUNDS_A_METRIC == 0 and rounds - done >= _ROUNDS_A_METRIC:
                self.retune(np.array(visited[done // 2 :]))
            visited.append(self.advance(adaptation=1.0))

    def retune(self, visited: np.ndarray) -> None:
        """Fit the metric to where the chains are, or have lately been (rounds, chains, size)."""
        self._metric = self.target.metric(self.positions) or Metric.of_draws(
            visited.reshape(-1, visited.shape[-1])
        )

    @one_thread()
    def advance(self, adaptation: float = 0.15) -> np.ndarray:
        """Move every chain once, and return a copy of where they are.

        The step length follows the chains' mean acceptance, at the rate `adaptation`.
        """
        rng, target = self._rng, self.target
        here = target.jump(self.positions, self._current, rng)
        metric = target.after_jump(self._metric)
        leaps = int(min(np.ceil(_PATH_LENGTH / self.step), self.most_leaps))
        # Steps of many lengths let a chain out of a narrow place, and rule out cycles.
        steps = self.step * rng.uniform(0.4, 1.4, size=(len(self.positions), 1))
        momenta = rng.normal(size=self.positions.shape)
        before = here.log_density - (momenta**2).sum(axis=1) / 2
        momenta += steps / 2 * metric.whiten(here.gradient)
        with np.errstate(all="ignore"):  # A diverging path is just rejected.
            moved = self.positions + steps * metric.colour(momenta)
            for _ in range(leaps - 1):
                momenta += steps * metric.whiten(target.gradient(moved))
                moved += steps * metric.colour(momenta)
            there = target.evaluate(moved)
            momenta += steps / 2 * metric.whiten(there.gradient)
            gain = there.log_density - (momenta**2).sum(axis=1) / 2 - before
        chances = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf), 0.0))
        self._current = keep(rng.random(len(chances)) < chances, self.positions, moved, here, there)
        self.step *= np.exp(adaptation * (chances.mean() - _TARGET_ACCEPTANCE))
        self.step = min(self.step, _LONGEST_STEP)
        return self.positions.copy()


def keep(
    accepted: np.ndarray,
    positions: np.ndarray,
    moved: np.ndarray,
    here: Evaluation,
    there: Evaluation,
) -> Evaluation:
    """Put the accepted chains' moves into `positions`, and return the evaluation of the result."""
    positions[accepted] = moved[accepted]
    return Evaluation(
        np.where(accepted, there.log_density, here.log_density),
        np.where(accepted[:, None], there.gradient, here.gradient),
    )
