"""Intervals on what the answers identify, widened where one person's answers go together."""

from dataclasses import dataclass

import numpy as np
import scipy

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.evaluation.held_out import FOLDS
from modeling.mobt.likelihood import conflict_of
from modeling.mobt.model import Model
from modeling.mobt.terms import Differences
from modeling.threads import one_thread

LEVEL = 0.9


@dataclass(frozen=True)
class Interval:
    """Means, and the ends of their intervals."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Uncertainty:
    """A model's uncertainty, which turns a quantity's value in each draw into an interval.

    The posterior takes answers as independent, which one person's are not. A bootstrap of whole
    participants would show more variance than one of single answers, and the interval is widened
    by that excess. Neither is run: an answer's influence on a posterior mean is its log
    likelihood's covariance with the quantity (the infinitesimal jackknife of Giordano and
    Broderick), which the draws already hold.
    """

    @one_thread()
    def __init__(self, model: Model, comparisons: Comparisons) -> None:
        draws, people, counts = (
            len(model.weight_draws),
            comparisons.participants,
            comparisons.counts,
        )
        self._excess = np.zeros((draws, draws))
        self._people = 0 if people is None else len(np.unique(people))
        if people is None or self._people < FOLDS:
            return
        likelihoods = np.empty((len(counts), draws), dtype=np.float32)
        for rows, shares in model.drawn_probabilities(comparisons.differences):
            likelihoods[rows] = np.log(
                shares[comparisons.outcomes[rows], np.arange(shares.shape[1])]
            )
        likelihoods -= likelihoods.mean(axis=1, keepdims=True)
        likelihoods -= (counts / counts.sum()).astype(np.float32) @ likelihoods
        given_by = scipy.sparse.coo_array(
            (counts.astype(np.float32), (people, np.arange(len(counts))))
        )
        by_person = np.asarray(given_by.tocsr() @ likelihoods)
        likelihoods *= np.sqrt(counts)[:, None]
        self._excess = by_person.T @ by_person * self._people / (self._people - 1)
        self._excess -= likelihoods.T @ likelihoods
        self._excess /= draws**2

    @one_thread()
    def interval(self, draws: np.ndarray, level: float = LEVEL) -> Interval:
        """`draws` is (draws, ...)."""
        tail = (1 - level) / 2
        mean = draws.mean(axis=0)
        low, high = np.quantile(draws, [tail, 1 - tail], axis=0)
        spread = draws.std(axis=0)
        centred = (draws - mean) / np.where(spread > 0, spread, 1.0)
        excess = (centred * np.tensordot(self._excess, centred, 1)).sum(axis=0).clip(0)
        # The excess is estimated from few people, which calls for Student's quantile.
        few = scipy.special.stdtrit(max(self._people - 1, 2), tail) / scipy.special.ndtri(tail)
        stretch = np.sqrt(1 + excess * few**2)
        return Interval(mean, mean + stretch * (low - mean), mean + stretch * (high - mean))


@one_thread()
def conflict_index(model: Model, differences: Differences, counts: np.ndarray) -> np.ndarray:
    """Each draw's mean of std(δ) over pairs shown so often: the paper's index of conflict."""
    blocks = model.drawn_coordinates(differences)
    total = np.sum([counts[rows] @ conflict_of(each) for rows, each in blocks], axis=0)
    return total / counts.sum() / np.sqrt(model.objectives)
