"""The researcher's pages: text to read, and questions to answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from study.clips.clip import Clip
from study.design.questionnaire import When
from study.design.questions import Control, Item, Reply
from study.protocol.screens import Button, Entry, Question, TextPage
from study.protocol.stages.stage import ActiveVisit, Press, Stage, reading_s
from study.records import Response

# In the CHARM study's data, the 28 items took a median of 255 s.
ITEM_S = 9.1
MOST_ON_A_SCREEN = 5
_MOST_OPTIONS_IN_A_ROW = 7
# What is half typed is no answer yet.
_STORED_ON_LEAVING = (Control.KEYPAD, Control.TEXT_BOX)


def page_stages(visit: ActiveVisit, when: When, about: Sequence[Clip] = ()) -> Iterator[Stage]:
    """The pages that stand at this place. `about` is the clip, or the agent's clips, just seen."""
    setup, words = visit.setup, visit.setup.wording
    pages = setup.design.pages(setup.condition, when)
    by_id = {item.id: item for item in setup.questionnaire.items} if pages else {}
    screens = {page.id: _screens_of([by_id[item] for item in page.items]) for page in pages}
    total, number = sum(map(len, screens.values())), 0
    previous: Stage | None = None
    for page in pages:
        title, text = (words.texts.get(f"pages.{page.id}.{part}", "") for part in ("title", "text"))
        if not page.items:
            previous = None
            stage = Stage("questionnaire", TextPage(title, text), step=f"page:{page.id}")
            stage.length_s, stage.reading = reading_s(text), True
            yield stage
        for items in screens[page.id]:
            number += 1
            replies, can_go_back = (Reply(),) * len(items), previous is not None
            screen = Question(items, replies, number, total, title, text, tuple(about), can_go_back)
            previous = QuestionStage(visit, screen, when, f"page:{page.id}", previous)
            yield previous


def _shares_a_screen(item: Item) -> bool:
    in_a_row = item.control == Control.BUTTONS and len(item.values) <= _MOST_OPTIONS_IN_A_ROW
    return in_a_row or item.control == Control.SLIDER


def _screens_of(items: Sequence[Item]) -> list[tuple[Item, ...]]:
    """A page's items, in as many screens as they need."""
    screens: list[tuple[Item, ...]] = []
    for item in items:
        last = screens[-1] if screens else ()
        if 0 < len(last) < MOST_ON_A_SCREEN and all(map(_shares_a_screen, (*last, item))):
            screens[-1] += (item,)
        else:
            screens.append((item,))
    return screens


class QuestionStage(Stage):
    """One screen of questions. Each answer is stored as it is given, in place of the last."""

    screen: Question

    def __init__(
        self, visit: ActiveVisit, screen: Question, when: When, step: str, previous: Stage | None
    ) -> None:
        super().__init__("questionnaire", screen, step=step)
        self.length_s = len(screen.items) * ITEM_S
        self._visit, self._when, self._previous = visit, when, previous
        self._stored: dict[int, Response] = {}

    def enter(self) -> None:
        about, broken = self.screen.about, self._visit.schedule.broken
        self.done = bool(about) and all(clip.id in broken for clip in about)
        self.shown_at = self.back_to = None

    def press(self, press: Press) -> bool:
        choice, screen = press.choice, self.screen
        if choice == Button.BACK and self._previous:
            self.back_to, self.done = self._previous, True
        elif choice == Button.NEXT and screen.can_go_on:
            self._leave(press)
        elif choice == Button.SKIP and screen.can_skip:
            self.screen = replace(screen, replies=(Reply(),))
            self._leave(press)
        elif isinstance(choice, int) and screen.one_press:
            return self._enter(Entry(0, Reply(choice)), press)
        elif isinstance(choice, Entry):
            return self._enter(choice, press)
        return self.done

    def _enter(self, entry: Entry, press: Press) -> bool:
        item, reply = self.screen.items[entry.index], entry.reply
        typing = item.control in _STORED_ON_LEAVING and not reply.declined
        if not (typing or reply.skipped or item.accepts(reply)):
            return False
        replies = list(self.screen.replies)
        replies[entry.index] = reply
        self.screen = replace(self.screen, replies=tuple(replies))
        if len(replies) == 1 and (self.screen.one_press or reply.declined) and item.accepts(reply):
            self._leave(press)
        elif not typing:
            self._store(entry.index, press)
        return True

    def _leave(self, press: Press) -> None:
        for index, (item, reply) in enumerate(self.screen.answers):
            self._store(index, press)
            self._visit.screened_out |= item.if_wrong == "end" and item.failed_by(reply)
        self.done = True

    def _store(self, index: int, press: Press) -> None:
        item, reply = self.screen.items[index], self.screen.replies[index]
        writes = self._visit.writes
        fields = Response.fields_of(reply)
        fields["text"] = reply.text.strip() or None
        if old := self._stored.get(index):
            if replace(old, **fields) == old:
                return
            writes.later(writes.store.remove, Response, id=old.id)
        about = self.screen.about
        self._stored[index] = Response(
            item=item.id,
            asked=self._when,
            agent=about[0].agent if about else None,
            clip=about[-1].id if about else None,
            **fields,
            **self._visit.answer_fields(press),
        )
        writes.add(self._stored[index])
