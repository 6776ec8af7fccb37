"""The Wording page: every text that participants read, with a column for each language."""

from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QMenu, QWidget

from app.lab.frame.context import LabContext
from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.forms.apply_dialog import ApplyDialog
from app.lab.study_tab.forms.editors import Suggested
from app.lab.study_tab.forms.form import Form
from app.lab.study_tab.wording_table import WordingTable
from app.lab.widgets.parts import STRETCH, add_entry, button, column, label, named, row
from study.design.design import SETTINGS_FILE

_HOW = (
    "Choose a text and type. Enter goes on to the next, and Shift+Enter starts a new line. Cells "
    "can be copied to a spreadsheet, and pasted back."
)


class WordingPage(QWidget):
    """A searchable table of the texts, and the tools that add and remove languages."""

    def __init__(self, context: LabContext, draft: DesignDraft) -> None:
        super().__init__()
        self._context, self._draft = context, draft
        self.search = named(QLineEdit(placeholderText="Search the wording"), "Search the wording")
        self.search.setClearButtonEnabled(True)
        self.search.setFixedWidth(280)
        self.only_missing = QCheckBox()
        self.table = WordingTable(draft)
        self.add, self._remove = button("Add a language…", self.add_language), button("Remove")
        self._remove.setMenu(QMenu(self._remove))
        self._remove.menu().aboutToShow.connect(self._list_removable)
        tools = row(self.search, self.only_missing, STRETCH, self.add, self._remove, spacing=10)
        layout = column(tools, self.table, label(_HOW, "muted"))
        layout.setContentsMargins(0, 12, 16, 10)
        self.setLayout(layout)
        self.search.textChanged.connect(self.refresh)
        self.only_missing.toggled.connect(self.refresh)
        self.table.refused.connect(context.notices.fail)

    def refresh(self) -> None:
        draft, tasks = self._draft, {clip.task for clip in self._context.open.snapshot.clips}
        missing = texts.to_translate(draft, tasks)
        translated = bool(draft.design.translations)
        self.only_missing.setText(f"Only those to translate ({len(missing)})")
        self.only_missing.setVisible(translated)
        self._remove.setVisible(translated)
        self.add.setEnabled(not draft.needs_text_editor(SETTINGS_FILE))
        if self.table.writing:
            return  # The rows hold still while someone works down them.
        rows = texts.text_rows(draft, tasks)
        if translated and self.only_missing.isChecked():
            rows = [text for text in rows if text.key in missing]
        self.table.fill(texts.matching(draft, rows, self.search.text()))

    def show_gaps(self) -> None:
        self.search.clear()
        self.only_missing.setChecked(True)
        self.table.go_to_first_gap()

    def add_language(self) -> None:
        locales = _locales()
        form, first, new = Form("Language"), Suggested(), Suggested()
        if not self._draft.design.settings.languages:
            form.add("first", "Written in", "The language that the study is in now.", first)
        form.add("new", "Add", "Choose one, or type a code such as pt-BR.", new)
        for editor, name in ((first, "English"), (new, "")):
            editor.offer(locales)
            editor.complete_names()
            editor.show_value(name)

        def add() -> None:
            code, locale = _chosen(new.control, locales)
            name = locale.nativeLanguageName()
            first_code = _chosen(first.control, locales)[0]
            texts.add_language(self._draft, code, name[:1].upper() + name[1:], first_code)

        dialog = ApplyDialog(self, "Add a language", "Add", add, form)
        # The name's completion takes the first Enter for itself.
        QShortcut(QKeySequence("Return"), dialog, dialog.accept)
        new.setFocus()
        if dialog.run():
            self.show_gaps()

    def _list_removable(self) -> None:
        menu = self._remove.menu()
        menu.clear()
        for code, name in list(texts.language_names(self._draft).items())[1:]:
            remove = partial(texts.remove_language, self._draft, str(code))
            add_entry(menu, name.replace("&", "&&"), remove)


def _locales() -> dict[str, QLocale]:
    """The languages that Qt knows, by their English names."""
    spoken = (language for language in QLocale.Language if QLocale(language).language() == language)
    known = {QLocale.languageToString(language): QLocale(language) for language in spoken}
    return {name: known[name] for name in sorted(known) if name != "C"}


def _chosen(box: QComboBox, locales: dict[str, QLocale]) -> tuple[str, QLocale]:
    """The code of the language that is named or typed in the box."""
    typed = box.currentText().strip()
    for name, locale in locales.items():
        if name.casefold() == typed.casefold():
            return QLocale.languageToCode(locale.language()), locale
    return typed, QLocale(typed)
