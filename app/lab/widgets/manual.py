"""The manual, in a window of its own. It needs no network and no browser."""

import re
from itertools import product
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextTable,
)
from PySide6.QtWidgets import QLineEdit, QTextBrowser, QWidget

from app.lab.widgets.parts import STRETCH, button, column, name_list, named, row
from app.lab.widgets.theme import colour
from assets import ASSETS

# A wheel carries docs/ as assets/manual. A checkout has it where it is written.
MANUAL = ASSETS / "manual" if (ASSETS / "manual").is_dir() else ASSETS.parent / "docs"
_FIRST = ("window", "building", "study", "design", "kiosk", "clips", "results", "export")
_IMAGE_WIDTH = 780


def manual_pages() -> dict[str, str]:
    """Each page's title by its file's name, with those for a newcomer first."""

    def place(path: Path) -> tuple[int, str]:
        return (_FIRST.index(path.stem) if path.stem in _FIRST else len(_FIRST)), path.stem

    paths = sorted(MANUAL.glob("*.md"), key=place)
    return {path.name: _text_of(path.name).partition("\n")[0].lstrip("# ") for path in paths}


def _text_of(page: str) -> str:
    return (MANUAL / page).read_text(encoding="utf-8")


class ManualWindow(QWidget):
    """A list of the manual's pages, which a search narrows, beside the page that is open."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Atrium's manual")
        self._pages = manual_pages()
        self._trail: list[str] = []
        self.contents = name_list("Pages of the manual")
        self.contents.addItems(list(self._pages.values()))
        self.search = named(QLineEdit(placeholderText="Search"), "Search the manual")
        self.text = named(_PageView(openLinks=False), "Page")
        self._back = button("Back", self._go_back)
        for part in (self.search, self.contents):
            part.setFixedWidth(250)
        side = column(self.search, self.contents, row(self._back, STRETCH))
        layout = row(side, self.text, spacing=12, margin=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(1140, 680)
        self.contents.currentRowChanged.connect(lambda i: self._open(list(self._pages)[i]))
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._find_next)
        self.text.anchorClicked.connect(self.follow)

    def show_page(self, page: str) -> None:
        self.contents.setCurrentRow(list(self._pages).index(page))
        self.show()
        self.raise_()
        self.activateWindow()

    def follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        if link.path() in self._pages:
            self.show_page(link.path())
        for block in self._blocks():
            anchor = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and anchor == link.fragment():
                top = self.text.document().documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(round(top))

    def _open(self, page: str) -> None:
        self._trail.append(page)
        self._back.setEnabled(len(self._trail) > 1)
        self.text.setMarkdown(_text_of(page))
        editing = QTextCursor(self.text.document())
        editing.beginEditBlock()
        self._set_out()
        editing.endEditBlock()
        self._find_next()

    def _go_back(self) -> None:
        *self._trail, page, _ = self._trail
        self.show_page(page)

    def _narrow(self, words: str) -> None:
        for index, page in enumerate(self._pages):
            self.contents.setRowHidden(index, words.casefold() not in _text_of(page).casefold())
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if (words := self.search.text()) and not self.text.find(words):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(words)

    def _blocks(self) -> list[QTextBlock]:
        document = self.text.document()
        return [document.findBlockByNumber(number) for number in range(document.blockCount())]

    def _set_out(self) -> None:
        """Qt sets Markdown with no room between its parts."""
        document = self.text.document()
        document.setDocumentMargin(20)
        # In a table's code, Qt keeps the backslash that stops a bar from ending the cell.
        while not (bar := document.find("\\|")).isNull():
            bar.insertText("|")
        link = QTextCharFormat()
        link.setForeground(colour("link"))
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                look = table.format()
                look.setCellPadding(5)
                look.setBorderCollapse(False)
                look.setBorder(0)
                look.setCellSpacing(0)
                look.setBottomMargin(10)
                table.setFormat(look)
                _shade_rows(table)
        for block in self._blocks():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            if spacing.headingLevel():
                spacing.setTopMargin(18)
                spacing.setBottomMargin(6)
                cursor.setBlockFormat(spacing)
            for span in block.textFormats():
                if span.format.isAnchor():
                    start = block.position() + span.start
                    cursor.setPosition(start)
                    cursor.setPosition(start + span.length, QTextCursor.MoveMode.KeepAnchor)
                    cursor.mergeCharFormat(link)


def _shade_rows(table: QTextTable) -> None:
    for line, place in product(range(0, table.rows(), 2), range(table.columns())):
        cell = table.cellAt(line, place)
        look = cell.format()
        look.setBackground(colour("ground"))
        cell.setFormat(look)


class _PageView(QTextBrowser):
    """A page of the manual, with its pictures scaled to fit."""

    def loadResource(self, _: int, name: QUrl | str) -> QImage:
        image, ratio = QImage(str(MANUAL / QUrl(name).path())), self.devicePixelRatio()
        if image.width() > _IMAGE_WIDTH:
            smooth = Qt.TransformationMode.SmoothTransformation
            image = image.scaledToWidth(round(_IMAGE_WIDTH * ratio), smooth)
            image.setDevicePixelRatio(ratio)
        return image
