"""Adding a whole scale, pasted or from a table."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from app.lab.frame.context import LabContext
from app.lab.frame.dialogs import TABLES
from app.lab.study_tab.drafts.toml_text import Values
from app.lab.study_tab.forms.apply_dialog import ApplyDialog
from app.lab.study_tab.forms.editors import Lines, Number, OneOf, Paragraphs, Text
from app.lab.study_tab.forms.form import Form
from app.lab.widgets.grid import Grid
from app.lab.widgets.parts import STRETCH, ask, button, column, label, row, scrolled
from app.lab.work.worker import Worker
from study.errors import StudyError
from study.plurals import counted
from study.tables.scales.rows import AGREEMENT, Layout, ScaleRow, pasted_rows, scale_items

_LAYOUTS = {
    Layout.STATEMENT: ("A statement", "Robots are useful.\nRobots make me nervous. (R)"),
    Layout.OPPOSITES: ("Two opposite words", "Clumsy | Skilful\nSafe | Dangerous (R)"),
    Layout.QUESTION_AND_OPPOSITES: (
        "A question, then two opposite words",
        "Its movements | Clumsy | Skilful",
    ),
}
# The reader offers options of the command line, which a scale does not have.
_FLAG_ADVICE = re.compile(r" (To leave the column out, add|Add) --column .*")
_HOW = "Type or paste one on each line, with (R) after a reversed one."


def _read_table(file: Path) -> tuple[list[ScaleRow], list[str]]:
    from study.tables.scales.table import read_scale  # In a worker, since it needs pandas.

    return read_scale(file)


class ScaleDialog(ApplyDialog):
    """Shows how a scale's questions are understood. `add` gets the items and their page's title."""

    def __init__(self, context: LabContext, add: Callable[[list[Values], str], object]) -> None:
        self.form = form = Form("Scale", button("Open a table…", self._choose_table, "quiet"))
        self.summary, self.grid = label(kind="muted"), Grid()
        sides = row(spacing=12)
        sides.addWidget(scrolled(column(form, STRETCH)), 5)
        sides.addWidget(scrolled(column(self.summary, self.grid, STRETCH)), 4)
        super().__init__(context.window, "Add a scale", "Add", self._add_items, sides)
        self._context, self._add, self._worker = context, add, Worker(self)
        self._table: tuple[list[ScaleRow], list[str]] | None = None
        self._values: dict[str, Any] = {
            **dict.fromkeys(("name", "title", "lines"), ""),
            "layout": Layout.STATEMENT.name,
            "options": list(AGREEMENT),
            "points": 5,
        }
        titles = {layout.name: title for layout, (title, _) in _LAYOUTS.items()}
        form.add("name", "Name", "Its questions are scored together under this name.", Text())
        form.add("title", "Heading", "Optional. People read it above the questions.", Text())
        form.add("layout", "Each line holds", "", OneOf(titles))
        form.add("lines", "Questions", _HOW, Paragraphs(6))
        form.add("options", "Answers", "From least to most.", Lines(5, keep_gaps=True))
        form.add("points", "Points", "How many, both ends included.", Number())
        form.edited.connect(self._edit)
        form.rows["name"].editor.setFocus()
        self.go.setDefault(False)
        self.finished.connect(self._worker.stop)
        self.resize(1160, 610)
        self._refresh()

    def open_table(self, file: Path) -> None:
        self.summary.setText("Reading…")
        self._worker.run(
            partial(_read_table, file),
            returned=self._take_table,
            failed=lambda failure: self._take_table(None, failure.text),
        )

    def reject(self) -> None:
        typed = self._values["lines"].strip()
        if not typed or ask(self, "Add a scale", "Discard these questions?", "Discard"):
            super().reject()

    def _choose_table(self) -> None:
        if file := self._context.file_to_read("A table with a row for each question", TABLES):
            self.open_table(file)

    def _take_table(self, table: tuple[list[ScaleRow], list[str]] | None, why: str = "") -> None:
        self._table = table
        self._refresh()
        if why:
            self.problem.say(_FLAG_ADVICE.sub("", why))

    def _edit(self, key: str, value: Any) -> None:
        self._values[key] = value
        self._refresh()

    def _items(self) -> list[Values]:
        values = self._values
        layout = Layout[values["layout"]]
        rows = self._table[0] if self._table else pasted_rows(values["lines"], layout)
        return scale_items(rows, values["name"].strip(), values["options"], values["points"])

    def _add_items(self) -> None:
        items = self._items()
        if not all(item.get("domain") for item in items):
            self.form.rows["name"].editor.setFocus()
            raise StudyError("Give the scale a name, such as “trust”. Results are listed under it.")
        self._add(items, self._values["title"].strip())

    def _refresh(self) -> None:
        layout = Layout[self._values["layout"]]
        try:
            items, notes = self._items(), self._table[1] if self._table else []
        except StudyError as error:
            items, notes = [], [f"⚠ {error}"]
        rows = self._table[0] if self._table else []
        shown = {
            "options": any(not (r.ends or r.options) for r in rows),
            "points": any(r.ends and not r.points for r in rows),
            "layout": False,
            "lines": False,
        }
        if not self._table:
            shown = {"options": layout == Layout.STATEMENT, "points": layout != Layout.STATEMENT}
        for key, value in self._values.items():
            self.form.display(key, value, shown=shown.get(key, True))
        self.form.rows["lines"].editor.control.setProperty("placeholderText", _LAYOUTS[layout][1])
        found = [f"{counted(len(items), 'question')}, on one page:"] if items else []
        self.summary.setText("\n".join(notes + found) or "The questions will be listed here.")
        self.grid.fill(("Question", "Answers", "Reversed"), [_cells(item) for item in items])
        self.grid.setVisible(bool(items))
        self.go.setEnabled(bool(items))
        self.problem.say("")


def _cells(item: Values) -> tuple[str, str, str]:
    labels = item.get("ends") or item.get("options") or [""]
    text = item["text"] if len(item["text"]) < 30 else item["text"][:28] + "…"
    return text, f"{labels[0]} … {labels[-1]}", "Yes" * item.get("reversed", False)
