"""How people depart from the population's mean, and how that is learned.

A person is of one of five classes. Most have Gaussian departures, and compare with ordinary, low
or high *sharpness*, which is a factor on their weights. A few are *unusual*, with far wider
departures, so that disagreeing is not taken for carelessness. The rest press buttons at *random*.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from modeling.reward.estimation.layout import Layout

SHARPNESS = np.array([1.0, 0.35, 3.0, 1.0])
_WIDTHS = np.array([1.0, 1.0, 1.0, 3.0])  # Times the usual variance.
_UNUSUAL = 3
_SHARES_PRIOR = np.array([8.0, 0.3, 0.3, 0.5, 0.5])  # In people.
_MOST_UNUSUAL = 0.15
# Before any answer, a person's δ is expected to depart from the mean by about this much.
_TYPICAL_DEPARTURE = 0.45
# The full covariance is drawn to the simple one as if by this many people for each of its entries.
_FIRMNESS = 0.025
_MOST_GROWTH = 0.3


@dataclass(frozen=True)
class Spread:
    """The distribution of people's departures.

    `covariance` is the usual one, and `extra` is what the unusual class adds to a multiple
    of it. `simple` is a covariance with few parameters, to which the full one is shrunk.
    """

    covariance: np.ndarray
    simple: np.ndarray
    extra: np.ndarray
    shares: np.ndarray

    @classmethod
    def initial(cls, layout: Layout) -> "Spread":
        simple = _simple(layout, *_prior(layout))
        return cls(simple, simple, 0 * simple, _SHARES_PRIOR / _SHARES_PRIOR.sum())

    @classmethod
    def none(cls, layout: Layout) -> "Spread":
        """Everyone is the same."""
        tiny = 1e-12 * np.eye(layout.person_size)
        return cls(tiny, tiny, tiny, np.array([1.0, 0.0]))

    @property
    def is_pooled(self) -> bool:
        return len(self.shares) == 2

    def covariances(self, typical: np.ndarray | None = None) -> np.ndarray:
        """(classes, size, size), for each class but the random one, which is last in `shares`."""
        typical = self.covariance if typical is None else typical
        covariances = _WIDTHS[:, None, None] * typical
        covariances[_UNUSUAL] += self.extra
        return covariances[: len(self.shares) - 1]

    @property
    def mean_sharpness(self) -> float:
        return float(np.average(SHARPNESS[: len(self.shares) - 1], weights=self.shares[:-1]))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The departures and sharpness of 2 × `count` deliberate people, in opposite pairs."""
        roots, bounds = np.linalg.cholesky(self.covariances()), self.shares[:-1].cumsum()
        classes = bounds.searchsorted(rng.permutation(np.arange(count) + 0.5) / count * bounds[-1])
        drawn = (roots[classes] @ rng.normal(size=(count, roots.shape[1], 1)))[..., 0]
        return np.concatenate([drawn, -drawn]), np.tile(SHARPNESS[classes], 2)

    def refitted(
        self,
        layout: Layout,
        mean: np.ndarray,
        precisions: np.ndarray,
        pulls: np.ndarray,
        memberships: np.ndarray,
    ) -> "Spread":
        """One step towards the spread under which people's answers are likeliest.

        Each person's log likelihood, in each class, is taken as pull · z − z · precision · z / 2
        in their departure z. The step is Zhou, Hu, Zhou and Lange's (2019) minorise-maximise
        update for variance components, with inverse Wishart priors.
        """
        evidence = precisions, pulls, memberships[:, :-1]
        count, width = layout.rows, layout.directions.shape[1]
        cut = count * width
        seen, expected, _ = self._moments(self.simple, *evidence)
        prior_weights, prior_habits = _prior(layout)

        def by_row(matrix: np.ndarray) -> np.ndarray:
            return np.einsum("ikjk->ij", matrix[:cut, :cut].reshape(count, width, count, width))

        weights = by_row(self.simple) / width
        # Quality and what ratings follow go together. The axes of conflict share one variance.
        linked = np.ix_(*[[0, count - 1] if layout.has_rating_row else [0]] * 2)
        parts = weights, by_row(seen), by_row(expected), prior_weights
        weights[linked] = _update(*(part[linked] for part in parts), firmness=1.0)
        if len(axes := np.arange(1, layout.objectives)):
            now, *sums, centre = (part[axes, axes].mean() for part in parts)
            weights[axes, axes] = _update_variances(now, *np.multiply(sums, len(axes)), centre, 1.0)
        firmness = np.array([habit.firmness for habit in layout.habits])
        diagonals = (np.diag(matrix)[cut:] for matrix in (self.simple, seen, expected))
        simple = _simple(layout, weights, _update_variances(*diagonals, prior_habits, firmness))

        seen, expected, _ = self._moments(self.covariance, *evidence)
        covariance = _update(
            self.covariance, seen, expected, simple, firmness=_FIRMNESS * simple.size
        )
        shares = memberships.sum(axis=0) + _SHARES_PRIOR
        shares[_UNUSUAL] = min(shares[_UNUSUAL], _MOST_UNUSUAL * shares[:-1].sum())
        spread = Spread(covariance, simple, self.extra, shares / shares.sum())
        return spread.around(layout, mean)

    def rescaled(
        self, layout: Layout, precisions: np.ndarray, pulls: np.ndarray, memberships: np.ndarray
    ) -> "Spread":
        """After a Newton step in a factor on each row's and each habit's departures.

        `refitted` alone crawls where one row all but decides another, as ratings may decide
        quality. This is parameter expansion (Liu, Rubin and Wu 1998), and has the same fixed point.
        """
        width, rows = layout.directions.shape[1], np.arange(layout.rows)
        weights = memberships[:, :-1]
        seen, expected, squares = self._moments(self.simple, precisions, pulls, weights)
        prior = _simple(layout, *_prior(layout))
        shortfall = np.diag(prior @ np.linalg.inv(self.simple))
        # The axes of conflict share one factor, and a row's prior is shared among its directions.
        rows[1 : layout.objectives] = 1
        habits = layout.rows + np.arange(len(layout.habits))
        groups = np.unique(np.r_[rows.repeat(width), habits], return_inverse=True)[1]
        members = np.eye(groups.max() + 1)[groups]
        firmness = np.r_[np.ones(layout.rows * width), [habit.firmness for habit in layout.habits]]
        firmness /= np.bincount(groups)[groups]
        gradient = np.diag(self.simple @ (seen - expected)) + firmness * (shortfall - 1)
        curvature = np.einsum("pc,pcij,pcij->ij", weights, precisions, squares)
        curvature += np.diag(2 * firmness * shortfall.clip(1))
        growth = np.linalg.solve(members.T @ curvature @ members, gradient @ members)
        factors = np.exp(growth.clip(-_MOST_GROWTH, _MOST_GROWTH))[groups]
        both = np.outer(factors, factors)
        return replace(self, covariance=self.covariance * both, simple=self.simple * both)

    def around(self, layout: Layout, mean: np.ndarray) -> "Spread":
        """With the unusual class wide enough to hold someone who wants the opposite of `mean`."""
        weights, habits = layout.split(layout.to_person(mean))
        along = 2 * weights
        along[1 : layout.objectives] = 0.0  # Conflict has no sign.
        along = layout.join(along, 0 * habits)
        across = np.broadcast_to((weights**2).mean(axis=1, keepdims=True) / 2, weights.shape)
        return replace(
            self, extra=np.outer(along, along) + np.diag(layout.join(across, 0 * habits))
        )

    def _moments(
        self, typical: np.ndarray, precisions: np.ndarray, pulls: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The seen and the expected square of the score, whose difference is twice the gradient.

        Then each person's expected square of their departure.
        """
        inverses = np.linalg.inv(self.covariances(typical))
        roots = inverse_roots(precisions + inverses)
        posterior = roots @ roots.mT
        means = posterior @ pulls[..., None]
        scores = (inverses @ means)[..., 0]
        weights = weights * _WIDTHS
        flat = (scores * np.sqrt(weights)[..., None]).reshape(-1, len(typical))
        summed = np.einsum("pc,pcij->cij", weights, posterior)
        expected = weights.sum(axis=0)[:, None, None] * inverses - inverses @ summed @ inverses
        # The mean was fitted to the same people, which costs one of them.
        expected = expected.sum(axis=0) * (1 - 1 / len(weights))
        return flat.T @ flat, expected, posterior + means * means.mT


def inverse_roots(precisions: np.ndarray) -> np.ndarray:
    """Upper triangular F, with F Fᵀ the inverse of each of (..., size, size).

    NumPy has no triangular inverse, and its general one takes five times as long.
    """
    roots = np.linalg.cholesky(precisions)
    for root in roots.reshape(-1, *roots.shape[-2:]):
        root[:] = linalg.lapack.dtrtri(root.T)[0]
    return roots


def _prior(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The expected covariance of the rows of weights, and the habits' variances."""
    weights = np.eye(layout.rows)
    if layout.has_rating_row:
        weights[0, -1] = weights[-1, 0] = 0.2
        weights[-1, -1] = 0.16
    weights *= (_TYPICAL_DEPARTURE / layout.typical_length) ** 2
    return weights, np.array([habit.spread**2 for habit in layout.habits])


def _simple(layout: Layout, weights: np.ndarray, habits: np.ndarray) -> np.ndarray:
    return linalg.block_diag(np.kron(weights, np.eye(layout.directions.shape[1])), np.diag(habits))


def _update(*matrices: np.ndarray, firmness: float) -> np.ndarray:
    """The S that solves S (expected + firmness / now) S = now · seen · now + firmness · centre."""
    now, seen, expected, centre = matrices
    root = np.linalg.cholesky(expected + firmness * np.linalg.inv(now))
    values, vectors = np.linalg.eigh(root.T @ (now @ seen @ now + firmness * centre) @ root)
    half = np.linalg.solve(root.T, vectors * values.clip(1e-12) ** 0.25)
    return half @ half.T


def _update_variances(*values: np.ndarray | float) -> np.ndarray:
    now, seen, expected, centre, firmness = values
    return np.sqrt((now**2 * seen + firmness * centre) / (expected + firmness / now))
