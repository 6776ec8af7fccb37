"""Many runs, in parallel, each kept on disk so that an interrupted sweep resumes."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from joblib import Memory, Parallel, delayed

T = TypeVar("T")


class Sweep:
    """A runner of many cases. With no `cache` folder, nothing is kept."""

    def __init__(self, cache: Path | None, jobs: int = -1) -> None:
        self._memory = Memory(cache and cache / _code_version(), verbose=0)
        self._jobs = jobs

    def one(self, run: Callable[..., T], **arguments: Any) -> T:
        return self._memory.cache(run)(**arguments)

    def each(self, run: Callable[..., T], cases: Sequence[Mapping[str, Any]]) -> Iterator[T]:
        """The results in the order of `cases`, each as soon as it is ready."""
        kept = delayed(self._memory.cache(run))
        parallel = Parallel(self._jobs, return_as="generator", max_nbytes=None)
        return parallel(kept(**case) for case in cases)


def _code_version() -> str:
    """joblib notices a change to a run's own code, but not to the code that it calls."""
    digest = hashlib.sha256()
    for package in ("inference", "mobt", "worlds"):
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
