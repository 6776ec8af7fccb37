"""Storing a table, with buttons for one that overlaps, and the list of imports to undo."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QInputDialog, QTreeWidget, QTreeWidgetItem

from app.lab.frame.context import LabContext
from app.lab.widgets.parts import STRETCH, ask, button, column, label, named, row
from app.lab.work import importing
from study.plurals import counted
from study.store.imports.history import LISTED_COLUMNS, ImportSummary
from study.tables.importing.storing.overlap import UNSAID, OverlapError, Relation
from study.tables.reading.options import TableOptions

_MOST_BUTTONS = 3


def start_import(
    context: LabContext, kind: str, file: Path, options: TableOptions, relation: Relation = UNSAID
) -> None:
    def finish(result: str | OverlapError) -> None:
        if isinstance(result, str):
            context.notices.tell(result)
        elif chosen := _ask_relation(context, result):
            start_import(context, kind, file, options, chosen)

    context.start("Importing", importing.import_table, kind, file, options, relation, then=finish)


def show_imports(context: LabContext) -> None:
    context.start("Reading", importing.list_imports, then=partial(_offer_undo, context))


class ImportsDialog(QDialog):
    """A list of imports. It is accepted once one is `chosen` to be undone."""

    def __init__(self, context: LabContext, imports: list[ImportSummary]) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Imports")
        self._imports = imports
        self.list = named(QTreeWidget(), "Imports")
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(LISTED_COLUMNS)
        self.list.addTopLevelItems([QTreeWidgetItem(each.cells) for each in imports])
        for place in range(len(LISTED_COLUMNS)):
            self.list.resizeColumnToContents(place)
            self.list.setColumnWidth(place, self.list.columnWidth(place) + 16)
        self.go = button("Undo…", self.accept, "primary")
        self.go.setEnabled(False)
        self.list.itemSelectionChanged.connect(lambda: self.go.setEnabled(bool(self.chosen)))
        about = "The tables whose answers this study holds." if imports else "No table is imported."
        buttons = row(STRETCH, button("Close", self.reject), self.go)
        self.setLayout(column(label(about), self.list, buttons, spacing=14, margin=18))
        self.resize(780, 380)

    @property
    def chosen(self) -> ImportSummary | None:
        selected = self.list.selectedItems()
        return self._imports[self.list.indexOfTopLevelItem(selected[0])] if selected else None


def _offer_undo(context: LabContext, imports: list[ImportSummary]) -> None:
    dialog = ImportsDialog(context, imports)
    if dialog.exec() and (chosen := dialog.chosen):
        question = (
            f"Remove the {counted(chosen.answers, 'answer')} of {chosen.title}? A backup is made "
            "first. They will go from every copy that merges this one, too."
        )
        if ask(context.window, "Undo an import", question, "Undo"):
            context.start("Undoing", importing.undo_import, chosen.number)
    dialog.deleteLater()


def _ask_relation(context: LabContext, error: OverlapError) -> Relation | None:
    choices = {"Add as more answers": Relation(append=True)} | {
        f"Replace import {overlap.number}": Relation(replace_import=overlap.number)
        for overlap in error.replaceable
    }
    question = (
        "Are these more answers, or do they correct an import? Replacing makes a backup first."
    )
    text = f"{error.description}\n\n{question if error.replaceable else 'Are these more answers?'}"
    words = list(choices)
    if len(error.replaceable) <= _MOST_BUTTONS:
        return choices.get(ask(context.window, "Import a table", text, *words) or "")
    choice = ask(context.window, "Import a table", text, words[0], "Replace an import…")
    if choice is None or choice in choices:
        return choices.get(choice or "")
    titles = [overlap.title for overlap in error.replaceable]
    title, chosen = QInputDialog.getItem(
        context.window, "Import a table", "Replace", titles, 0, False
    )
    return choices[words[1 + titles.index(title)]] if chosen else None
