"""Cross-validating several models at once, on several cores."""

import os
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, cpu_count, delayed

from modeling.charm.evaluation.cross_validation import ModelName, cross_validate, separate_fits
from modeling.charm.evaluation.scores import Predictions
from modeling.charm.evaluation.splits import Fold
from modeling.charm.fitting import FitProgress, finish, relay
from modeling.charm.ratings import Ratings

_MOST_WORKERS = 4  # Each holds torch, and so half a gigabyte.
_IDLE_S = 30

_Part = tuple[list[FitProgress], Predictions]


def cross_validations(
    ratings: Ratings,
    wanted: Sequence[tuple[ModelName, Sequence[Fold]]],
    seed: int,
    start_worker: Callable[[int], None] | None = None,
) -> Iterator[Generator[FitProgress, None, Predictions]]:
    """What `cross_validate` gives for each of `wanted`. Run each to its end before the next.

    Each new worker process first calls `start_worker` with this one's id.
    """
    parts = [separate_fits(model, folds, seed) for model, folds in wanted]
    # joblib pickles a job later, in a thread of its own, while this one fills the ratings' caches.
    pickled = pickle.dumps(ratings)
    workers = Parallel(
        min(cpu_count(), _MOST_WORKERS, max(sum(map(len, parts)), 1)),
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=start_worker,
        initargs=(os.getpid(),),
        idle_worker_timeout=_IDLE_S,
    )
    done = workers(
        delayed(_fit)(pickled, model, folds, own_seed)
        for (model, _), own in zip(wanted, parts, strict=True)
        for folds, own_seed in own
    )
    for own in parts:
        yield _joined(done, len(own), len(ratings))
    next(done, None)  # Or joblib takes the run for abandoned.


def _fit(pickled: bytes, model: ModelName, folds: Sequence[Fold], seed: int) -> _Part:
    ratings = pickle.loads(pickled)
    steps: list[FitProgress] = []

    def keep(step: FitProgress) -> tuple[()]:
        steps.append(step)
        return ()

    return steps, finish(relay(cross_validate(ratings, model, folds, seed), keep))


def _joined(
    done: Iterator[_Part], parts: int, rows: int
) -> Generator[FitProgress, None, Predictions]:
    whole = Predictions.empty(rows)
    for part in range(parts):
        steps, found = next(done)
        yield from (replace(step, fraction=(part + step.fraction) / parts) for step in steps)
        # Each row is tested in one fold, and is NaN in the others.
        whole = Predictions(
            np.fmax(whole.probabilities, found.probabilities), np.fmax(whole.delays, found.delays)
        )
    return whole
