"""Which stage follows which, from the attract screen round to the attract screen."""

from collections import deque
from dataclasses import replace
from importlib.metadata import version
from itertools import dropwhile
from random import Random

from study.design.settings import KioskSettings
from study.protocol.outline import PreviewStart
from study.protocol.pending_writes import PendingWrites
from study.protocol.schedule import Schedule
from study.protocol.screens import (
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
from study.protocol.stages.pages import (
    LAST_PAGES_GUARD_S,
    AttractStage,
    ConsentStage,
    DebriefingStage,
    TimedStage,
)
from study.protocol.stages.stage import ActiveVisit, Stage
from study.records import (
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
    """The order of the stages, and the records of a visit's beginning and end.

    `stage` is what is on show. If that is a dialogue, `covered` is the stage beneath it.
    """

    def __init__(
        self,
        setup: Setup,
        writes: PendingWrites,
        source: Source,
        seed: int | None,
        start: PreviewStart,
    ) -> None:
        self._setup = setup
        self.times = setup.settings.kiosk
        if source == Source.SIMULATED:
            # Simulated people never walk away, however short the study's patience.
            in_a_row = self.times.timeouts_in_a_row
            self.times = KioskSettings(idle_s=3600, consent_idle_s=3600, timeouts_in_a_row=in_a_row)
        self._writes = writes
        self._source = source
        self._start = start
        self._rng = Random(seed)
        self._version = version("atrium-study")
        store = writes.store
        with store.transaction():
            store.require_kind(simulated=source == Source.SIMULATED)
            self._configuration = store.add_configuration(setup.configuration())
            for clip in setup.clips:
                store.add_clip(clip)
        self.schedule = Schedule(setup.clips, setup.design, store)
        self.active_visit: ActiveVisit | None = None
        self.ahead: deque[Stage] = deque()
        self.covered: Stage | None = None
        self.length_s = 0.0
        self._attract()

    def take_up(self, setup: Setup) -> bool:
        """Use other clips from the next visit on. False if it has to wait for one to end."""
        if self.active_visit or isinstance(self.stage.screen, OutOfOrder):
            return False
        store, broken = self._writes.store, self.schedule.broken
        for clip in setup.clips:
            store.add_clip(clip)
        self._setup, self.schedule = setup, Schedule(setup.clips, setup.design, store)
        self.schedule.broken = broken
        return True

    def open(self, now: float) -> None:
        """Go to the step at which a preview is to start, if there is one."""
        start = self._start
        if start.step == "attract" or not (start.step or start.language):
            return
        self._ask_consent(start.language or self._setup.design.languages[0])
        if start.step not in (None, "consent"):
            self._begin(now, start.step)
            if start.step == "thanks":
                self._thank(Ending.SAVED, now)
            self.move_on(now)

    @property
    def visit_id(self) -> str | None:
        stage = self.covered or self.stage
        if isinstance(stage, DebriefingStage):
            return stage.visit
        return self.active_visit.id if self.active_visit else None

    def _attract(self) -> None:
        self.code: str | None = None
        self.visit_setup = self._setup
        self.stage: Stage = AttractStage(self._setup.design.languages)

    def _ask_consent(self, language: str | None) -> None:
        self.code = deletion_code()
        self.visit_setup = replace(self._setup, language=language)
        self.stage = ConsentStage(len(self._setup.settings.consent.tick_boxes))

    def log(self, kind: str, detail: str = "") -> None:
        self._writes.log(kind, self.active_visit.id if self.active_visit else None, detail)

    def move_on(self, now: float) -> None:
        """Leave each stage that is done, and ask after somebody who has stopped answering."""
        while self.stage.done:
            self._leave(self.stage, now)
        if self.active_visit and self.active_visit.missed >= self.times.timeouts_in_a_row:
            self.ask_still_there(now)

    def _leave(self, stage: Stage, now: float) -> None:
        if isinstance(stage, TimedStage) and self.covered:
            self._close_dialogue(stage.choice, now)
        elif self.active_visit:
            self._next_stage(now)
        elif isinstance(stage, DebriefingStage):
            if stage.visit and stage.ending == Ending.DELETED:
                self._writes.withdraw(stage.visit)
            self._thank(stage.ending, now)
        elif isinstance(stage.screen, OutOfOrder):
            self._retry()
        elif isinstance(stage.screen, Thanks):
            self._attract()
        elif isinstance(stage, AttractStage):
            self._ask_consent(stage.language)
        elif isinstance(stage, ConsentStage) and stage.agreed:
            self._begin(now)
        else:
            self._writes.add(Refusal())
            self._thank(Ending.DECLINED, now)

    def _begin(self, now: float, step: str | None = None) -> None:
        seed = self._rng.getrandbits(31)
        rng, language = Random(seed), self.visit_setup.language
        plan = self.schedule.plan(rng, self._start.condition)
        setup = self._setup.for_visit(plan.condition, language)
        visit = ActiveVisit(random_id(), setup, plan, self.schedule, rng)
        stages = list(script(visit))
        if not (trials := sum(stage.trials for stage in stages)):
            self.break_down(Trouble.NO_CLIPS, "", now)
            return
        visit.writes = self._writes
        self.active_visit, self.visit_setup = visit, setup
        self.ahead = deque(dropwhile(lambda stage: step and stage.step != step, stages))
        self.length_s = sum(stage.remaining_s() for stage in stages)
        self._writes.add(
            Visit(
                id=visit.id,
                source=self._source,
                configuration=self._configuration,
                code=self.code,
                started_at=self._writes.timestamp(),
                seed=seed,
                app_version=self._version,
                kiosk=self._writes.kiosk,
                condition=plan.condition,
                block_order=plan.block_order,
                agent_order=plan.agent_order,
                language=language,
                debriefed=False if setup.settings.debriefing.text.strip() else None,
                planned_trials=trials,
            )
        )
        self._next_stage(now)

    def _next_stage(self, now: float) -> None:
        assert self.active_visit is not None
        before = self.stage
        if self.active_visit.screened_out:
            self._finish(VisitStatus.SCREENED_OUT, Ending.ENDED, now)
            return
        if before.back_to:
            self.ahead.extendleft((before, before.back_to))
        if not self.ahead:
            self._update(stage="thanks")
            self._finish(VisitStatus.COMPLETED, Ending.SAVED, now)
            return
        self.stage = self.ahead.popleft()
        if self.stage.name != before.name:
            self._update(stage=self.stage.name)
        self.stage.enter()

    def _update(self, **changes: object) -> None:
        if self.active_visit:
            self._writes.later(self._writes.store.update_visit, self.active_visit.id, **changes)

    def _end(self, status: VisitStatus | None) -> None:
        """Close the visit, if there is one. It has no `status` if it has been deleted."""
        if status:
            self._update(status=status, ended_at=self._writes.timestamp())
        self.active_visit = self.covered = None
        self.ahead.clear()

    def _finish(self, status: VisitStatus | None, ending: Ending, now: float) -> None:
        """Close the visit while its participant is there, to be debriefed and thanked.

        It is closed first, so that walking away from the debriefing changes nothing.
        """
        kept = self.visit_id if status else None
        debriefs = bool(self._setup.settings.debriefing.text.strip())
        if debriefs and kept:
            self._update(debriefed=True)
        self._end(status)
        if debriefs:
            self.stage = DebriefingStage(kept, ending)
        else:
            self._thank(ending, now)

    def _thank(self, ending: Ending, now: float) -> None:
        seconds = self.times.thanks_s
        if not ending.keeps_answers:
            self.code, seconds = None, min(seconds, _FAREWELL_S)
        self.stage = TimedStage(Thanks(ending), now, seconds, Button.NEXT)
        if self.code:
            self.stage.guard_s = LAST_PAGES_GUARD_S

    def abandon(self) -> None:
        if self.active_visit and self._setup.settings.visit.delete_abandoned:
            self._writes.later(self._writes.store.delete_visit, self.active_visit.id)
            self._end(None)
        self._end(VisitStatus.ABANDONED)
        self._attract()

    def interrupt(self) -> None:
        self._end(VisitStatus.INTERRUPTED)
        self._attract()

    def ask_still_there(self, now: float) -> None:
        if self.active_visit:
            self.active_visit.missed = 0
            self.log("still_there")
        self._cover(TimedStage(StillThere(), now, self.times.still_there_s, Button.YES, Button.NO))

    def ask_to_stop(self, now: float) -> None:
        choices = Button.BACK, Button.KEEP, Button.DELETE
        self._cover(TimedStage(ConfirmStop(), now, self.times.idle_s, *choices))

    def _cover(self, dialogue: TimedStage) -> None:
        self.covered = self.covered or self.stage
        self.covered.cover()
        self.stage = dialogue

    def _close_dialogue(self, choice: object, now: float) -> None:
        if choice in (Button.YES, Button.BACK) and self.covered:
            self.stage, self.covered = self.covered, None
        elif choice == Button.KEEP:
            self._finish(VisitStatus.STOPPED, Ending.SAVED, now)
        elif choice == Button.DELETE and self.active_visit:
            self._writes.withdraw(self.active_visit.id)
            self._finish(None, Ending.DELETED, now)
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
