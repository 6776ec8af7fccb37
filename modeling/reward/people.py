"""What a fit has learned of each person. None of it is ever saved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from modeling.reward.crowd import Crowd
from modeling.reward.estimation.people import Beliefs
from modeling.reward.estimation.spread import SHARPNESS

# Someone is flagged as answering at random when that is at least this probable.
FLAG_PROBABILITY = 0.8
# Answers are too few to tell until they remove this share of the doubt about a person's quality.
_LEAST_KNOWN = 0.2


@dataclass(frozen=True, eq=False)
class People:
    """The people who answered, in the order of `ids`. `answers` counts each one's."""

    ids: tuple[str, ...]
    answers: np.ndarray
    crowd: Crowd
    beliefs: Beliefs
    memberships: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def random_probability(self) -> np.ndarray:
        """That a person pressed buttons at random throughout."""
        return self.memberships[:, -1]

    @property
    def flagged(self) -> np.ndarray:
        return self.random_probability >= FLAG_PROBABILITY

    @property
    def random_rate(self) -> np.ndarray:
        """The expected share of each person's comparisons that were random."""
        slips = expit(self.habits["mistakes"])
        return slips + (1 - slips) * self.random_probability

    @cached_property
    def habits(self) -> dict[str, np.ndarray]:
        """Each person's `alpha`, `beta`, `side`, `leniency` and so on: see `likelihood`."""
        layout = self.crowd.layout
        values = layout.split(self.crowd.mean)[1] + layout.split(self._departures)[1]
        return {habit.name: own for habit, own in zip(layout.habits, values.T, strict=True)}

    @cached_property
    def term_weights(self) -> np.ndarray:
        """(people, objectives, terms): each person's expected weights."""
        crowd = self.crowd
        each = crowd.term_weights(
            crowd.mean + crowd.layout.to_population(self.beliefs.means), SHARPNESS
        )
        return np.einsum("pc,pcjk->pjk", self._deliberate, each)

    @property
    def quality_departures(self) -> np.ndarray:
        """(people, directions): how each one's quality departs from the mean, sharpness aside."""
        return self.crowd.layout.split(self._departures)[0][:, 0]

    @cached_property
    def known_share(self) -> np.ndarray:
        """How much of the variance between people in quality a person's own answers remove."""
        width = self.crowd.layout.directions.shape[1]
        left = (self.beliefs.roots[:, :, :width] ** 2).sum(axis=(2, 3))
        before = np.trace(self.crowd.spread.covariances()[:, :width, :width], axis1=1, axis2=2)
        return (self.memberships[:, :-1] * (1 - left / before)).sum(axis=1).clip(0, 1)

    @property
    def too_few(self) -> np.ndarray:
        """Whose answers are too few to tell their weights from anyone else's."""
        return self.known_share < _LEAST_KNOWN

    def term_draws(self, person: int) -> np.ndarray:
        """(draws, objectives, terms) of the person with this number, unless they were random."""
        crowd, layout, rng = self.crowd, self.crowd.layout, np.random.default_rng(person)
        means, roots, _ = self.beliefs.take(np.array(person))
        classes = rng.choice(len(means), len(crowd.draws), p=self._deliberate[person])
        noise = rng.normal(size=(len(classes), layout.person_size, 1))
        # Where a person's own answers decide, doubt about the population does not reach them.
        own = np.eye(layout.person_size) - roots @ roots.mT @ np.linalg.inv(
            crowd.spread.covariances()
        )
        doubt = layout.to_person(crowd.draws - crowd.mean)[..., None]
        departures = means[classes] + (roots[classes] @ noise - own[classes] @ doubt)[..., 0]
        return crowd.term_weights(
            crowd.draws + layout.to_population(departures), SHARPNESS[classes]
        )

    @cached_property
    def _deliberate(self) -> np.ndarray:
        shares = self.memberships[:, :-1] + 1e-12 * self.crowd.spread.shares[:-1]
        return shares / shares.sum(axis=1, keepdims=True)

    @cached_property
    def _departures(self) -> np.ndarray:
        return np.einsum("pc,pci->pi", self._deliberate, self.beliefs.means)
