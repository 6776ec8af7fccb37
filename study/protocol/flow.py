"""Which stage follows which, from the attract screen round to the attract screen."""

from collections import deque
from importlib.metadata import version
from random import Random

from study.protocol.pages import ConsentStage, TimedStage
from study.protocol.pending_writes import PendingWrites
from study.protocol.schedule import Schedule, windows
from study.protocol.screens import (
    Attract,
    Button,
    ConfirmStop,
    Ending,
    OutOfOrder,
    StillThere,
    Thanks,
    Trouble,
)
from study.protocol.script import script
from study.protocol.setup import Setup
from study.protocol.stage import ActiveVisit, Stage
from study.records import (
    DeletionReason,
    Refusal,
    Source,
    Visit,
    VisitStatus,
    deletion_code,
    random_id,
)

RETRY_S = 30.0
_FAREWELL_S = 5.0


class VisitFlow:
    """`stage` is what is on show. If that is a dialogue, `covered` is the stage beneath it."""

    def __init__(
        self, setup: Setup, writes: PendingWrites, source: Source, seed: int | None
    ) -> None:
        self._setup = setup
        self._times = setup.settings.kiosk
        self._writes = writes
        self._source = source
        self._rng = Random(seed)
        self._version = version("atrium-study")
        store = writes.store
        with store.transaction():
            store.require_kind(simulated=source == Source.SIMULATED)
            self._configuration = store.add_configuration(setup.configuration())
            for clip in setup.clips:
                store.add_clip(clip)
        self.schedule = Schedule(setup.clips, setup.settings, store)
        self.active_visit: ActiveVisit | None = None
        self.ahead: deque[Stage] = deque()
        self.covered: Stage | None = None
        self.length_s = 0.0
        self._attract()

    def _attract(self) -> None:
        self.code: str | None = None
        self.stage = Stage("attract", Attract())

    def log(self, kind: str, detail: str = "") -> None:
        self._writes.log(kind, self.active_visit.id if self.active_visit else None, detail)

    def move_on(self, now: float) -> None:
        """Leave each stage that is done, and ask after somebody who has stopped answering."""
        while self.stage.done:
            self._leave(self.stage, now)
        if self.active_visit and self.active_visit.missed >= self._times.timeouts_in_a_row:
            self.ask_still_there(now)

    def _leave(self, stage: Stage, now: float) -> None:
        if isinstance(stage, TimedStage) and self.covered:
            self._close_dialogue(stage.choice, now)
        elif self.active_visit:
            self._next_stage(now)
        elif isinstance(stage.screen, OutOfOrder):
            self._retry()
        elif isinstance(stage.screen, Thanks):
            self._attract()
        elif isinstance(stage.screen, Attract):
            self.code = deletion_code()
            self.stage = ConsentStage(len(self._setup.settings.consent.tick_boxes))
        elif isinstance(stage, ConsentStage) and stage.agreed:
            self._begin(now)
        else:
            self._writes.add(Refusal())
            self._thank(Ending.DECLINED, now)

    def _begin(self, now: float) -> None:
        seed = self._rng.getrandbits(31)
        rng = Random(seed)
        plan = self.schedule.plan(rng)
        if not (plan.rollouts or plan.comparisons):
            self.break_down(Trouble.NO_CLIPS, "", now)
            return
        self.active_visit = ActiveVisit(
            random_id(), self._setup, plan, self.schedule, self._writes, rng
        )
        self.ahead = deque(script(self.active_visit))
        self.length_s = sum(stage.remaining_s() for stage in self.ahead)
        ratings = sum(len(windows(clip, self._setup.settings)) for clip in plan.rollouts)
        self._writes.add(
            Visit(
                id=self.active_visit.id,
                source=self._source,
                configuration=self._configuration,
                code=self.code,
                started_at=self._writes.timestamp(),
                seed=seed,
                app_version=self._version,
                kiosk=self._writes.kiosk,
                condition=plan.condition,
                block_order=plan.block_order,
                planned_trials=ratings + plan.comparisons,
            )
        )
        self._next_stage(now)

    def _next_stage(self, now: float) -> None:
        if not self.ahead:
            self._update(stage="thanks")
            self._end(VisitStatus.COMPLETED)
            self._thank(Ending.SAVED, now)
            return
        before, self.stage = self.stage, self.ahead.popleft()
        if self.stage.name != before.name:
            self._update(stage=self.stage.name)
        self.stage.enter()

    def _update(self, **changes: object) -> None:
        if self.active_visit:
            self._writes.later(self._writes.store.update_visit, self.active_visit.id, **changes)

    def _end(self, status: VisitStatus | None) -> None:
        """With no status, the visit is deleted."""
        if status:
            self._update(status=status, ended_at=self._writes.timestamp())
        elif self.active_visit:
            self._writes.later(
                self._writes.store.delete_visit, self.active_visit.id, DeletionReason.WITHDRAWN
            )
        self.active_visit = self.covered = None
        self.ahead.clear()

    def _thank(self, ending: Ending, now: float) -> None:
        seconds = self._times.thanks_s
        if ending != Ending.SAVED:
            self.code, seconds = None, min(seconds, _FAREWELL_S)
        self.stage = TimedStage(Thanks(ending), now, seconds, Button.NEXT)

    def abandon(self) -> None:
        self._end(None if self._setup.settings.visit.delete_abandoned else VisitStatus.ABANDONED)
        self._attract()

    def interrupt(self) -> None:
        self._end(VisitStatus.INTERRUPTED)
        self._attract()

    def ask_still_there(self, now: float) -> None:
        if self.active_visit:
            self.active_visit.missed = 0
            self.log("still_there")
        self._cover(TimedStage(StillThere(), now, self._times.still_there_s, Button.YES, Button.NO))

    def ask_to_stop(self, now: float) -> None:
        choices = Button.BACK, Button.KEEP, Button.DELETE
        self._cover(TimedStage(ConfirmStop(), now, self._times.idle_s, *choices))

    def _cover(self, dialogue: TimedStage) -> None:
        self.covered = self.covered or self.stage
        self.covered.cover()
        self.stage = dialogue

    def _close_dialogue(self, choice: object, now: float) -> None:
        if choice in (Button.YES, Button.BACK) and self.covered:
            self.stage, self.covered = self.covered, None
        elif choice == Button.KEEP:
            self._end(VisitStatus.STOPPED)
            self._thank(Ending.SAVED, now)
        elif choice == Button.DELETE:
            self._end(None)
            self._thank(Ending.DELETED, now)
        else:
            self.abandon()

    def break_down(
        self, trouble: Trouble, detail: str, now: float, code: str | None = None
    ) -> None:
        """Stop taking answers. `code` is that of a visit which was cut short."""
        self.active_visit = self.covered = None
        self.code = code
        self.ahead.clear()
        self.stage = TimedStage(OutOfOrder(trouble, detail), now, RETRY_S)

    def _retry(self) -> None:
        """If these writes fail too, the protocol breaks down again before anything is shown."""
        self._writes.later(self._writes.store.close_unfinished)
        self._writes.log("resumed")
        self.schedule.broken.clear()
        self._attract()
