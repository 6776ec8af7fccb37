"""Running independent jobs on several cores."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from joblib import Parallel, delayed, effective_n_jobs

from app.analysis.findings import Progress
from study.robots.simulation import Simulation
from study.robots.tasks import find_task

Job = Callable[[], object]


def run_jobs(doing: str, jobs: Sequence[Job], workers: int) -> Iterator[Progress]:
    """`workers` is a number of processes, or -1 for one a core."""
    if not jobs:
        return
    yield Progress(0, f"{doing}: 0 of {len(jobs)}")
    parallel = Parallel(min(effective_n_jobs(workers), len(jobs)), return_as="generator_unordered")
    for done, _ in enumerate(parallel(delayed(job)() for job in jobs), start=1):
        yield Progress(done / len(jobs), f"{doing}: {done} of {len(jobs)}")


@cache
def simulation_of(task: str) -> Simulation:
    """Building an environment takes seconds, so each process keeps those that it has built."""
    return Simulation(find_task(task))
