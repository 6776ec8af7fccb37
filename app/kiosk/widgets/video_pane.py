"""The frame in which the kiosk plays a clip."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.kiosk.widgets import theme
from app.kiosk.widgets.theme import Look
from app.video import VideoView


class VideoPane(VideoView):
    """A video with rounded corners."""

    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent)
        self._look = look
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.dimmed = False

    def dim(self, dimmed: bool) -> None:
        """Darken the picture, while it is the other side's turn."""
        if dimmed != self.dimmed:
            self.dimmed = dimmed
            self.update()

    def unload(self) -> None:
        self.dimmed = False
        super().unload()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area, radius = self.picture_area(), self._look.px(16)
        # Covering the corners costs far less than clipping the picture.
        corner = QPainterPath()
        corner.moveTo(-1, -1)
        corner.lineTo(radius, -1)
        corner.arcTo(QRectF(0, 0, 2 * radius, 2 * radius), 90, 90)
        corner.lineTo(-1, radius)
        points = area.topLeft(), area.topRight(), area.bottomRight(), area.bottomLeft()
        with QPainter(self) as painter:
            if self.dimmed:
                painter.setOpacity(0.65)
                painter.fillRect(area, theme.NIGHT)
                painter.setOpacity(1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for turn, point in enumerate(points):
                painter.resetTransform()
                painter.translate(point)
                painter.rotate(90 * turn)
                painter.fillPath(corner, theme.NIGHT)
