"""The stages with no trial in them."""

from study.protocol.length import ITEM_S
from study.protocol.screens import Button, Consent, Question, RepeatQuestion, Screen
from study.protocol.stage import ActiveVisit, Press, Stage
from study.records import Response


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


class ConsentStage(Stage):
    screen: Consent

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
    def __init__(self, active_visit: ActiveVisit) -> None:
        super().__init__("repeat", RepeatQuestion())
        self._sitting = active_visit

    def press(self, press: Press) -> bool:
        if press.choice in (Button.YES, Button.NO):
            writes = self._sitting.writes
            repeat = press.choice == Button.YES
            writes.later(writes.store.update_visit, self._sitting.id, repeat=repeat)
            self.done = True
        return self.done


class QuestionnaireStage(Stage):
    def __init__(self, active_visit: ActiveVisit) -> None:
        super().__init__("questionnaire")
        self._sitting = active_visit
        self._items = active_visit.setup.questionnaire.items
        self._answers: dict[int, int | None] = {}
        self._turn_to(0)

    def _turn_to(self, index: int) -> None:
        self._index, self.shown_at = index, None
        self.done = index == len(self._items)
        if not self.done:
            item = self._items[index]
            self.screen = Question(item, index + 1, len(self._items), self._answers.get(index))

    def press(self, press: Press) -> bool:
        item, writes = self._items[self._index], self._sitting.writes
        if press.choice == Button.BACK and self._index:
            self._turn_to(self._index - 1)
            return True
        if press.choice not in (Button.SKIP, *range(1, len(item.options) + 1)):
            return False
        if self._index in self._answers:
            writes.later(
                writes.store.query,
                "DELETE FROM responses WHERE visit = ? AND item = ?",
                [self._sitting.id, item.id],
            )
        value = self._answers[self._index] = press.choice if isinstance(press.choice, int) else None
        writes.add(Response(item=item.id, value=value, **self._sitting.answer_fields(press)))
        self._turn_to(self._index + 1)
        return True

    def remaining_s(self) -> float:
        return (len(self._items) - self._index) * ITEM_S
