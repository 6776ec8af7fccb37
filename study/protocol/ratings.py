"""A rollout, rated window by window."""

from collections.abc import Sequence

from study.clips.clip import Clip, Segment
from study.design.settings import Condition
from study.protocol.clock import Flag
from study.protocol.length import rating_length_s
from study.protocol.screens import Rollout, Stretch
from study.protocol.stage import ActiveVisit, Press, TrialStage
from study.records import TrialStatus
from study.trials.ratings import RATING_LABELS, Rating


class RolloutStage(TrialStage):
    """`_playing` is the window that has yet to end, and `_asked` the one whose prompt is open."""

    def __init__(
        self,
        active_visit: ActiveVisit,
        clip: Clip,
        windows: Sequence[Segment],
        *,
        practice: bool = False,
    ) -> None:
        super().__init__("ratings", active_visit, practice=practice)
        self._settings = active_visit.setup.settings.ratings
        self._pauses = active_visit.plan.condition != Condition.UNPAUSED
        self._clip = clip
        self._windows = windows
        self._whole = Stretch(clip, windows[0].start, windows[-1].stop)
        self._playing = 0
        self._asked: int | None = None
        self._ask(None)

    def enter(self) -> None:
        if self._clip.id in self.active_visit.schedule.broken:
            self.skip(self._clip)

    def opening(self) -> tuple[Stretch, ...]:
        return (self._whole,)

    def _ask(self, index: int | None) -> None:
        self._asked, self.shown_at = index, None
        window = None if index is None else self._windows[index]
        prompt = Stretch(self._clip, window.start, window.stop) if window else None
        self.screen = Rollout(self._whole, prompt, self.practice)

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
        closes = self.countdown()
        due = (self._window_ends(), closes[0] if closes else None)
        return min((time for time in due if time is not None), default=None)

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
        window, length = self._windows[index], self._settings.window_steps
        if window.start == 0 and not self.practice:
            self.active_visit.schedule.count_rollout(self._clip)
        self.active_visit.writes.add(
            Rating(
                clip=window.clip,
                window=window.start // length,
                start=window.start,
                stop=window.stop,
                full_window=window.stop - window.start == length,
                value=press.choice if press and isinstance(press.choice, int) else None,
                delay_s=self.elapsed_s(press),
                flag=self.flag,
                **self.active_visit.next_trial(status, press, practice=self.practice),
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
        return rating_length_s(self._clip, left, self.active_visit.plan.condition)
