"""A study's planned size, and the record of each time that its tests were seen before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from study.folder import Study
from study.frames import Frames, fitted
from study.records import Event, VisitStatus
from study.store import Store

_EARLY_LOOK = "tests_seen_early"


@dataclass(frozen=True)
class PlannedSize:
    """Completed visits that count, against the plan. `planned` is 0 where there is none.

    `early_looks` holds the number completed at each, and `earlier_plans` any other planned size
    that a visit ran under.
    """

    completed: int
    planned: int = 0
    early_looks: Sequence[int] = ()
    earlier_plans: Sequence[int] = ()

    @classmethod
    def read(cls, frames: Frames, planned: int) -> "PlannedSize":
        """Of the whole study, whichever condition is being looked at."""
        visits = frames.participants
        counting = fitted(visits.assign(left_out=visits["left_out"].replace("filtered", None)))
        plans = {
            (configuration.get("settings") or {}).get("analysis", {}).get("planned_participants", 0)
            for configuration in frames.configurations.values()
        }
        return cls(
            int((counting["status"] == VisitStatus.COMPLETED).sum()),
            planned,
            _early_looks(frames.store),
            sorted(plans - {0, planned}),
        )

    @property
    def is_short(self) -> bool:
        return self.completed < self.planned

    @property
    def shows_tests(self) -> bool:
        """A request holds until the next visit is completed, so that no p-value can be watched."""
        return not self.is_short or self.completed in self.early_looks


def record_early_look(study: Study, size: PlannedSize) -> PlannedSize:
    """As an event, so that it travels with merges and exports."""
    if size.shows_tests:
        return size
    with study.open_store() as store, store.transaction():
        store.add(Event(kind=_EARLY_LOOK, detail=str(size.completed)))
    return replace(size, early_looks=sorted([*size.early_looks, size.completed]))


def _early_looks(store: Store) -> list[int]:
    details = {event.detail for event in store.records(Event, kind=_EARLY_LOOK)}
    return sorted(int(detail) for detail in details if detail.isdecimal())
