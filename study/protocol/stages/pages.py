"""The stages with no trial, and no question of the researcher's, in them."""

from collections.abc import Sequence

from study.protocol.screens import (
    Attract,
    Button,
    Consent,
    Debriefing,
    Ending,
    Language,
    RepeatQuestion,
    Screen,
)
from study.protocol.stages.stage import ActiveVisit, Press, Stage

# Somebody who has been answering quickly taps once more before they see that it is over.
LAST_PAGES_GUARD_S = 3.0


class TimedStage(Stage):
    """A screen that leaves by itself. `choice` is what was pressed, if anything was."""

    def __init__(self, screen: Screen, now: float, seconds: float, *choices: Button) -> None:
        super().__init__(type(screen).__name__, screen)
        self._closes = now + seconds, seconds
        self._choices = choices
        self.choice: object = None

    def press(self, press: Press) -> bool:
        if press.choice in self._choices:
            self.choice, self.done = press.choice, True
        return self.done

    def deadline(self) -> float:
        return self._closes[0]

    def countdown(self) -> tuple[float, float]:
        return self._closes


class AttractStage(Stage):
    """The attract screen. `language` is the one that was chosen."""

    def __init__(self, languages: Sequence[str | None]) -> None:
        super().__init__("attract", Attract())
        self._languages = languages
        self.language = languages[0]

    def press(self, press: Press) -> bool:
        if isinstance(press.choice, Language) and press.choice.code in self._languages:
            self.language, self.done = press.choice.code, True
        return self.done or super().press(press)


class ConsentStage(Stage):
    """The consent page. `agreed` is how it ended."""

    screen: Consent
    reading = True

    def __init__(self, boxes: int) -> None:
        super().__init__("consent", Consent((False,) * boxes))
        self.agreed = False

    def press(self, press: Press) -> bool:
        ticked = self.screen.ticked
        if press.choice in range(len(ticked)):
            self.screen = Consent(tuple(on != (i == press.choice) for i, on in enumerate(ticked)))
            return True
        self.agreed = press.choice == Button.NEXT and all(ticked)
        self.done = self.agreed or press.choice == Button.DECLINE
        return self.done


class RepeatStage(Stage):
    """The question whether somebody took part before."""

    def __init__(self, visit: ActiveVisit) -> None:
        super().__init__("repeat", RepeatQuestion(), step="repeat")
        self._visit = visit

    def press(self, press: Press) -> bool:
        if press.choice in (Button.YES, Button.NO):
            writes = self._visit.writes
            repeat = press.choice == Button.YES
            writes.later(writes.store.update_visit, self._visit.id, repeat=repeat)
            self.done = True
        return self.done


class DebriefingStage(Stage):
    """The debriefing. `visit` is the id of the answers that it can still delete, if any."""

    reading = True
    guard_s = LAST_PAGES_GUARD_S

    def __init__(self, visit: str | None, ending: Ending) -> None:
        super().__init__("debriefing", Debriefing(deleted=visit is None))
        self.visit = visit
        self.ending = ending

    def press(self, press: Press) -> bool:
        self.done = press.choice in ((Button.KEEP, Button.DELETE) if self.visit else (Button.NEXT,))
        if self.done and press.choice == Button.DELETE:
            self.ending = Ending.DELETED
        return self.done
