"""What a set of comparisons cannot tell, whatever is fitted to it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.design import Design
from modeling.threads import one_thread

# With this many answers for each parameter, predictions are within 1/40 nat of the best possible.
_ANSWERS_A_PARAMETER = 20


@dataclass(frozen=True)
class Diagnosis:
    """Features that never differ, features that follow from others, and items cut off."""

    constant: tuple[str, ...] = ()
    entangled: tuple[str, ...] = ()
    apart: tuple[str, ...] = ()


def parameter_count(objectives: int, rank: int) -> int:
    """p, for feature differences of this rank. An efficient fit's KL approaches p / 2N."""
    conflicts = min(objectives - 1, rank)
    return rank + conflicts * rank - conflicts * (conflicts - 1) // 2 + 2


def answers_needed(objectives: int, features: int) -> int:
    return _ANSWERS_A_PARAMETER * parameter_count(objectives, features)


@one_thread()
def diagnose(comparisons: Comparisons) -> Diagnosis:
    terms = comparisons.terms
    names = np.array(terms.items or terms.features + terms.extras, dtype=object)
    if terms.items:
        met = sparse.csr_array(comparisons.differences[:, : len(names)]) ** 2
        _, island = connected_components(met.T @ met)
        return Diagnosis(apart=tuple(names[island != np.bincount(island).argmax()]))
    design = Design.of(comparisons)
    varies = design.per_unit > 0
    gram = design.gram(np.ones(design.size))[varies][:, varies]
    strengths, directions = np.linalg.eigh(gram)
    unseen = directions[:, strengths < 1e-10 * strengths.max(initial=0.0)]
    is_entangled = (unseen**2).sum(axis=1) > 1e-4
    return Diagnosis(tuple(names[~varies]), tuple(names[varies][is_entangled]))
