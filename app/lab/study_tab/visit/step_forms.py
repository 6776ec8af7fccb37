"""What stands beside the outline: the forms for whatever is chosen in it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar, cast

from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.outline import PLACES, STEP_SETTINGS, Row, Step
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.questions import Position, QuestionEdits, is_bare_question
from app.lab.study_tab.forms.editors import Paragraphs
from app.lab.study_tab.forms.form import Form
from app.lab.study_tab.forms.question_forms import ItemForm, PageForm
from app.lab.study_tab.forms.settings_form import SettingsForm
from app.lab.study_tab.guides import guide
from app.lab.widgets.parts import STRETCH, button, column, frame
from study.clips.clip import Clip
from study.design.design import WORDING_FILE
from study.design.questionnaire import When

_ABOUT_PLACES = {
    When.BEFORE: "Background questions, attitudes and instructions go here.",
    When.AFTER_CLIP: "Asked after every clip that is rated. Each answer records its clip.",
    When.AFTER_AGENT: "An agent is one robot, or one way of driving it. With a page here, each "
    "agent's clips are rated together, and the page follows them. Each answer records its agent.",
    When.END: "Attention checks and comments often go here.",
}
_STEP_TEXTS = {
    Step.START: {"attract.title": "Title", "attract.subtitle": "Invitation"},
    Step.THANKS: {"thanks.title": "Title", "thanks.text": "Text"},
}
Offers = dict[str, Callable[[], object]]
Card = TypeVar("Card", bound=QFrame)


class StepForms(QScrollArea):
    """The forms of the chosen rows. Each is made when it is first needed.

    `additions` are what an empty place offers, and `add_to_page` is a page's own button.
    """

    def __init__(
        self,
        draft: DesignDraft,
        edits: QuestionEdits,
        additions: Offers,
        add_to_page: Callable[[], object],
    ) -> None:
        super().__init__(widgetResizable=True)
        self._draft, self._edits = draft, edits
        self._additions, self._add_to_page = additions, add_to_page
        self._stack = column(STRETCH, spacing=10)
        self.setWidget(frame(self._stack))
        self._cards: dict[object, QFrame] = {}
        self._shown: list[QWidget] = []
        self._targets: list[object] = []

    @property
    def item_form(self) -> ItemForm:
        return self._card(ItemForm, lambda: ItemForm(self._draft, self._edits))

    @property
    def page_form(self) -> PageForm:
        def made() -> PageForm:
            add = button("Add a question to this page", self._add_to_page, "quiet")
            return PageForm(self._draft, self._edits, add)

        return self._card(PageForm, made)

    def settings_form(self, row: Row) -> SettingsForm:
        keys = STEP_SETTINGS[Step(str(row.target))]
        return self._card(row.target, lambda: SettingsForm(self._draft, row.title, keys))

    def show_rows(self, rows: Sequence[Row], clips: Sequence[Clip]) -> None:
        positions = [row.target for row in rows if isinstance(row.target, Position)]
        targets: list[object] = [*positions] or [row.target for row in rows[:1]]
        cards = self._about(positions) if positions else [self._step(r, clips) for r in rows[:1]]
        moved = targets != self._targets
        if set(cards) != set(self._shown) or (moved and cards != self._shown):
            for card in self._shown:
                card.setVisible(card in cards)
            for index, card in enumerate(cards):
                self._stack.insertWidget(index, card)
                card.show()
            self._shown = cards
        if moved:
            self._targets = targets
            self.verticalScrollBar().setValue(0)

    def _about(self, positions: Sequence[Position]) -> list[QWidget]:
        cards: list[QWidget] = []
        if items := self._edits.items_at(positions):
            self.item_form.show_items(items)
            cards.append(self.item_form)
        if pages := [position.page for position in positions if not position.item]:
            self.page_form.show_pages(pages)
            bare = is_bare_question(self._edits.pages[pages[0]])
            cards.insert(len(cards) if bare else 0, self.page_form)
        return cards

    def _step(self, row: Row, clips: Sequence[Clip]) -> QWidget:
        if isinstance(row.target, When):
            return self._card(row.target, partial(self._place_card, row.target))
        if row.target not in _STEP_TEXTS:
            self.settings_form(row).refresh(clips)
            return self.settings_form(row)
        form = self._card(row.target, partial(self._texts_form, row))
        fixes = self._draft.problems_in(Part.WORDING, WORDING_FILE)
        for key in form.rows:
            form.display(key, texts.text_of(self._draft, key), fixes.get(key, ""))
        return form

    def _place_card(self, when: When) -> QFrame:
        buttons = (button(words, action) for words, action in self._additions.items())
        return guide(PLACES[when], _ABOUT_PLACES[when], *buttons)

    def _texts_form(self, row: Row) -> Form:
        form = Form(row.title)
        for key, title in _STEP_TEXTS[Step(str(row.target))].items():
            form.add(key, title, "", Paragraphs(2))
        form.edited.connect(partial(texts.set_text, self._draft))
        return form

    def _card(self, key: object, make: Callable[[], Card]) -> Card:
        if key not in self._cards:
            self._cards[key] = card = make()
            card.setParent(self.widget())
        return cast(Card, self._cards[key])
