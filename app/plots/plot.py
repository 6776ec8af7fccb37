"""The widget that shows one figure, and follows it as it changes."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import (
    QEasingCurve,
    QPointF,
    QRect,
    QRectF,
    QSizeF,
    Qt,
    QTimer,
    QVariantAnimation,
    Signal,
)
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem, QToolTip, QWidget

from app.analysis.findings import Axis, Figure, Series
from app.plots.colours import LIGHT, Scheme
from app.plots.margins import Margins
from app.plots.marks import Layer, heatmap_item, layers, series_items
from app.plots.ranges import Range, needed_ranges, steady, tick_text
from study.clips.clip import Segment

_REACH_PX = 10
_GLIDE_MS = 300
_AFTER_RESIZE_MS = 100


class Plot(pg.GraphicsView):
    """A widget that draws a `Figure`.

    With `zoomable`, the wheel zooms and a drag pans; otherwise the wheel scrolls the page.
    """

    segment_clicked = Signal(Segment)
    person_clicked = Signal(str)
    x_clicked = Signal(float)
    arranged = Signal()

    def __init__(
        self,
        scheme: Scheme = LIGHT,
        *,
        simulated: bool = False,
        zoomable: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        self.figure: Figure | None = None
        self._margins: Margins | None = None
        super().__init__(parent, background=None)
        self._scheme, self._simulated, self._zoomable = scheme, simulated, zoomable
        self._layers: list[Layer] = []
        self._items: list[QGraphicsItem] = []
        self._pressed_at = QPointF()
        self.ranges: tuple[Range, Range] = ((0.0, 1.0), (0.0, 1.0))
        self.setAntialiasing(True)
        # pyqtgraph caches the background, which here holds the axes and must follow the data.
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.box = pg.ViewBox(enableMenu=False, enableMouse=zoomable, defaultPadding=0.0)
        self.box.disableAutoRange()
        self.box.sigRangeChanged.connect(self._repaint_margins)
        self.addItem(self.box)
        self.cursor_line = pg.InfiniteLine()
        self.cursor_line.setZValue(3)
        self.cursor_line.hide()
        self.box.addItem(self.cursor_line, ignoreBounds=True)
        self._later = QTimer(self, singleShot=True, interval=_AFTER_RESIZE_MS)
        self._later.timeout.connect(self._arrange)
        self._glide = QVariantAnimation(self)
        self._glide.setDuration(_GLIDE_MS)
        self._glide.setEasingCurve(QEasingCurve.Type.InOutQuad)
        self._glide.valueChanged.connect(self._show_rectangle)

    def draw(self, figure: Figure) -> None:
        """An axis that still means the same holds still, and glides when the data outgrows it."""
        before, self.figure = self.figure, figure
        self.setAccessibleName(figure.title)
        self.setAccessibleDescription(figure.reading)
        self._layers = layers(figure)
        self._replace_items()
        self._arrange()
        x, y = needed_ranges(figure)
        if before and not figure.heatmap:
            x = steady(self.ranges[0], x) if _floats(before.x, figure.x) else x
            y = steady(self.ranges[1], y) if _floats(before.y, figure.y) else y
        if (x, y) != self.ranges or before is None:
            self.ranges = (x, y)
            self.show_everything(glide=before is not None and self.isVisible())

    def show_everything(self, *, glide: bool = True) -> None:
        (left, right), (bottom, top) = self.ranges
        target = QRectF(left, bottom, right - left, top - bottom)
        self._glide.stop()
        if glide:
            self._glide.setKeyValues([(0.0, self.box.viewRect()), (1.0, target)])
            self._glide.start()
        else:
            self._show_rectangle(target)

    def set_scheme(self, scheme: Scheme) -> None:
        self._scheme = scheme
        if self.figure:
            self._replace_items()

    def set_cursor(self, x: float | None) -> None:
        self.cursor_line.setVisible(x is not None)
        if x is not None:
            self.cursor_line.setValue(x)

    @property
    def margin_height(self) -> int:
        """What the legend and the x axis take."""
        return round(self._margins.height) if self._margins else 0

    def pixel_of(self, x: float, y: float) -> QPointF:
        (left, right), (bottom, top) = self.box.viewRange()
        area = self.box.geometry()
        return QPointF(
            area.left() + (x - left) / (right - left) * area.width(),
            area.bottom() - (y - bottom) / (top - bottom) * area.height(),
        )

    def close(self) -> bool:
        # pyqtgraph's own empties the scene, which crashes PySide 6.12.
        return QWidget.close(self)

    def drawBackground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        painter.fillRect(exposed, pg.mkColor(self._scheme.paper))
        if self._margins:
            painter.save()
            self._margins.paint(painter, self._scheme, *self.box.viewRange())
            painter.restore()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.isVisible() and self.visibleRegion().isEmpty():
            self._later.start()  # Scrolled out of sight: the plots on show come first.
        else:
            self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._later.isActive():
            self._arrange()
        super().paintEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._zoomable:
            super().wheelEvent(event)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        near = self._nearest(event.position())
        clickable = near is not None and _is_clickable(near[0].series)
        shape = Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)
        QToolTip.showText(event.globalPosition().toPoint(), self._tip(*near) if near else "", self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_at = event.position()
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        at = event.position()
        if (
            event.button() != Qt.MouseButton.LeftButton
            or (at - self._pressed_at).manhattanLength() > 4
        ):
            return
        near = self._nearest(at)
        if near and len(near[0].series.segments):
            self.segment_clicked.emit(near[0].series.segments[near[1]])
        elif near and len(near[0].series.people):
            self.person_clicked.emit(near[0].series.people[near[1]].id)
        elif self.box.geometry().contains(at):
            self.x_clicked.emit(self.box.mapSceneToView(at).x())

    def _replace_items(self) -> None:
        assert self.figure
        for item in self._items:
            self.box.removeItem(item)
        heatmap = self.figure.heatmap
        self._items = (
            [heatmap_item(heatmap, self._scheme)] if heatmap and len(heatmap.values) else []
        )
        for layer in self._layers:
            self._items += series_items(layer, self.figure, self._scheme)
        for item in self._items:
            self.box.addItem(item, ignoreBounds=True)
        self.cursor_line.setPen(pg.mkPen(self._scheme.ink, width=1.5))
        self._repaint_margins()

    def _arrange(self) -> None:
        if self.figure:
            self._later.stop()
            font = QFont(self.font())
            font.setPixelSize(12)
            size = QSizeF(self.size())
            self._margins = Margins(self.figure, size, font, simulated=self._simulated)
            self.box.setGeometry(self._margins.area)
            self._repaint_margins()
            self.arranged.emit()

    def _repaint_margins(self, *_: object) -> None:
        self.viewport().update()

    def _show_rectangle(self, rectangle: QRectF) -> None:
        self.box.setRange(rectangle, padding=0)

    def _nearest(self, at: QPointF) -> tuple[Layer, int] | None:
        """The point within reach of a pixel, and its row. One that can be clicked comes first."""
        (left, right), (bottom, top) = self.box.viewRange()
        area = self.box.geometry()
        within = []
        for layer in self._layers:
            dx = area.left() + (layer.x - left) / (right - left) * area.width() - at.x()
            dy = area.bottom() - (layer.y - bottom) / (top - bottom) * area.height() - at.y()
            distances = np.nan_to_num(np.hypot(dx, dy), nan=np.inf)
            if distances.min(initial=np.inf) <= _REACH_PX:
                rank = (not _is_clickable(layer.series), distances.min())
                within.append((rank, layer, int(layer.rows[distances.argmin()])))
        return min(within, key=lambda found: found[0])[1:] if within else None

    def _tip(self, layer: Layer, row: int) -> str:
        assert self.figure
        series = layer.series
        y = _worded(series.y[row], self.figure.y)
        if len(series.low) and len(series.high):
            y += f" ({series.low[row]:.3g} to {series.high[row]:.3g})"
        name = series.people[row].name if len(series.people) else series.label
        lines = [name, _worded(series.x[row], self.figure.x), y]
        lines += ["Click to watch"] if len(series.segments) else []
        return f"<nobr>{'<br>'.join(html.escape(line) for line in lines if line)}</nobr>"


def _is_clickable(series: Series) -> bool:
    return bool(len(series.segments) or len(series.people))


def _floats(before: Axis, now: Axis) -> bool:
    """Whether the axis is the one it was, and takes its range from the data."""
    same = (before.label, before.log) == (now.label, now.log)
    return same and not (now.limits or now.categories)


def _worded(value: float, axis: Axis) -> str:
    named = np.isfinite(value) and 0 <= round(value) < len(axis.categories)
    text = axis.categories[round(value)] if named else tick_text(float(f"{value:.5g}"))
    return f"{axis.label}: {text}" if axis.label else text
