"""Walking simulated participants through the protocol, on a clock that need not be waited for."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.analysis.findings import Progress
from app.simulation.person import Person
from app.simulation.truth import Truth
from study.errors import StudyError
from study.folder import Study
from study.protocol import Button, ManualClock, Setup, VisitMachine, screens
from study.protocol.machine import DOUBLE_PRESS_S
from study.records import Source

if TYPE_CHECKING:
    from app.analysis.mobt.suggestions import Suggester


def simulate(
    study: Study,
    participants: int,
    seed: int = 0,
    traits_matter: bool = False,
    oracle: Path | None = None,
) -> Iterator[Progress]:
    """Add finished visits, yielding after each. `oracle` is a saved CHARM model that rates."""
    setup, new_person = Setup.read(study), _people(traits_matter, oracle)
    with study.open_store() as store:
        store.require_kind(simulated=True)
        truth = Truth(setup, store)
        # A second run with one seed must bring new people, not the first run's twins.
        rng = np.random.default_rng([seed, store.scalar("SELECT count(*) FROM visits")])
        protocol = VisitMachine(
            setup,
            store,
            ManualClock(start=datetime.now().astimezone()),
            source=Source.SIMULATED,
            kiosk="simulated",
            seed=int(rng.integers(2**32)),
        )
        suggester, next_refill = _suggester(study, setup, seed), 0.0
        for done in range(1, participants + 1):
            person = new_person(truth, setup.questionnaire.items, rng)
            with store.transaction():
                _visit(protocol, person)
            # A refit takes as long as thirty visits, so a large crowd has them less and less often.
            if suggester and done >= next_refill:
                suggester.refill(store)
                next_refill = done * 1.1
            yield Progress(done / participants, f"{done} of {participants} simulated participants")


def _suggester(study: Study, setup: Setup, seed: int) -> "Suggester | None":
    if not setup.settings.comparisons.active:
        return None
    from app.analysis.mobt.suggestions import Suggester

    return Suggester(study, seed)


def _people(traits_matter: bool, oracle: Path | None) -> Callable[..., Person]:
    if oracle is None:
        return partial(Person, traits_matter=traits_matter)
    if traits_matter:
        raise StudyError("An oracle decides how far traits matter, so --traits-matter cannot.")
    from app.analysis.charm.reading import SceneCache
    from app.simulation.oracle_person import OraclePerson
    from modeling.charm import Oracle

    return partial(OraclePerson, oracle=Oracle.load(oracle), book=SceneCache())


def _visit(protocol: VisitMachine, person: Person) -> None:
    while True:
        screen = protocol.screen
        if (decision := _decide(screen, person)) is None:
            protocol.wait()
            continue
        choice, delay_s = decision
        protocol.wait(max(delay_s, DOUBLE_PRESS_S))
        if protocol.screen == screen:  # Otherwise the prompt timed out meanwhile.
            protocol.press(choice)
        if isinstance(screen, screens.Thanks):
            return


def _decide(screen: screens.Screen, person: Person) -> tuple[screens.Pressed, float] | None:
    """What to press and after how many seconds, or None to watch."""
    match screen:
        case screens.Rollout(prompt=window):
            return person.rate(window) if window else None
        case screens.Pair(left, right, asking):
            return (person.compare(left, right), 2 * person.pause_s()) if asking else None
        case screens.Question(item):
            return person.responses[item.id], 4 * person.pause_s()
        case screens.Consent(ticked) if not all(ticked):
            return ticked.index(False), 5 * person.pause_s()
        case screens.RepeatQuestion():
            return Button.NO, person.pause_s()
        case screens.StillThere():
            return Button.YES, 0.0
        case screens.OutOfOrder(detail=detail):
            raise StudyError(detail)
    return Button.NEXT, 3 * person.pause_s()
