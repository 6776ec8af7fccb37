"""Turning objectives in the ways that the answers cannot see.

The likelihood is the same under every rotation or reflection of the objectives that leaves the
main diagonal in place: with two objectives, a swap; with more, a continuum. Weights here are
(..., d, features), and are compared by what they make of `probe`, a sample of feature differences.
"""

from typing import TypeVar

import numpy as np

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.design import typical_sizes
from modeling.mobt.likelihood import to_coordinates, to_objectives
from modeling.mobt.model import Model
from modeling.mobt.terms import Differences
from modeling.threads import one_thread

_TRIALS = 300
_REFINEMENTS = 14

M = TypeVar("M", bound=Model)


def oriented(model: M, comparisons: Comparisons, last: Model | None = None) -> M:
    """The model, turned to face the `last` one or, if there is none, to be sparsest."""
    terms = model.terms
    if last is not None and not set(last.features).isdisjoint(model.features):
        # A study's items and features come and go, and those that stay must hold still.
        reference = last.in_terms(terms).term_weights
        return model.turned(turn_towards(model.term_weights, reference, comparisons.probe()))
    sizes = typical_sizes(comparisons.differences, len(terms.items))
    return model.turned(sparsest_turn(model.term_weights * sizes))


def align(weights: np.ndarray, reference: np.ndarray, probe: Differences) -> np.ndarray:
    """Turn each W as close to `reference` as it can come (orthogonal Procrustes)."""
    return turn_towards(weights, reference, probe) @ weights


def turn_towards(weights: np.ndarray, reference: np.ndarray, probe: Differences) -> np.ndarray:
    """The (..., d, d) matrices by which `align` multiplies."""
    across = to_coordinates(len(reference))[1:]
    target = probe.T @ (probe @ (across @ reference).T)
    return _about_the_diagonal(_nearest_orthogonal((across @ weights @ target).mT))


@one_thread()
def align_together(draws: np.ndarray, probe: Differences) -> np.ndarray:
    """Turn the draws (draws, d, features) towards each other, so that their mean is meaningful."""
    if draws.shape[1] == 1:
        return draws
    reference = draws[-1]
    for _ in range(3):
        draws = align(draws, reference, probe)
        reference = draws.mean(axis=0)
    return draws


def sparsest_turn(weights: np.ndarray) -> np.ndarray:
    """The turn that gives unit-free `weights` (d, features) the least sum of absolute values.

    Objectives then come in the order of the feature that each weighs most.
    """
    objectives = len(weights)
    turn = np.eye(objectives)
    if objectives > 2:
        rng = np.random.default_rng(0)
        for reach in 10.0, *0.7 ** np.arange(_REFINEMENTS):
            nudges = reach * rng.normal(size=(_TRIALS, objectives - 1, objectives - 1))
            nudges[0] = 0.0
            turns = _about_the_diagonal(_nearest_orthogonal(np.eye(objectives - 1) + nudges)) @ turn
            turn = turns[np.argmin([np.abs(each @ weights).sum() for each in turns])]
    return turn[np.argsort(np.abs(turn @ weights).argmax(axis=1), kind="stable")]


def conflict_axes(weights: np.ndarray, probe: Differences) -> np.ndarray:
    """(d − 1, d): the principal directions of conflict among the objectives, strongest first.

    Times W they give weights on the features, which no turn changes but for their sign.
    """
    across = to_coordinates(len(weights))[1:]
    effects = probe @ (across @ weights).T
    return np.linalg.eigh(effects.T @ effects)[1].T[::-1] @ across


def _nearest_orthogonal(matrices: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def _about_the_diagonal(rotations: np.ndarray) -> np.ndarray:
    objectives = rotations.shape[-1] + 1
    across = to_objectives(objectives)[:, 1:]
    return 1 / objectives + across @ rotations @ across.T
