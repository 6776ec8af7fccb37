"""Two segments side by side, and the choice between them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from statistics import fmean

from study.clips.clip import Clip
from study.protocol.clock import Flag
from study.protocol.screens import PRACTICE_DONE, Button, Instructions, Pair, PlayableSegment
from study.protocol.stages.stage import ActiveVisit, Press, Stage, TrialStage
from study.records import TrialStatus
from study.trials.comparisons import Comparison, Outcome, PairSource

DECISION_S = 5.0  # An estimate.
# In a study with more tasks, the caption alone names the others.
_MOST_OVERVIEWS = 3


def comparison_stages(visit: ActiveVisit) -> Iterator[Stage]:
    """The visit's pairs, with their instructions."""
    if not visit.plan.comparisons:
        return
    practice, settings = visit.setup.settings.visit.practice, visit.setup.settings.comparisons
    clips = [clip for clip in visit.setup.clips if visit.schedule.is_compared(visit.plan, clip)]
    tasks = sorted({clip.task for clip in clips})
    visit.rng.shuffle(tasks)
    yield from visit.overviews(tasks[:_MOST_OVERVIEWS])
    keys = "comparisons.title", "comparisons.instructions", "comparisons.begin"
    yield Stage("comparisons", Instructions(*keys, "outcomes", practice))

    def shown_s(clip: Clip) -> float:
        whole_s, part_s = clip.steps / clip.fps, settings.segment_steps / clip.fps
        return whole_s if settings.whole_clips else min(whole_s, settings.segment_s or part_s)

    # A pair with sound on either side plays one side after the other.
    silent = fmean(not (settings.whole_clips and clip.sound) for clip in clips)
    length_s = fmean(map(shown_s, clips)) * (2 - silent**2) + DECISION_S
    if practice:
        yield PairStage(visit, 0, length_s)
        yield Stage("comparisons", PRACTICE_DONE)
    turns = visit.schedule.active_turns(visit.plan.comparisons, visit.rng)
    for number, active in enumerate(turns, 1):
        yield PairStage(visit, number, length_s, active=active)


class PairStage(TrialStage):
    """One comparison. Its pair is chosen as late as possible, so that suggestions are fresh."""

    screen: Pair

    def __init__(
        self, visit: ActiveVisit, number: int, length_s: float, *, active: bool = False
    ) -> None:
        """Number 0 is the practice."""
        super().__init__("comparisons", visit, practice=number == 0)
        self._number = number
        self.length_s = length_s
        self.trials = int(not self.practice)
        self._active = active
        self._timeout_s = visit.setup.settings.comparisons.timeout_s
        self._replays = 0

    @cached_property
    def _chosen(self) -> tuple[tuple[PlayableSegment, ...], PairSource | None]:
        visit = self.visit
        choose = partial(visit.schedule.next_pair, visit.plan, rng=visit.rng, active=self._active)
        found = choose(visit.seen | visit.practised) or choose(visit.seen)
        if found is None:
            return (), None
        pair, source = found
        (visit.practised if self.practice else visit.seen).add(frozenset(pair))
        clips = {clip.id: clip for clip in visit.setup.clips}
        return tuple(PlayableSegment(clips[s.clip], s.start, s.stop) for s in pair), source

    def opening(self) -> tuple[PlayableSegment, ...]:
        return self._chosen[0]

    def enter(self) -> None:
        if any(side.clip.id in self.visit.schedule.broken for side in self.opening()):
            del self._chosen
        self.done = not self.opening()
        if not self.done:
            left, right = self.opening()
            total = self.visit.plan.comparisons
            whole = self.visit.setup.settings.comparisons.whole_clips
            sound = whole and (left.clip.sound or right.clip.sound)
            self.screen = Pair(left, right, False, self.practice, self._number, total, sound)
            self._playing_s = self.screen.seconds

    def shown(self, now: float) -> None:
        if self.shown_at is None:
            # The time to decide starts with the prompt's paint, as if the playing had just ended.
            self.origin = now - self._playing_s if self.screen.asking else now
        super().shown(now)

    def played_s(self, now: float) -> float:
        if self.origin is None:
            return self._playing_s if self.screen.asking else 0.0
        return min(now - self.origin, self._playing_s)

    def deadline(self) -> float | None:
        if self.origin is None:
            return None
        return self.origin + self._playing_s + self.screen.asking * self._timeout_s

    def countdown(self) -> tuple[float, float] | None:
        closes = self.deadline()
        return (closes, self._timeout_s) if self.screen.asking and closes is not None else None

    def expire(self) -> None:
        if self.screen.asking:
            self._record(TrialStatus.TIMED_OUT)
        else:
            self._show(asking=True)

    def _show(self, *, asking: bool) -> None:
        self.screen = replace(self.screen, asking=asking)
        self.shown_at = self.origin = None

    def press(self, press: Press) -> bool:
        if not self.screen.asking:
            return False
        if press.choice == Button.REPLAY:
            if self.played_s(press.at) < self._playing_s - 1e-6:
                return False
            self._replays += 1
            self.origin = press.at
            return True
        if press.choice == Button.CANT_TELL:
            self._record(TrialStatus.CANT_TELL, press)
        elif isinstance(press.choice, Outcome):
            self._record(TrialStatus.ANSWERED, press)
        return self.done

    def _record(self, status: TrialStatus, press: Press | None = None) -> None:
        (left, right), source = self._chosen
        writes = self.visit.writes
        if source == PairSource.ACTIVE:
            writes.later(writes.store.drop_suggestion, left.by_id, right.by_id)
            writes.later(writes.store.drop_suggestion, right.by_id, left.by_id)
        elif not self.practice:
            self.visit.schedule.count_random_pair((left.by_id, right.by_id))
        writes.add(
            Comparison(
                left_clip=left.clip.id,
                left_start=left.start,
                left_stop=left.stop,
                right_clip=right.clip.id,
                right_start=right.start,
                right_stop=right.stop,
                outcome=press.choice if press and isinstance(press.choice, Outcome) else None,
                decision_s=self.elapsed_s(press),
                replays=self._replays,
                chosen_by=source,
                flag=self.flag,
                **self.visit.next_trial(status, press, practice=self.practice),
            )
        )
        self.done = True

    def skip(self, clip: Clip) -> None:
        if clip in (self.screen.left.clip, self.screen.right.clip):
            self._record(TrialStatus.SKIPPED)

    def cover(self) -> None:
        if self.screen.asking:
            self.disturb(Flag.INTERRUPTED)
            self._replays += 1
        self._show(asking=False)
