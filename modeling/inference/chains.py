"""Hamiltonian Monte Carlo (Neal 2011), with all the chains moved together as one array."""

from collections.abc import Iterator

import numpy as np

from modeling.mobt.posterior.density import OFFSETS, Posterior, Sloped
from modeling.threads import one_thread

_LEAPS = 5
_TARGET_ACCEPTANCE = 0.75
_LONGEST_STEP = 0.8
_DESCENT_STAGES = ((4.0, 40), (2.0, 10), (1.0, 10), (0.3, 10), (0.05, 10))  # Smoothing, steps.
_MOMENTUM = 0.7
_RIDGE_STRIDES = (0.3, 0.15, 0.05)
_RIDGE_SLOPE = 1.5  # The scores grow about as 1 / (1 − ε) to this power.


class Chains:
    """Chains form `groups` equal runs; those of one run see the same answers."""

    def __init__(
        self,
        posterior: Posterior,
        positions: np.ndarray,
        rng: np.random.Generator,
        groups: int = 1,
        step: float = 0.25,
    ) -> None:
        self.posterior, self.positions, self.step = posterior, positions, step
        self._rng, self._groups = rng, groups
        self._metric = posterior.metric(positions)
        self._of_answers: Sloped | None = None  # At `positions`, where the last round found it.

    @classmethod
    def scattered(cls, posterior: Posterior, rng: np.random.Generator, groups: int = 1) -> "Chains":
        """Chains at small random weights."""
        chains, design = len(posterior.prior.settings), posterior.design
        size = posterior.prior.objectives * design.width + OFFSETS
        positions = rng.normal(scale=0.3 / design.typical_length, size=(chains, size))
        positions[:, -OFFSETS:] = 0.0, -1.0, 0.3 * posterior.learn_mistakes
        return cls(posterior, positions, rng, groups)

    def descend(self) -> Iterator[None]:
        """Carry each chain to a mode, pausing after each stage, and give up the hopeless modes.

        The conflict starts out smoothed. That makes it quadratic near 0, where descent turns
        towards the directions that best explain `incomparable` wherever it started.
        """
        self._of_answers = None
        for smoothing, steps in _DESCENT_STAGES:
            loss = self._descend_to_mode(smoothing, steps)
            yield
        self._replace_stragglers(loss)

    @one_thread()
    def _descend_to_mode(self, smoothing: float, steps: int) -> np.ndarray:
        """Steps with momentum, of which only those downhill are kept. Returns each chain's loss."""
        self._metric = self.posterior.metric(self.positions)
        loss, slopes = self.posterior.slopes(self.positions, smoothing=smoothing)
        rates = np.full((len(loss), 1), 0.5)
        velocity = np.zeros_like(slopes)
        for _ in range(steps):
            velocity = _MOMENTUM * velocity - rates * self._metric.whiten(slopes)
            moved = self.positions + self._metric.colour(velocity)
            new_loss, new_slopes = self.posterior.slopes(moved, smoothing=smoothing)
            fell = new_loss < loss
            self.positions[fell], slopes[fell] = moved[fell], new_slopes[fell]
            loss[fell], velocity[~fell] = new_loss[fell], 0.0
            rates *= np.where(fell, 1.1, 0.5)[:, None]
        return loss

    def warm_up(self, rounds: int) -> None:
        for done in range(rounds):
            if done % 5 == 0:
                self._metric = self.posterior.metric(self.positions)
            self.advance(adaptation=1.0)

    @one_thread()
    def advance(self, adaptation: float = 0.15) -> np.ndarray:
        """Move every chain once, and return a copy of where they are.

        The chains share one step length, which follows their mean acceptance at the rate
        `adaptation`.
        """
        rng, metric, posterior = self._rng, self._metric, self.posterior
        posterior.prior.resample(posterior.weights(self.positions), rng)
        if posterior.learn_mistakes:
            self._trade_mistakes_for_sharpness()
        # Steps of many lengths let a chain out of a narrow place, and rule out cycles.
        steps = self.step * rng.uniform(0.4, 1.4, size=(len(self.positions), 1))
        momenta = rng.normal(size=self.positions.shape)
        here = self._of_answers = self._of_answers or posterior.of_answers(self.positions)
        loss, slopes = posterior.with_prior(self.positions, here)
        before = loss + (momenta**2).sum(axis=1) / 2
        moved = self.positions.copy()
        momenta -= steps / 2 * metric.whiten(slopes)
        with np.errstate(over="ignore", invalid="ignore"):  # A diverging path is just rejected.
            for leap in range(1, _LEAPS + 1):
                moved += steps * metric.colour(momenta)
                there = posterior.of_answers(moved, with_loss=leap == _LEAPS)
                loss, slopes = posterior.with_prior(moved, there)
                momenta -= (steps / 2 if leap == _LEAPS else steps) * metric.whiten(slopes)
            gain = before - loss - (momenta**2).sum(axis=1) / 2
        chances = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf), 0.0))
        accepted = rng.random(len(chances)) < chances
        for kept, new in zip((self.positions, *here), (moved, *there), strict=True):
            kept[accepted] = new[accepted]
        self.step *= np.exp(adaptation * (chances.mean() - _TARGET_ACCEPTANCE))
        self.step = min(self.step, _LONGEST_STEP)
        return self.positions.copy()

    def _trade_mistakes_for_sharpness(self) -> None:
        """Metropolis steps along the ridge on which more mistakes and larger scores fit alike.

        It is long and curved, and Hamiltonian steps alone take hundreds of rounds to travel it.
        The prior's scales grow with the weights, which cancels the weights' Jacobian and leaves
        that of α and β.
        """
        rng, posterior, self._of_answers = self._rng, self.posterior, None
        loss, _ = posterior.slopes(self.positions)
        for stride in _RIDGE_STRIDES:
            root_odds = self.positions[:, -1]
            proposed = root_odds + stride * rng.normal(size=len(loss))
            growth = _RIDGE_SLOPE * (np.log1p(proposed**2) - np.log1p(root_odds**2))
            moved = np.column_stack([self.positions[:, :-1] * np.exp(growth)[:, None], proposed])
            rise = posterior.prior.widen(growth) - 2 * growth
            new_loss, _ = posterior.slopes(moved)
            accepted = rng.exponential(size=len(loss)) > new_loss - loss + rise
            posterior.prior.widen(-growth * ~accepted)
            self.positions[accepted], loss[accepted] = moved[accepted], new_loss[accepted]

    def _replace_stragglers(self, loss: np.ndarray) -> None:
        margin = 3.0 + np.sqrt(self.positions.shape[1]) / 2
        for members in np.split(np.arange(len(loss)), self._groups):
            is_close = loss[members] < loss[members].min() + margin
            self.positions[members[~is_close]] = self.positions[
                np.resize(members[is_close], (~is_close).sum())
            ]
