"""The Study tab. Edits stay in the window until they are saved, and are never dropped unasked."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from textwrap import shorten
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QScrollArea, QStackedWidget, QWidget

from app.lab.frame.context import LabContext
from app.lab.frame.notices import Notice
from app.lab.study_tab.clips_page import ClipsPage
from app.lab.study_tab.conditions_page import ConditionsPage
from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.fields import keys_in
from app.lab.study_tab.drafts.outline import STEP_SETTINGS, describe_length
from app.lab.study_tab.drafts.problems import Part, Problem
from app.lab.study_tab.drafts.questions import Position
from app.lab.study_tab.file_dialog import FileDialog, may_overwrite
from app.lab.study_tab.forms.settings_form import SettingsForm
from app.lab.study_tab.guides import first_steps
from app.lab.study_tab.plan_page import PlanPage
from app.lab.study_tab.visit.page import VisitPage
from app.lab.study_tab.wording_page import WordingPage
from app.lab.widgets.parts import (
    STRETCH,
    ElidedLabel,
    ask,
    button,
    column,
    frame,
    label,
    name_list,
    row,
    scrolled,
)
from study.errors import StudyError
from study.plurals import counted

PAGES = ("Overview", "Clips", "Visit", "Conditions", "Wording", "Plan", "Kiosk", "Analysis")
# The section of the settings that each plain page holds.
_SECTIONS = {"Overview": "", "Kiosk": "kiosk", "Analysis": "analysis"}
_EDITORS: dict[str, type[VisitPage | ConditionsPage | WordingPage]] = {
    "Visit": VisitPage,
    "Conditions": ConditionsPage,
    "Wording": WordingPage,
}
_PAGE_WIDTH = 900
_LENGTH_AFTER_MS = 250
_TURN_S = 0.02
_NOT_SAVED = "Not saved: mend what is marked ⚠ first."


class StudyTab(QWidget):
    """The pages that design a study. Each is made when it is first turned to.

    `refreshed` follows every edit, and `refused` a save that a mistake prevents.
    """

    refreshed = Signal()
    refused = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self.draft = DesignDraft(context.open.study, self._refresh)
        self.clips = ClipsPage(context)
        self._seen: object = None
        self._pages: dict[str, QWidget] = {}
        self._refreshers: dict[str, Callable[[], object]] = {}
        self._stack = QStackedWidget()
        self.sidebar = name_list("Parts of the study")
        self.sidebar.setProperty("kind", "sidebar")
        self.sidebar.setFixedWidth(160)
        self.sidebar.addItems(PAGES)
        self.sidebar.setCurrentRow(0)
        self.problem = Notice("failure", "", ("Edit the file…", self._edit_broken_file))
        self._problem_strip = frame(column(self.problem, margin=(16, 8)))
        self._length_timer = QTimer(self, singleShot=True, interval=_LENGTH_AFTER_MS)
        self._length_timer.timeout.connect(self._ask_length)
        self._asking_length = False
        body = row(self.sidebar, self._stack, spacing=4)
        self.setLayout(column(self._problem_strip, body, self._footer(), spacing=0))
        self.page("Clips")
        self.sidebar.currentRowChanged.connect(self._refresh)
        context.open.opened.connect(self._study_opened)
        context.open.changed.connect(self._study_changed)

    @property
    def edited(self) -> bool:
        return self.draft.edited

    def page(self, name: str) -> Any:
        if name not in self._pages:
            self._pages[name] = self._make_page(name)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def show_page(self, name: str) -> None:
        self.sidebar.setCurrentRow(PAGES.index(name))

    def save(self) -> bool:
        """Whether everything is now saved."""
        self._finish_typing()
        self.draft.reload()
        self._write_texts()
        if self.edited and (problems := self.draft.blocking_problems()):
            self._point_at(problems[0])
            self._context.notices.fail(StudyError(_NOT_SAVED))
            self.refused.emit()
            return False
        if not self._settle_translations():
            return False
        for file in self.draft.files:
            if file.clashes and file.edited and not may_overwrite(self, file.path):
                return False
        try:
            self.draft.save()
        except (OSError, StudyError) as error:
            self._context.notices.fail(error)
        return not self.edited

    def settle(self) -> bool:
        """Have any edits saved or discarded. False if the person would rather go on editing."""
        self._finish_typing()
        if not self.edited:
            return True
        choice = ask(self, "Unsaved changes", "Save your changes to the study?", "Save", "Discard")
        if choice == "Discard":
            self.draft.revert()
        return self.save() if choice == "Save" else choice is not None

    def undo(self) -> None:
        self._finish_typing()
        self.draft.undo()

    def edit_file(self, name: str) -> None:
        # With a mistake that only the text can mend, edits cannot be saved first: they wait.
        if not self.draft.needs_text_editor(name) and not self.settle():
            return
        try:
            dialog = FileDialog(self, self._context.open.study.folder / name)
        except (OSError, StudyError) as error:
            self._context.notices.fail(error)
            return
        dialog.exec()
        dialog.deleteLater()
        self.draft.reload()

    def _footer(self) -> QWidget:
        self.length, self.state = ElidedLabel("strong"), label(kind="muted", wrap=False)
        self.gaps = button("", self._show_gaps, "quiet")
        self.undo_button = button("Undo", self.undo)
        self.revert_button = button("Revert", self._ask_to_revert)
        self.save_button = button("Save", self.save, "primary")
        preview = button("Preview", partial(self._context.kiosk_wanted.emit, ["--preview"]))
        buttons = self.undo_button, self.revert_button, self.save_button, preview
        foot = row(self.length, self.gaps, STRETCH, self.state, *buttons, margin=(20, 8))
        return frame(foot, "footer")

    def _make_page(self, name: str) -> QWidget:
        if name == "Clips":
            return self.clips
        if name == "Plan":
            return PlanPage(self._context)
        if name in _SECTIONS:
            return self._settings_page(name)
        page = _EDITORS[name](self._context, self.draft)
        self._refreshers[name] = page.refresh
        if isinstance(page, ConditionsPage):
            page.page_wanted.connect(self._write_page)
        return page

    def _settings_page(self, name: str) -> QScrollArea:
        section = _SECTIONS[name]
        form = SettingsForm(self.draft, name if section else "Study", keys_in(section))
        self._refreshers[name] = lambda: form.refresh(self._context.open.snapshot.clips)
        guides = first_steps(self._context, self.show_page) if name == "Overview" else []
        layout = column(form, *guides, STRETCH, spacing=12)
        layout.setContentsMargins(0, 12, 16, 12)
        return scrolled(layout, _PAGE_WIDTH)

    def _finish_typing(self) -> None:
        """A name, or a cell of the wording, reaches the draft only as it loses the focus."""
        if (focused := QApplication.focusWidget()) and self.isAncestorOf(focused):
            self.sidebar.setFocus()
            if focused.isVisible():
                focused.setFocus()

    def _write_texts(self) -> None:
        """Have the edited files' texts ready. The window goes on while a long one is laid out."""
        with suppress(OSError, StudyError), ThreadPoolExecutor(1) as thread:  # Saving tells of it.
            jobs = [thread.submit(file.text_writer()) for file in self.draft.files if file.edited]
            while wait(jobs, _TURN_S).not_done:
                QApplication.processEvents()

    def _settle_translations(self) -> bool:
        """Only the researcher can tell a mended comma from a new question."""
        if not (outdated := self.draft.outdated_translations()):
            return True
        keys = dict.fromkeys(key for _, key in outdated)
        listed = "\n".join(f"• {shorten(texts.text_of(self.draft, k), 70)}" for k in [*keys][:6])
        question = (
            f"You reworded {counted(len(keys), 'text')}, and left the translations as they were:"
            f"\n\n{listed}\n\nIf you clear them, Wording lists them as missing."
        )
        choice = ask(self, "Translations", question, "They still hold", "Clear them")
        with self.draft.change():
            for language, key in outdated if choice == "Clear them" else ():
                texts.set_text(self.draft, key, "", language)
        return choice is not None

    def _write_page(self, position: Position) -> None:
        self.show_page("Visit")
        self.page("Visit").write_page(position)

    def _point_at(self, problem: Problem) -> None:
        self.show_page(name := _page_of(problem) or PAGES[self.sidebar.currentRow()])
        page = self.page(name)
        if name == "Visit":
            page.choose([line.target for line in page.outline.rows if line.wrong][:1])
        elif name == "Wording":
            page.only_missing.setChecked(False)
            page.search.setText(problem.field)

    def _show_gaps(self) -> None:
        self.show_page("Wording")
        self.page("Wording").show_gaps()

    def _edit_broken_file(self) -> None:
        self.edit_file(next(p.name for p in self.draft.problems if p.part == Part.FILE))

    def _ask_to_revert(self) -> None:
        if ask(self, "Revert", "Discard your unsaved changes?", "Discard"):
            self.draft.revert()

    def _study_opened(self) -> None:
        self._seen, self._asking_length = None, False
        self.length.clear()
        self.draft.open(self._context.open.study)
        self._refresh()

    def _study_changed(self) -> None:
        snapshot = self._context.open.snapshot
        if (snapshot.files, snapshot.clips) != self._seen:
            self._seen = snapshot.files, snapshot.clips
            self.draft.reload()

    def _refresh(self) -> None:
        draft, edited, name = self.draft, self.edited, PAGES[self.sidebar.currentRow()]
        page = self.page(name)
        if refresh := self._refreshers.get(name):
            refresh()
        self._stack.setCurrentWidget(page)
        wrong = set(map(_page_of, draft.problems))
        for i, title in enumerate(PAGES):
            self.sidebar.item(i).setText(f"{title}  ⚠" if title in wrong else title)
        broken = [problem.text for problem in draft.problems if problem.part == Part.FILE]
        self.problem.say("\n".join(broken[:5])[:700])
        self._problem_strip.setVisible(bool(broken))
        if not draft.blocking_problems():
            self._context.notices.withdraw(_NOT_SAVED)
        tasks = {clip.task for clip in self._context.open.snapshot.clips}
        gaps = len(texts.to_translate(draft, tasks))
        self.gaps.setText(f"{counted(gaps, 'text')} to translate")
        self.gaps.setVisible(bool(gaps))
        self.state.setText("Unsaved changes" if edited else "")
        self.undo_button.setEnabled(draft.can_undo)
        self.revert_button.setEnabled(edited)
        self._length_timer.start()
        self.refreshed.emit()

    def _ask_length(self) -> None:
        study = self._context.open
        if self.draft.problems:
            self.length.setText(f"⚠ {counted(len(self.draft.problems), 'thing')} to mend")
        elif self._asking_length:
            self._length_timer.start()
        elif study.loaded:
            self._asking_length = True
            design, clips = self.draft.design, study.snapshot.clips
            study.ask(describe_length, design, clips, then=self._show_length)

    def _show_length(self, text: str) -> None:
        self._asking_length = False
        if not self.draft.problems:
            self.length.setText(text)


def _page_of(problem: Problem) -> str | None:
    """The page on which it can be mended."""
    if problem.part != Part.SETTINGS:
        others = {Part.CONDITION: "Conditions", Part.WORDING: "Wording", Part.FILE: None}
        return others.get(problem.part, "Visit")
    if any(problem.field in keys for keys in STEP_SETTINGS.values()):
        return "Visit"
    pages = (name for name, section in _SECTIONS.items() if problem.field in keys_in(section))
    return next(pages, "Conditions")
