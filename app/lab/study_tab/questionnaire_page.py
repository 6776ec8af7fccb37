"""The questionnaire's items: a list, and a form for the one chosen."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from app.lab.study_tab.editors import Editor, Options, Paragraphs, Switch, Text
from app.lab.study_tab.form import Form
from app.lab.study_tab.items_draft import ItemsDraft, place_of
from app.lab.widgets.parts import STRETCH, button, column, label, name_list, row, scrolled


class QuestionnairePage(QWidget):
    edited = Signal()

    def __init__(self, draft: ItemsDraft) -> None:
        super().__init__()
        self.draft = draft
        self.items = name_list("Items")
        self.form = Form(label_width=70)
        rows: list[tuple[str, str, str, Editor]] = [
            (
                "text",
                "Question",
                "Once reworded, it is kept apart from its earlier answers.",
                Paragraphs(3),
            ),
            ("options", "Answers", "One on each line, from least to most: 2 to 11.", Options(7)),
            ("reversed", "Reversed", "A high answer means less of the domain.", Switch()),
            ("domain", "Domain", "Items of one domain are scored together.", Text()),
            ("trait", "Trait", "Optional: divides a domain further.", Text()),
            ("id", "Id", "Names the item in exported files.", Text()),
        ]
        for parts in rows:
            self.form.add(*parts)
        self.add = button("Add", self._add)
        self.remove = button("Remove", self._remove)
        self.up = button("Move up", lambda: self._move(-1))
        self.down = button("Move down", lambda: self._move(1))
        self._mistake = label(kind="mistake")
        tools = row(self.add, self.remove, self.up, self.down, STRETCH)
        layout = row(spacing=12)
        layout.addLayout(column(self.items, self._mistake, tools), 1)
        layout.addWidget(scrolled(column(self.form, STRETCH)), 1)
        layout.setContentsMargins(0, 12, 16, 12)
        self.setLayout(layout)
        self.items.currentRowChanged.connect(lambda: self.refresh())
        self.form.edited.connect(self._edit)

    def refresh(self, chosen: int | None = None) -> None:
        entries, mistakes = self.draft.entries, self.draft.mistakes()
        chosen = min(
            max(self.items.currentRow() if chosen is None else chosen, 0), len(entries) - 1
        )
        fixes = {place: mistake.fix for mistake in mistakes if (place := place_of(mistake))}
        wrong = {index for index, _ in fixes}
        with QSignalBlocker(self.items):
            while self.items.count() > len(entries):
                self.items.takeItem(len(entries))
            self.items.addItems([""] * (len(entries) - self.items.count()))
            for i, entry in enumerate(entries):
                text = " ".join(str(entry.values.get("text", "")).split())
                self.items.item(i).setText(
                    f"{'⚠ ' * (i in wrong)}{entry.values.get('id')}   {text}"
                )
            self.items.setCurrentRow(chosen)
        values = entries[chosen].values if entries else {}
        for name in self.form.editors:
            self.form.display(name, values.get(name, ""), fixes.get((chosen, name), ""))
        self._mistake.setText(" ".join(m.fix for m in mistakes if not place_of(m)))
        self._mistake.setVisible(bool(self._mistake.text()))
        self.setEnabled(not self.draft.unreadable)
        self.form.setEnabled(bool(entries))
        self.remove.setEnabled(bool(entries))
        self.up.setEnabled(chosen > 0)
        self.down.setEnabled(chosen < len(entries) - 1)

    def _edit(self, name: str, value: Any) -> None:
        self.draft.edit(self.items.currentRow(), name, value)
        self._changed(self.items.currentRow())

    def _add(self) -> None:
        index = self.items.currentRow() + 1
        self.draft.insert(index)
        self._changed(index)
        self.form.editors["text"].setFocus()

    def _remove(self) -> None:
        del self.draft.entries[self.items.currentRow()]
        self._changed(self.items.currentRow())

    def _move(self, by: int) -> None:
        index, entries = self.items.currentRow(), self.draft.entries
        entries.insert(index + by, entries.pop(index))
        self._changed(index + by)

    def _changed(self, chosen: int) -> None:
        self.refresh(chosen)
        self.edited.emit()
