"""What a simulated participant presses on each kind of screen, and after how long."""

from functools import singledispatch

from app.simulation.person import Person
from study.errors import StudyError
from study.protocol import Button, screens

# The choice and the seconds before it, or None to go on watching.
Decision = tuple[screens.Pressed, float] | None


@singledispatch
def decide(screen: screens.Screen, person: Person) -> Decision:
    """Each screen registers its own. A default press might never be taken, and so never end."""
    raise NotImplementedError(f"no simulated answer is registered for {type(screen).__name__}")


@decide.register
def _turn_page(
    screen: screens.TextPage | screens.Overview | screens.Instructions | screens.Thanks,
    person: Person,
) -> Decision:
    return Button.NEXT, 3 * person.pause_s()


@decide.register
def _choose_language(screen: screens.Attract, person: Person) -> Decision:
    return screens.Language(person.language()), 3 * person.pause_s()


@decide.register
def _consent(screen: screens.Consent, person: Person) -> Decision:
    if all(screen.ticked):
        return Button.NEXT, 3 * person.pause_s()
    return screen.ticked.index(False), 5 * person.pause_s()


@decide.register
def _first_time(screen: screens.RepeatQuestion, person: Person) -> Decision:
    return Button.NO, person.pause_s()


@decide.register
def _answer(screen: screens.Question, person: Person) -> Decision:
    for index, (item, reply) in enumerate(screen.answers):
        if reply.skipped:
            return screens.Entry(index, person.reply(item, screen.about)), 4 * person.pause_s()
    return Button.NEXT, person.pause_s()


@decide.register
def _rate(screen: screens.Rollout, person: Person) -> Decision:
    return person.rate(screen.prompt) if screen.prompt else None


@decide.register
def _compare(screen: screens.Pair, person: Person) -> Decision:
    if not screen.asking:
        return None
    return person.compare(screen.left, screen.right), 2 * person.pause_s()


@decide.register
def _carry_on(screen: screens.StillThere, person: Person) -> Decision:
    return Button.YES, 0.0


@decide.register
def _keep_answers(screen: screens.Debriefing, person: Person) -> Decision:
    return Button.KEEP, 10 * person.pause_s()


@decide.register
def _give_up(screen: screens.OutOfOrder, person: Person) -> Decision:
    raise StudyError(screen.detail)
