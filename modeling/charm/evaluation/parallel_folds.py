"""Cross-validating several models at once, on several cores."""

import os
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module

from joblib import Parallel, cpu_count, delayed

from modeling.charm.evaluation.cross_validation import (
    ORACLES,
    ModelName,
    fit_together,
    separate_fits,
)
from modeling.charm.evaluation.scores import Predictions
from modeling.charm.evaluation.splits import Fold
from modeling.charm.fitting import FitProgress, finish, relay
from modeling.charm.ratings import Ratings
from modeling.threads import one_thread

_MOST_WORKERS = 8  # Each takes up to a quarter of a gigabyte.
_IDLE_S = 30

# Each new worker process first calls this, with the id of the process that started it.
StartWorker = Callable[[int], None]
_Part = tuple[list[FitProgress], Predictions]


@dataclass
class _Job:
    """What a worker does in one go, and then the `parts` that it found, until they are used."""

    folds: Sequence[Fold]
    seed: int
    models: list[ModelName] = field(default_factory=list)
    parts: dict[ModelName, _Part] = field(default_factory=dict)


@contextmanager
def starting_workers(start_worker: StartWorker | None = None) -> Iterator[None]:
    """Meanwhile the workers load their libraries, which takes as long as many small fits."""
    workers = _workers(start_worker)
    loading = workers(delayed(_load)() for _ in range(workers.n_jobs))
    try:
        yield
    finally:
        # Ctrl+C ends the workers too. If anything else did, the fit will meet it again.
        with suppress(BrokenExecutor):
            list(loading)


def cross_validations(
    ratings: Ratings,
    wanted: Sequence[tuple[ModelName, Sequence[Fold]]],
    seed: int,
    start_worker: StartWorker | None = None,
) -> Iterator[Generator[FitProgress, None, Predictions]]:
    """What `cross_validate` gives for each of `wanted`. Run each to its end before the next.

    Oracles that are given the same list of folds are fitted together.
    """
    jobs: dict[object, _Job] = {}
    needs: list[list[_Job]] = []
    for place, (model, folds) in enumerate(wanted):
        needs.append([])
        for own_folds, own_seed in separate_fits(model, folds, seed):
            key = (id(folds), own_seed) if model in ORACLES else place
            needs[-1].append(job := jobs.setdefault(key, _Job(own_folds, own_seed)))
            job.models.append(model)
    # joblib pickles a job later, in a thread of its own, while this one fills the ratings' caches.
    pickled = pickle.dumps(ratings)
    results = _workers(start_worker)(
        delayed(_fit)(pickled, job.models, job.folds, job.seed) for job in jobs.values()
    )

    def joined(model: ModelName, own: list[_Job]) -> Generator[FitProgress, None, Predictions]:
        whole = Predictions.empty(len(ratings))
        for number, job in enumerate(own):
            job.parts = job.parts or next(results)  # They come in the order first needed.
            steps, found = job.parts.pop(model)
            yield from (replace(s, fraction=(number + s.fraction) / len(own)) for s in steps)
            whole = whole.joined(found)
        return whole

    for (model, _), own in zip(wanted, needs, strict=True):
        yield joined(model, own)
    next(results, None)  # Or joblib takes the run for abandoned.


def _workers(start_worker: StartWorker | None) -> Parallel:
    """joblib keeps the same processes for as long as it is asked for the same."""
    return Parallel(
        min(cpu_count(), _MOST_WORKERS),
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=start_worker,
        initargs=(os.getpid(),),
        idle_worker_timeout=_IDLE_S,
    )


def _load() -> None:
    import_module("scipy.optimize")


def _fit(
    pickled: bytes, models: list[ModelName], folds: Sequence[Fold], seed: int
) -> dict[ModelName, _Part]:
    with one_thread():
        fittings = fit_together(pickle.loads(pickled), models, folds, seed)
        return dict(zip(models, map(_finished, fittings), strict=True))


def _finished(fitting: Generator[FitProgress, None, Predictions]) -> _Part:
    steps: list[FitProgress] = []

    def keep(step: FitProgress) -> tuple[()]:
        steps.append(step)
        return ()

    return steps, finish(relay(fitting, keep))
