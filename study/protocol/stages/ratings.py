"""A rollout, rated whole or window by window."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from study.clips.clip import Clip, Segment
from study.design.questionnaire import When
from study.design.settings import Pausing
from study.protocol.clock import Flag
from study.protocol.screens import PRACTICE_DONE, Instructions, PlayableSegment, Rollout
from study.protocol.segments import windows
from study.protocol.stages.questions import page_stages
from study.protocol.stages.stage import ActiveVisit, Press, Stage, TrialStage
from study.records import TrialStatus
from study.trials.ratings import RATING_LABELS, Rating

# In the CHARM study's data, a prompt was open for a mean of 1.4 s, timeouts included.
PROMPT_S = 1.4


def rating_stages(visit: ActiveVisit) -> Iterator[Stage]:
    """The visit's rollouts, with their instructions and the pages after each clip and agent."""
    rollouts, by_agent = visit.plan.rollouts, visit.plan.agent_order is not None
    runs = [list(run) for _, run in groupby(rollouts, lambda clip: by_agent and clip.agent)]
    for turn, run in enumerate(runs, 1):
        for number, clip in enumerate(run, 1):
            overview = list(visit.overviews([clip.task]))
            yield from overview
            if clip == rollouts[0]:
                yield from _opening(visit)
            if by_agent and number == 1:
                yield _notice("agent_", "text", number=turn, total=len(runs))
            elif number > 1 and not overview:
                # Within one agent's clips, "Robot 2 of 4" would tell of a robot that is not there.
                whole = by_agent or visit.setup.settings.ratings.whole_clips
                yield _notice("whole_" * whole + "next_", "text", number=number, total=len(run))
            yield RolloutStage(visit, clip, windows(clip, visit.setup.settings))
            yield from page_stages(visit, When.AFTER_CLIP, [clip])
        yield from page_stages(visit, When.AFTER_AGENT, run)


def _notice(
    prefix: str, text: str, *, practice: bool = False, number: int = 0, total: int = 0
) -> Stage:
    keys = f"ratings.{prefix}title", f"ratings.{prefix}{text}", "ratings.begin"
    return Stage("ratings", Instructions(*keys, "faces", practice, number, total))


def _opening(visit: ActiveVisit) -> Iterator[Stage]:
    settings = visit.setup.settings
    prefix = "whole_" * settings.ratings.whole_clips
    yield _notice(prefix, "instructions", practice=settings.visit.practice)
    if settings.visit.practice:
        other = visit.schedule.practice_clip(visit.plan, visit.rng)
        parts = windows(other, settings)
        yield RolloutStage(visit, other, [parts[len(parts) // 3]], practice=True)
        yield Stage("ratings", PRACTICE_DONE)


class RolloutStage(TrialStage):
    """One clip, with a prompt after each of its windows.

    `_playing` is the window that has yet to end, and `_asked` the one whose prompt is open.
    """

    def __init__(
        self,
        visit: ActiveVisit,
        clip: Clip,
        windows: Sequence[Segment],
        *,
        practice: bool = False,
    ) -> None:
        super().__init__("ratings", visit, practice=practice)
        self._settings = visit.setup.settings.ratings
        self._pauses = self._settings.conditions[0] == Pausing.PAUSED
        self.trials = 0 if practice else len(windows)
        self._clip = clip
        self._windows = windows
        self._whole = PlayableSegment(clip, windows[0].start, windows[-1].stop)
        self._playing = 0
        self._asked: int | None = None
        self._ask(None)

    def enter(self) -> None:
        if self._clip.id in self.visit.schedule.broken:
            self.skip(self._clip)

    def opening(self) -> tuple[PlayableSegment, ...]:
        return (self._whole,)

    def _ask(self, index: int | None) -> None:
        self._asked, self.shown_at = index, None
        window = None if index is None else self._windows[index]
        prompt = PlayableSegment(self._clip, window.start, window.stop) if window else None
        sound = self._settings.whole_clips and self._clip.sound
        self.screen = Rollout(self._whole, prompt, self.practice, sound)

    def _offset_s(self, index: int) -> float:
        """How far into the video a window starts. One past the last starts at its end."""
        step = self._windows[index].start if index < len(self._windows) else self._whole.stop
        return (step - self._whole.start) / self._clip.fps

    def shown(self, now: float) -> None:
        super().shown(now)
        if self.origin is None and self._asked is None:
            self.origin = now - self._offset_s(self._playing)

    def played_s(self, now: float) -> float:
        if self.origin is not None:
            return min(now - self.origin, self._offset_s(self._playing + 1))
        # A prompt holds the last frame of its window; a window about to play shows its first.
        return self._offset_s(self._playing) + (1e-4 if self._asked is None else 0.0)

    def countdown(self) -> tuple[float, float] | None:
        if self._asked is None or self.shown_at is None:
            return None
        return self.shown_at + self._settings.timeout_s, self._settings.timeout_s

    def _window_ends(self) -> float | None:
        if self.origin is None or self._playing == len(self._windows):
            return None
        return self.origin + self._offset_s(self._playing + 1)

    def deadline(self) -> float | None:
        closes, ends = self.countdown(), self._window_ends()
        if closes is None:
            return ends
        return closes[0] if ends is None else min(ends, closes[0])

    def expire(self) -> None:
        if self.deadline() != self._window_ends():
            self._close_prompt(TrialStatus.TIMED_OUT)
            return
        if self._asked is None:
            self._ask(self._playing)
        self._playing += 1
        if self._pauses:
            self.origin = None

    def press(self, press: Press) -> bool:
        if self._asked is None or press.choice not in RATING_LABELS:
            return False
        self._close_prompt(TrialStatus.ANSWERED, press)
        return True

    def _close_prompt(self, status: TrialStatus, press: Press | None = None) -> None:
        assert self._asked is not None
        self._record(self._asked, status, press)
        for passed in range(self._asked + 1, self._playing):
            self._record(passed, TrialStatus.UNPROMPTED)
        self.flag = None
        self.done = self._playing == len(self._windows)
        self._ask(None)

    def _record(self, index: int, status: TrialStatus, press: Press | None = None) -> None:
        window = self._windows[index]
        length = self._settings.steps_between_prompts(self._clip.steps, self._clip.fps)
        if window.start == 0 and not self.practice:
            self.visit.schedule.count_rollout(self._clip)
        self.visit.writes.add(
            Rating(
                clip=window.clip,
                window=window.start // length,
                start=window.start,
                stop=window.stop,
                full_window=window.stop - window.start == length,
                value=press.choice if press and isinstance(press.choice, int) else None,
                delay_s=self.elapsed_s(press),
                flag=self.flag,
                **self.visit.next_trial(status, press, practice=self.practice),
            )
        )

    def _unrecorded(self) -> int:
        return self._playing if self._asked is None else self._asked

    def skip(self, clip: Clip) -> None:
        if clip == self._clip:
            self._record(self._unrecorded(), TrialStatus.SKIPPED)
            self.done = True

    def cover(self) -> None:
        if self._asked is not None:
            self.disturb(Flag.INTERRUPTED)
        self._playing, self.origin = self._unrecorded(), None
        self._ask(None)

    def remaining_s(self) -> float:
        left = self._windows[self._unrecorded() :]
        if not left:
            return 0.0
        waits = len(left) if self._pauses else 1
        return (left[-1].stop - left[0].start) / self._clip.fps + waits * PROMPT_S
