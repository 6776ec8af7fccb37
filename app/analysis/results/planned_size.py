"""A study's planned size, and the record of each time that its tests were seen before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.analysis.kept.inputs import EARLY_LOOK
from study.folder import Study
from study.frames import Frames, fitted, read_frames
from study.records import Event, VisitStatus
from study.store import Store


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
        store.add(Event(kind=EARLY_LOOK, detail=str(size.completed)))
    return replace(size, early_looks=sorted([*size.early_looks, size.completed]))


def renew_early_look(study: Study) -> None:
    """Let the tests be seen at the study's present size, if they have ever been seen early."""
    planned = study.settings().analysis.planned_participants
    with read_frames(study) as frames:
        size = PlannedSize.read(frames, planned)
    if size.early_looks:
        record_early_look(study, size)


def _early_looks(store: Store) -> list[int]:
    details = {event.detail for event in store.records(Event, kind=EARLY_LOOK)}
    return sorted(int(detail) for detail in details if detail.isdecimal())
