"""What each feature or clip is worth to each person, and where people agree and disagree."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from modeling.reward.people import People

# People differ on something if the variance between them is this many standard errors above 0,
# and their SD is at least this many log odds.
_CLEAR_ERRORS, _LEAST_SPREAD = 3.0, 0.3
# Features go together, so a large disagreement on one shows a little on the rest. A variance must
# also be this share of the largest that is sure.
_LEAST_OF_LARGEST = 0.5
# They are split if the minority is at least this, and agree if it is surely at most that.
_LEAST_SPLIT, _MOST_DISSENT = 0.15, 0.1
# The answers are too few to tell while even this SD between people, in log odds, would not show.
_LARGE_SPREAD = 1.5
_FEWEST_OWN_ANSWERS = 5


class Accord(StrEnum):
    """How far people agree on what something is worth."""

    AGREED = "People agree"
    BY_DEGREE = "They differ in how much"
    SPLIT = "They want opposite things"
    UNCLEAR = "Not clear yet"


@dataclass(frozen=True)
class Opinions:
    """The worth of each of the `probes` (terms, subjects) in each person's overall quality.

    Everyone is taken to be equally sharp, so that answering less consistently, which shrinks all of
    a person's weights, is not shown as wanting something else.
    """

    people: People
    probes: np.ndarray

    @cached_property
    def average(self) -> np.ndarray:
        return self._worth(self.people.crowd.mean)

    @cached_property
    def means(self) -> np.ndarray:
        """(people, subjects)"""
        return self.average + self._departures[0] @ self._effects

    def covariances(self, subjects: list[int]) -> np.ndarray:
        """(people, subjects, subjects): the doubt about each one's place around the average."""
        effects = self._effects[:, subjects]
        return effects.T @ self._departures[1] @ effects

    @cached_property
    def spreads(self) -> np.ndarray:
        """(subjects,): the SD between people."""
        return np.sqrt(self._variances[0].clip(0))

    @cached_property
    def share_for(self) -> np.ndarray:
        """(subjects,): the expected share of the people to whom it is worth more than nothing."""
        doubts = ((self._departures[1] @ self._effects) * self._effects).sum(axis=1)
        chances = ndtr(self.means / np.sqrt(doubts.clip(1e-12)))
        return chances[self._deliberate].mean(axis=0)

    @property
    def too_few(self) -> np.ndarray:
        """Whose answers, though they do not look random, cannot tell them from the average."""
        people = self.people
        return (people.too_few | (people.answers < _FEWEST_OWN_ANSWERS)) & ~people.flagged

    @property
    def can_tell(self) -> bool:
        return bool(_CLEAR_ERRORS * self._variances[1].min() < _LARGE_SPREAD**2)

    @cached_property
    def accords(self) -> list[Accord]:
        low, high = np.quantile(self._worth(self.people.crowd.draws), [0.025, 0.975], axis=0)
        variances, errors = self._variances

        def minority(variances: np.ndarray) -> np.ndarray:
            return ndtr(-np.abs(self.average) / np.sqrt(variances.clip(1e-12)))

        differ = (variances > _CLEAR_ERRORS * errors) & (self.spreads >= _LEAST_SPREAD)
        differ &= variances >= _LEAST_OF_LARGEST * (variances - _CLEAR_ERRORS * errors).max()
        seen = np.minimum(self.share_for, 1 - self.share_for)
        split = differ & (np.minimum(seen, minority(variances)) >= _LEAST_SPLIT)
        agreed = (low * high > 0) & (minority(variances.clip(0) + 2 * errors) <= _MOST_DISSENT)
        cases = [Accord.SPLIT, Accord.BY_DEGREE, Accord.AGREED]
        return list(map(Accord, np.select([split, differ, agreed], cases, Accord.UNCLEAR)))

    def most_disputed(self, last: list[int]) -> list[int]:
        """Up to two unlike subjects on which people most clearly differ, favouring the `last`."""
        left = self.means[self._deliberate] - self.average
        left /= left.std(axis=0) + 1e-300
        evidence = 2 + np.divide(*self._variances).clip(0)
        evidence[last] *= 1.6
        chosen: list[int] = []
        for _ in range(min(2, len(evidence))):
            chosen.append(int(np.argmax(evidence * (left.std(axis=0) + 1e-9))))
            evidence[chosen], along = -1, left[:, chosen[-1]]
            left = left - np.outer(along, along @ left) / max(along @ along, 1e-300)
        if any(subject in last and last.index(subject) != i for i, subject in enumerate(chosen)):
            chosen.reverse()  # One that stays keeps its axis.
        return chosen

    def _worth(self, vectors: np.ndarray) -> np.ndarray:
        return self.people.crowd.term_weights(vectors).mean(axis=-2) @ self.probes

    @cached_property
    def _effects(self) -> np.ndarray:
        """(a person's parameters, subjects)"""
        layout = self.people.crowd.layout
        return self._worth(layout.to_population(np.eye(layout.person_size)))

    @cached_property
    def _variances(self) -> tuple[np.ndarray, np.ndarray]:
        """Each subject's variance between people, and its standard error, from their answers alone.

        The fit's prior lends disagreement on one subject to all the others. So it is divided out
        of each person's posterior, which leaves a likelihood of pull · x − precision · x² / 2 in
        their departure x. A pull's variance is precision + precision² times the one that is sought.
        """
        people, rows = self.people, np.flatnonzero(self._deliberate)
        # Not the last two: the unusual class's prior ties all of a person's weights together.
        classes = people.memberships[rows, :-2].argmax(axis=1)
        roots = people.beliefs.roots[rows, classes]
        before = ((people.crowd.spread.covariances() @ self._effects) * self._effects).sum(axis=1)
        after = ((roots.mT @ self._effects) ** 2).sum(axis=1).clip(1e-12)
        precisions = (1 / after - 1 / before[classes].clip(1e-12)).clip(0)
        pulls = people.beliefs.means[rows, classes] @ self._effects / after
        information = (precisions**2).sum(axis=0) + 1e-12
        excess = pulls**2 - precisions
        # One person far from the rest shows in the cloud, and does not make people differ.
        total = excess.sum(axis=0) - excess.max(axis=0)
        return total / information, np.sqrt(2 / information)

    @cached_property
    def _departures(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of each person's parameters, over the classes they may be in."""
        means, roots = self.people.beliefs.means, self.people.beliefs.roots
        shares = self.people.memberships[:, :-1] + 1e-12
        shares /= shares.sum(axis=1, keepdims=True)
        mean = np.einsum("pc,pci->pi", shares, means)
        apart = (means - mean[:, None])[..., None]
        return mean, np.einsum("pc,pcij->pij", shares, roots @ roots.mT + apart @ apart.mT)

    @cached_property
    def _deliberate(self) -> np.ndarray:
        flagged = self.people.flagged
        return flagged if flagged.all() else ~flagged
