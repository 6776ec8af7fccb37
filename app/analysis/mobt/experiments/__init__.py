"""The paper's experiments and our own, each a generator of findings."""

from collections.abc import Iterator
from pathlib import Path

from app.analysis.findings import Finding, Role, Statement
from app.analysis.mobt.experiments import curves, extensions, rewards
from app.analysis.mobt.experiments.setup import FIRST_SEED, ExperimentSetup
from modeling.errors import ModelError
from modeling.worlds.hopper import NOT_INSTALLED
from modeling.worlds.sweep import Sweep

_EXPERIMENTS = {
    "reward": rewards.reward,
    "samples": curves.samples,
    "baselines": rewards.baselines,
    "lqr": curves.lqr_front,
    "mistakes": curves.mistakes,
    "accuracy": extensions.accuracy,
    "teachers": extensions.teachers,
    "objectives": extensions.objectives,
    "intervals": extensions.intervals,
    "active": extensions.active,
    "people": extensions.people,
}


def run(
    name: str,
    quick: bool = False,
    cache: Path | None = None,
    jobs: int = -1,
    first_seed: int | None = None,
    seeds: int | None = None,
) -> Iterator[Finding]:
    """Finished runs are kept under `cache`, so that an interrupted experiment resumes."""
    if name not in _EXPERIMENTS:
        raise ModelError(f"No experiment {name!r}. They are: {', '.join(_EXPERIMENTS)}.")
    seed = FIRST_SEED if first_seed is None else first_seed
    return _findings(ExperimentSetup(name, quick, Sweep(cache, 1 if quick else jobs), seed, seeds))


def _findings(setup: ExperimentSetup) -> Iterator[Finding]:
    yield from _EXPERIMENTS[setup.name](setup)
    if setup.lacked_hopper:
        yield Statement("mobt.hopper", Role.SHORTFALL, NOT_INSTALLED)
    if setup.quick:
        text = "This is the quick size, with few labels and one seed: a preview, not a measurement."
        yield Statement("mobt.quick", Role.LIMIT, text)
