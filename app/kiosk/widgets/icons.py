"""The faces and the line icons. Neither needs a font."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtSvg import QSvgRenderer

from assets import ASSETS

# By rating. Each is the name of a file in assets/faces and of a key in the wording.
FACES = {
    -2: "very_dissatisfied",
    -1: "dissatisfied",
    0: "neutral",
    1: "satisfied",
    2: "very_satisfied",
}
# Strokes on a grid of 24 by 24, each as x, y, x, y, ...
_STROKES: dict[str, list[tuple[int, ...]]] = {
    "left": [(21, 12, 3, 12), (10, 5, 3, 12, 10, 19)],
    "right": [(3, 12, 21, 12), (14, 5, 21, 12, 14, 19)],
    "equal": [(4, 8, 20, 8), (4, 16, 20, 16)],
    "incomparable": [(12, 22, 12, 13, 3, 4), (12, 13, 21, 4),
                     (3, 10, 3, 4, 9, 4), (15, 4, 21, 4, 21, 10)],
    "replay": [(8, 5, 19, 12, 8, 19, 8, 5)],
    "tick": [(5, 13, 10, 18, 19, 7)],
    "up": [(4, 16, 12, 8, 20, 16)],
    "down": [(4, 8, 12, 16, 20, 8)],
    "close": [(6, 6, 18, 18), (6, 18, 18, 6)],
}  # fmt: skip


@lru_cache(maxsize=20)
def _face(value: int, pixels: int) -> QImage:
    image = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(ASSETS / "faces" / f"{FACES[value]}.svg")).render(painter)
    return image


def draw_face(painter: QPainter, area: QRect, value: int) -> None:
    painter.drawImage(
        area, _face(value, round(area.width() * painter.device().devicePixelRatioF()))
    )


def round_pen(colour: QColor, width: float) -> QPen:
    pen = QPen(colour, width)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return pen


def draw_icon(painter: QPainter, area: QRect, name: str, colour: QColor) -> None:
    scale = area.width() / 24
    painter.setPen(round_pen(colour, 2.6 * scale))
    for stroke in _STROKES[name]:
        points = zip(stroke[::2], stroke[1::2], strict=True)
        painter.drawPolyline([QPointF(x, y) * scale + QPointF(area.topLeft()) for x, y in points])
