"""Walking simulated participants through the protocol, on a clock that need not be waited for."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.analysis.findings import Progress
from app.simulation.decisions import decide
from app.simulation.person import Person
from app.simulation.teacher import Teacher, TeacherChoice
from app.simulation.truth import PlantedDifference, Truth
from study.errors import StudyError
from study.folder import Study
from study.protocol import ManualClock, Setup, VisitMachine, screens
from study.protocol.stages.stage import DOUBLE_PRESS_S
from study.records import Source, Visit

if TYPE_CHECKING:
    from app.analysis.reward.suggestions import Suggester

_LARGEST_GROUP = 100


def simulate(
    study: Study,
    participants: int,
    seed: int = 0,
    traits_matter: bool = False,
    oracle: Path | None = None,
    planted: PlantedDifference | None = None,
    teacher: TeacherChoice | None = None,
) -> Iterator[Progress]:
    """Add finished visits, yielding for each once it is stored.

    `oracle` is a saved CHARM model that rates.
    """
    if oracle and planted:
        raise StudyError("An oracle decides the ratings, so no difference can be planted in them.")
    setup, new_person = Setup.read(study), _people(traits_matter, oracle)
    with study.open_store() as store:
        store.require_kind(simulated=True)
        truth = Truth(setup, store, planted, None if teacher is None else Teacher.of(teacher))
        # A second run with one seed must bring new people, not the first run's twins.
        rng = np.random.default_rng([seed, store.count(Visit)])
        protocol = VisitMachine(
            setup,
            store,
            ManualClock(start=datetime.now().astimezone()),
            source=Source.SIMULATED,
            kiosk="simulated",
            seed=int(rng.integers(2**32)),
        )
        suggester, next_refill = _suggester(study, setup, seed), 0.0
        store.enlarge_cache()
        done = 0
        while done < participants:
            # A commit costs as much as a visit, so a large crowd comes in ever larger groups.
            group = min(1 + done // 100 * 10, _LARGEST_GROUP, participants - done)
            if suggester:
                group = min(group, max(1, ceil(next_refill - done)))
            with store.transaction():
                for _ in range(group):
                    with protocol.saving_at_end():
                        _visit(protocol, new_person(truth, setup, rng))
            before, done = done, done + group
            # A refit takes as long as thirty visits, so a large crowd has them less and less often.
            if suggester and done >= next_refill:
                suggester.refill(store)
                next_refill = done * 1.1
            for n in range(before + 1, done + 1):
                yield Progress(n / participants, f"{n} of {participants} simulated participants")


def _suggester(study: Study, setup: Setup, seed: int) -> "Suggester | None":
    if not setup.settings.comparisons.active:
        return None
    from app.analysis.reward.suggestions import Suggester

    return Suggester(study, seed)


def _people(traits_matter: bool, oracle: Path | None) -> Callable[..., Person]:
    if oracle is None:
        return partial(Person, traits_matter=traits_matter)
    if traits_matter:
        raise StudyError("An oracle decides how far traits matter, so --traits-matter cannot.")
    from app.analysis.charm.reading import SceneCache
    from app.simulation.oracle_person import OraclePerson
    from modeling.charm import Oracle

    return partial(OraclePerson, oracle=Oracle.load(oracle), scenes=SceneCache())


def _visit(protocol: VisitMachine, person: Person) -> None:
    while True:
        screen, person.setup = protocol.screen, protocol.visit_setup
        if (decision := decide(screen, person)) is None:
            protocol.wait()
            continue
        choice, delay_s = decision
        protocol.wait(max(delay_s, DOUBLE_PRESS_S, protocol.guarded_s + 1e-6))
        if protocol.screen is screen:  # Otherwise the prompt timed out meanwhile.
            protocol.press(choice)
        if isinstance(screen, screens.Thanks):
            return
