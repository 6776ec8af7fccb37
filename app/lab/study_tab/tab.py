"""The Study tab. Edits stay in the window until they are saved, and are never dropped unasked."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QWidget

from app.lab.frame.context import LabContext
from app.lab.frame.notices import Notice
from app.lab.study_tab.clips_page import ClipsPage
from app.lab.study_tab.draft import FIELDS, SettingsDraft, field_of
from app.lab.study_tab.editors import SomeOf, editor_for
from app.lab.study_tab.file_dialog import FileDialog, may_overwrite
from app.lab.study_tab.form import Form
from app.lab.study_tab.guides import first_steps, guide
from app.lab.study_tab.items_draft import ItemsDraft
from app.lab.study_tab.questionnaire_page import QuestionnairePage
from app.lab.widgets.parts import (
    STRETCH,
    Line,
    ask,
    button,
    column,
    frame,
    label,
    name_list,
    row,
    scrolled,
)
from study.design.design import Design
from study.design.questionnaire import read_questionnaire
from study.design.settings import Settings
from study.design.wording import read_wording
from study.errors import StudyError
from study.folder import Study
from study.protocol import visit_length_s
from study.protocol.segments import require_enough

PAGES = ("Overview", "Consent", "Questionnaire", "Trials", "Clips", "Kiosk", "Fitting")
_PAGE_OF = {
    "": "Overview",
    "consent": "Consent",
    "debriefing": "Consent",
    "kiosk": "Kiosk",
    "analysis": "Fitting",
}
_READERS: dict[str, Callable[[Path], object]] = {
    "study.toml": lambda path: Study(path.parent).settings(),
    "questionnaire.toml": read_questionnaire,
    "wording.toml": read_wording,
}
FILES = tuple(_READERS)
_PAGE_WIDTH = 980
_NOT_SAVED = "Not saved: mend what is marked ⚠ first."


class StudyTab(QWidget):
    refreshed = Signal()
    refused = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self.draft = SettingsDraft(context.open.study)
        self.questionnaire = QuestionnairePage(ItemsDraft(context.open.study))
        self.clips = ClipsPage(context)
        self._seen: object = None
        self._wording_problem = self._broken_file = ""
        self.forms = self._forms()
        self.sidebar = name_list("Parts of the study")
        self.sidebar.setProperty("kind", "sidebar")
        self.sidebar.setFixedWidth(180)
        self.sidebar.addItems(PAGES)
        pages = QStackedWidget()
        for name in PAGES:
            own = {"Questionnaire": self.questionnaire, "Clips": self.clips}
            pages.addWidget(own.get(name) or self._page(name))
        self.sidebar.currentRowChanged.connect(pages.setCurrentIndex)
        self.sidebar.setCurrentRow(0)

        self.problem = Notice(
            "failure", "", ("Edit the file…", lambda: self.edit_file(self._broken_file))
        )
        self.length, self.state = Line("strong"), label(kind="muted", wrap=False)
        self.revert_button = button("Revert", self._ask_to_revert)
        self.save_button = button("Save", self.save, "primary")
        preview = button("Preview the kiosk", lambda: context.kiosk_wanted.emit("--preview"))
        foot = row(
            self.length, self.state, self.revert_button, self.save_button, preview, margin=(20, 9)
        )
        foot.setStretch(0, 1)
        self._problem_strip = frame(column(self.problem, margin=(16, 8)))
        body = row(self.sidebar, pages, spacing=4)
        self.setLayout(column(self._problem_strip, body, frame(foot, "footer"), spacing=0))
        self.questionnaire.edited.connect(self._refresh)
        context.open.opened.connect(self._study_opened)
        context.open.changed.connect(self._study_changed)

    @property
    def edited(self) -> bool:
        return bool(self.draft.edits) or self.questionnaire.draft.edited

    def show_page(self, name: str) -> None:
        self.sidebar.setCurrentRow(PAGES.index(name))

    def save(self) -> bool:
        """Whether everything is now saved."""
        items, file = self.questionnaire.draft, self._context.open.study.questionnaire_file
        if wrong := self._pages_with_mistakes():
            self.show_page(wrong[0])
        if (self.draft.edits and self.draft.mistakes) or (items.edited and items.mistakes()):
            self._context.notices.fail(StudyError(_NOT_SAVED))
            self.refused.emit()
            return False
        self._context.notices.withdraw(_NOT_SAVED)
        if items.edited and items.overtaken and not may_overwrite(self, file):
            return False
        try:
            self.draft.save()
            items.save()
        except (OSError, StudyError) as error:
            self._context.notices.fail(error)
        self._reload()
        return not self.edited

    def settle(self) -> bool:
        """Have any edits saved or discarded. False if the person would rather go on editing."""
        if not self.edited:
            return True
        choice = ask(self, "Unsaved changes", "Save your changes to the study?", "Save", "Discard")
        if choice == "Discard":
            self._revert()
        return self.save() if choice == "Save" else choice is not None

    def edit_file(self, name: str) -> None:
        # With a mistake that only the text can mend, edits cannot be saved first: they wait.
        if name != self._broken_file and not self.settle():
            return
        try:
            dialog = FileDialog(self, self._context.open.study.folder / name, _READERS[name])
        except (OSError, StudyError) as error:
            self._context.notices.fail(error)
            return
        dialog.exec()
        dialog.deleteLater()
        self._reload()

    def _forms(self) -> dict[str, Form]:
        forms: dict[str, Form] = {}
        for key, field in FIELDS.items():
            section = key.rpartition(".")[0]
            if section not in forms:
                forms[section] = Form((section and Settings.model_fields[section].title) or "Study")
                forms[section].edited.connect(self._edit)
            forms[section].add(key, field.title or key, field.description or "", editor_for(field))
        return forms

    def _page(self, name: str) -> QScrollArea:
        parts: list[QWidget] = [
            form for section, form in self.forms.items() if _page_of(section) == name
        ]
        if name == "Overview":
            parts += first_steps(self._context, self.show_page)
        if name == "Kiosk":
            text = "Every word that a participant sees can be changed or translated."
            edit = button("Edit the wording…", lambda: self.edit_file("wording.toml"))
            parts.append(guide("Wording", text, edit))
        for part in parts:
            part.setMaximumWidth(_PAGE_WIDTH)
        layout = column(*parts, STRETCH, spacing=12)
        layout.setContentsMargins(0, 12, 16, 12)
        return scrolled(layout)

    def _edit(self, key: str, value: Any) -> None:
        self.draft.edit(key, value)
        self._refresh()

    def _ask_to_revert(self) -> None:
        if ask(self, "Revert", "Discard your unsaved changes?", "Discard"):
            self._revert()

    def _revert(self) -> None:
        self.draft.revert()
        self.questionnaire.draft.revert()
        self._reload()

    def _study_opened(self) -> None:
        study = self._context.open.study
        self.draft, self.questionnaire.draft = SettingsDraft(study), ItemsDraft(study)
        self._seen = None
        self._reload()

    def _study_changed(self) -> None:
        snapshot = self._context.open.snapshot
        if (snapshot.files, snapshot.clips) != self._seen:
            self._seen = snapshot.files, snapshot.clips
            self._reload()

    def _reload(self) -> None:
        self.draft.reload()
        if not self.questionnaire.draft.edited:
            self.questionnaire.draft.revert()
        try:
            read_wording(self._context.open.study.wording_file)
            self._wording_problem = ""
        except StudyError as error:
            self._wording_problem = str(error)
        self.questionnaire.refresh()
        self._refresh()

    def _refresh(self) -> None:
        draft, clips = self.draft, self._context.open.snapshot.clips
        fixes = {field_of(mistake): mistake.fix for mistake in reversed(draft.mistakes)}
        offered = {
            "visit.tasks": {c.task for c in clips},
            "visit.agents": {c.agent for c in clips},
            "visit.clips": {c.name for c in clips},
            "ratings.agents": {c.agent for c in clips},
        }
        for form in self.forms.values():
            form.setEnabled(not draft.unreadable)
            for key, editor in form.editors.items():
                if isinstance(editor, SomeOf) and key in offered:
                    editor.options = sorted(offered[key])
                form.display(key, draft.value(key), fixes.get(key, ""))
        wrong = self._pages_with_mistakes()
        for i, name in enumerate(PAGES):
            self.sidebar.item(i).setText(f"{name}  ⚠" if name in wrong else name)
        self._show_problem()
        self._show_length()
        self.state.setText("Unsaved changes" if self.edited else "")
        for control in (self.save_button, self.revert_button):
            control.setEnabled(self.edited)
        self.refreshed.emit()

    def _show_problem(self) -> None:
        unplaced = [f"study.toml: {m.key}: {m.fix}" for m in self.draft.mistakes if not field_of(m)]
        problems = (
            self.draft.unreadable or "\n".join(unplaced[:5]),
            self.questionnaire.draft.unreadable,
            self._wording_problem,
        )
        found = [(file, text) for file, text in zip(FILES, problems, strict=True) if text]
        self._broken_file, text = found[0] if found else ("", "")
        self.problem.say(text[:700])
        self._problem_strip.setVisible(bool(text))

    def _show_length(self) -> None:
        settings, clips = self.draft.settings, self._context.open.snapshot.clips
        text = "" if settings else "⚠ The kiosk cannot start until the settings are mended."
        if settings and self._context.open.loaded:
            try:
                require_enough(clips, settings, "⚠ The kiosk cannot start")
                design = Design(settings, self.questionnaire.draft.questionnaire())
                seconds = visit_length_s(design, clips)
                text = f"A visit takes about {max(1, round(seconds / 60))} min"
            except StudyError as error:
                text = str(error)
        self.length.setText(text)

    def _pages_with_mistakes(self) -> list[str]:
        keys = filter(None, map(field_of, self.draft.mistakes))
        pages = [_page_of(key.rpartition(".")[0]) for key in keys]
        return pages + ["Questionnaire"] * bool(self.questionnaire.draft.mistakes())


def _page_of(section: str) -> str:
    return _PAGE_OF.get(section, "Trials")
