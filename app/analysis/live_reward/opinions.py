"""What each feature or clip is worth to each person, and where people agree and disagree."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from modeling.reward.people import People

# People differ on something once their own answers spread its worth this far, as an SD in log odds.
_LEAST_SPREAD = 0.3
# They are split if the minority is at least this, and agree if it is at most that.
_LEAST_SPLIT, _MOST_DISSENT = 0.15, 0.1
# With fewer answers than this from a typical person, seeming agreement is only the prior's.
FEWEST_ANSWERS_EACH = 8


class Accord(StrEnum):
    """How far people agree on what something is worth."""

    AGREED = "People agree"
    BY_DEGREE = "They differ in how much"
    SPLIT = "They want opposite things"
    UNCLEAR = "No clear opinion"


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
        """(subjects,): the SD of `means`. It errs low: few answers leave people at the average."""
        return self.means[self._deliberate].std(axis=0)

    @cached_property
    def share_for(self) -> np.ndarray:
        """(subjects,): the expected share of the people to whom it is worth more than nothing."""
        doubts = ((self._departures[1] @ self._effects) * self._effects).sum(axis=1)
        chances = ndtr(self.means / np.sqrt(doubts.clip(1e-12)))
        return chances[self._deliberate].mean(axis=0)

    @property
    def can_tell(self) -> bool:
        return bool(np.median(self.people.answers) >= FEWEST_ANSWERS_EACH)

    @cached_property
    def accords(self) -> list[Accord]:
        low, high = np.quantile(self._worth(self.people.crowd.draws), [0.025, 0.975], axis=0)
        minorities = np.minimum(self.share_for, 1 - self.share_for)
        found = []
        for spread, minority, is_clear in zip(
            self.spreads, minorities, low * high > 0, strict=True
        ):
            if spread >= _LEAST_SPREAD:
                found.append(Accord.SPLIT if minority >= _LEAST_SPLIT else Accord.BY_DEGREE)
            elif is_clear and minority <= _MOST_DISSENT and self.can_tell:
                found.append(Accord.AGREED)
            else:
                found.append(Accord.UNCLEAR)
        return found

    def most_disputed(self, last: list[int]) -> list[int]:
        """Up to two subjects that between them tell people apart best, favouring the `last` two."""
        left = self.means[self._deliberate] - self.average
        favour = np.ones(len(self.average))
        favour[last] = 1.5
        chosen: list[int] = []
        for _ in range(min(2, len(favour))):
            chosen.append(int(np.argmax(favour * (left.std(axis=0) + 1e-12))))
            favour[chosen], along = -1, left[:, chosen[-1]]
            left = left - np.outer(along, along @ left) / max(along @ along, 1e-300)
        if (set(chosen) & set(last[:1]) and chosen[0] != last[0]) or chosen[:1] == last[1:]:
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
