"""Plain text in any script, set as large as fits its area."""

import unicodedata

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextLayout, QTextOption
from PySide6.QtWidgets import QLabel, QWidget

from app.kiosk.widgets.theme import PAPER, Look, font

_Direction = Qt.LayoutDirection
_SMALLEST_PX = 5
# A word is broken across lines only when keeping it whole would take smaller type than this.
_WHOLE_WORDS_PX = 14


class LaidOutText:
    """Text laid out to a width. `broken` says that a word had to be split."""

    def __init__(
        self, text: str, pixels: int, width: int, *, bold: bool, centre: bool, rtl: bool
    ) -> None:
        self.pixels = pixels
        side = Qt.AlignmentFlag.AlignRight if rtl else Qt.AlignmentFlag.AlignLeft
        option = QTextOption(
            Qt.AlignmentFlag.AlignHCenter if centre else side | Qt.AlignmentFlag.AlignAbsolute
        )
        # A sentence that opens with a Latin name still runs its own language's way, and one that
        # was left in English runs left to right.
        turned = rtl and any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
        option.setTextDirection(
            _Direction.RightToLeft if turned else _Direction.LayoutDirectionAuto
        )
        self._layout = QTextLayout(text.replace("\n", "\u2028"), font(pixels, bold=bold))
        self._lay_out(option, QTextOption.WrapMode.WordWrap, width)
        self.broken = self.width > width
        if self.broken:
            self._lay_out(option, QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere, width)

    def _lay_out(self, option: QTextOption, wrap: QTextOption.WrapMode, width: int) -> None:
        option.setWrapMode(wrap)
        self._layout.setTextOption(option)
        self._layout.setCacheEnabled(True)
        self._layout.beginLayout()
        self.width = self.height = top = 0.0
        # Headlines look loose at the spacing that suits a paragraph.
        spacing = 0.88 if self._layout.font().bold() else 1.0
        while (line := self._layout.createLine()).isValid():
            line.setLineWidth(width)
            line.setPosition(QPointF(0, top))
            self.height = top + line.height()
            self.width = max(self.width, line.naturalTextWidth())
            top += line.height() * spacing
        self._layout.endLayout()

    def draw(self, painter: QPainter, left: float, top: float, colour: QColor) -> None:
        painter.setPen(colour)
        self._layout.draw(painter, QPointF(left, top))

    def draw_within(self, painter: QPainter, area: QRect, colour: QColor) -> None:
        self.draw(painter, area.x(), area.y() + (area.height() - self.height) / 2, colour)


def fitted(
    text: str,
    room: QSize,
    largest: int,
    smallest: int = _SMALLEST_PX,
    *,
    bold: bool = False,
    centre: bool = True,
    rtl: bool = False,
) -> LaidOutText:
    pixels = largest
    while True:
        typeset = LaidOutText(text, pixels, room.width(), bold=bold, centre=centre, rtl=rtl)
        split = typeset.broken and pixels > _WHOLE_WORDS_PX
        if pixels <= smallest or (typeset.height <= room.height() and not split):
            return typeset
        pixels = max(smallest, min(pixels - 1, int(pixels * 0.92)))


class Label(QLabel):
    """Plain text that shrinks from `size` until it fits."""

    def __init__(
        self,
        parent: QWidget,
        look: Look,
        text: str,
        size: float,
        colour: QColor = PAPER,
        *,
        bold: bool = False,
        centre: bool = True,
    ) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.look = look
        self.colour = colour
        self._size = size
        self._style = {"bold": bold, "centre": centre, "rtl": look.words.right_to_left}
        self._set: tuple[object, LaidOutText] | None = None

    def _fit(self, room: QSize) -> LaidOutText:
        return fitted(self.text(), room, self.look.px(self._size), **self._style)

    def typeset(self) -> LaidOutText:
        key = self.text(), self.size(), self.look.unit
        if self._set is None or self._set[0] != key:
            self._set = key, self._fit(self.size())
        return self._set[1]

    def height_within(self, width: int, most: int) -> int:
        """The height that the text takes if it may have up to `most`."""
        return min(most, int(self._fit(QSize(width, most)).height) + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.typeset().draw_within(painter, self.rect(), self.colour)
