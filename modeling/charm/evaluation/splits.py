"""Ways of holding ratings out. Each answers a different question about a model."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from modeling.charm.ratings import Ratings

FOLDS = 10
_UNSEEN_GROUPS = 3


class Split(StrEnum):
    """What cross-validation holds out."""

    ROWS = "rows"  # The paper's: shuffled answers, so the people are known.
    PARTICIPANTS = "participants"  # New people.
    UNSEEN = "unseen"  # New people on new rollouts.


@dataclass(frozen=True)
class Fold:
    """One round of cross-validation.

    Masks over the rows. Every row is in the `test` of one fold.
    """

    train: np.ndarray
    test: np.ndarray


def clips_repeat(ratings: Ratings) -> bool:
    rated = ratings.prompts[ratings.rated]
    return bool((rated.groupby("clip")["participant"].nunique() > 1).any())


def make_folds(ratings: Ratings, split: Split, seed: int, count: int = FOLDS) -> list[Fold]:
    """Empty if some fold would have nothing to learn from. No answer's value plays a part."""
    rng = np.random.default_rng(seed)
    people = ratings.person
    # Dealt in turn after sorting, so that each fold gets its share of what there is to test on.
    has_rated = np.bincount(people, ratings.rated) > 0
    if split is Split.UNSEEN:
        clips = ratings.clip
        task_of_clip = pd.factorize(ratings.tasks[np.unique(clips, return_index=True)[1]])[0]
        person = _deal(has_rated, _UNSEEN_GROUPS, rng)[people]
        clip = _deal(task_of_clip, _UNSEEN_GROUPS, rng)[clips]
        folds = [
            Fold((person != p) & (clip != c), (person == p) & (clip == c))
            for p, c in np.ndindex(_UNSEEN_GROUPS, _UNSEEN_GROUPS)
        ]
    else:
        by_rows = split is Split.ROWS
        group = (
            _deal(ratings.rated, count, rng) if by_rows else _deal(has_rated, count, rng)[people]
        )
        folds = [Fold(group != number, group == number) for number in range(count)]
    folds = [fold for fold in folds if (fold.test & ratings.rated).any()]
    return folds if all((fold.train & ratings.rated).any() for fold in folds) else []


def task_folds(ratings: Ratings) -> list[Fold]:
    """Train on the other tasks, and predict each."""
    tasks = sorted(set(ratings.tasks[ratings.rated]))
    return [Fold(ratings.tasks != task, ratings.tasks == task) for task in tasks]


def _deal(strata: np.ndarray, groups: int, rng: np.random.Generator) -> np.ndarray:
    group = np.empty(len(strata), dtype=int)
    group[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % groups
    return group
