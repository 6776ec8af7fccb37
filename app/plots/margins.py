"""What surrounds the data: legend, axes and colour bar.

pyqtgraph's own legend covers data, its labels take text for HTML, and its axes drop the names of
categories that are crowded, so these are laid out here.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QPainter

from app.analysis.findings import Axis, Figure, Heatmap, Mark, Series
from app.plots.colours import Scheme, symbol
from app.plots.marks import (
    MOST_POINTS,
    REGION_OPACITY,
    heat_colours,
    heat_range,
    line_pen,
    point_style,
)
from app.plots.ranges import Range, log_ticks, tick_text, ticks

SIMULATED_STAMP = "SIMULATED DATA"
_ALIGN = Qt.AlignmentFlag
_CENTRED = _ALIGN.AlignHCenter | _ALIGN.AlignTop | Qt.TextFlag.TextWordWrap
_LEFT = _ALIGN.AlignLeft | _ALIGN.AlignVCenter | Qt.TextFlag.TextDontClip
_RIGHT = _ALIGN.AlignRight | _ALIGN.AlignVCenter | Qt.TextFlag.TextDontClip
_GAP = 6.0
_SWATCH = 20.0
_SLANT_DEGREES = 45
_LONGEST_NAME = 150.0


@dataclass(frozen=True)
class _Entry:
    """A line of the legend: a series, or without one, the tint of a region."""

    text: str
    colour: int
    series: Series | None = None


class Margins:
    """The layout of one figure at one size. `area` is what is left for the data."""

    def __init__(self, figure: Figure, size: QSizeF, font: QFont, *, simulated: bool) -> None:
        self._figure, self._size, self._font, self._simulated = figure, size, font, simulated
        self._metrics = QFontMetricsF(font)
        self._line = line = self._metrics.height()
        self._legend = list(self._flow_legend())
        top = max((at.y() + line for at, _ in self._legend), default=line if simulated else 0) + 10
        self._y_label = self._wrapped_height(figure.y.label, size.height() - top - line)
        names = max(map(self._width, figure.y.categories), default=0)
        left = self._y_label + 2 * _GAP + min(names or self._width("−00.000"), _LONGEST_NAME)
        heatmap = figure.heatmap
        right = 2 * line + 56 if heatmap and not heatmap.categories else 16
        self._slanted, names_height = self._fit_names(size.width() - left - right)
        x_label = self._wrapped_height(figure.x.label, size.width() - left - right)
        self._x_label_top = size.height() - x_label - 2
        bottom = self._x_label_top - names_height - 2 * _GAP
        self.height = top + size.height() - bottom
        self.area = QRectF(left, top, max(size.width() - left - right, 10), max(bottom - top, 10))

    def paint(self, painter: QPainter, scheme: Scheme, x_range: Range, y_range: Range) -> None:
        """Paint behind the data."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._font)
        self._paint_y(painter, scheme, y_range)
        self._paint_x(painter, scheme, x_range)
        self._paint_legend(painter, scheme)
        if (heatmap := self._figure.heatmap) and not heatmap.categories:
            self._paint_colour_bar(painter, scheme, heatmap)
        if self._simulated:
            painter.setPen(pg.mkColor(scheme.warning))
            painter.drawText(
                QRectF(0, 1, self._size.width() - 8, self._line), _RIGHT, SIMULATED_STAMP
            )

    def _width(self, text: str) -> float:
        return self._metrics.horizontalAdvance(text)

    def _elided(self, text: str, width: float = _LONGEST_NAME) -> str:
        return self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, width + 1)

    def _wrapped_height(self, text: str, width: float) -> float:
        if not text:
            return 0.0
        height = self._metrics.boundingRect(QRectF(0, 0, width, 1000), _CENTRED, text).height()
        return min(height, 3.2 * self._line)

    def _flow_legend(self) -> Iterator[tuple[QPointF, _Entry]]:
        entries = {}
        for series in self._figure.series:
            text = series.label
            if series.mark is Mark.POINTS and len(series.x) > MOST_POINTS:
                text += f" ({MOST_POINTS:,} of {len(series.x):,} shown)"
            if text and text not in entries:
                entries[text] = _Entry(text, series.colour, series)
        for index, name in enumerate(
            self._figure.heatmap.categories if self._figure.heatmap else ()
        ):
            entries.setdefault(name, _Entry(name, index))
        x, y = 4.0, 1.0
        stamp = self._width(SIMULATED_STAMP) + 12 if self._simulated else 0
        for entry in entries.values():
            width = _SWATCH + 4 + self._width(entry.text)
            if x + width > self._size.width() - stamp and (x > 4 or stamp):
                x, y, stamp = 4.0, y + self._line + 1, 0
            yield QPointF(x, y), entry
            x += width + 12

    def _fit_names(self, width: float) -> tuple[bool, float]:
        """Whether the x axis's names must slant, and the height that they take."""
        names = self._figure.x.categories
        if not names:
            return False, self._line
        slot = width / len(names) - 4
        heights = [self._wrapped_height(name, slot) for name in names]
        words = (self._width(word) for name in names for word in name.split())
        if max(words, default=0) <= slot and max(heights) < 3.1 * self._line:
            return False, max(heights)
        longest = min(max(map(self._width, names)), _LONGEST_NAME)
        return True, longest * math.sin(math.radians(_SLANT_DEGREES)) + self._line * 0.6

    def _ticks(
        self, name: str, span: Range, pixels: float, apart: float
    ) -> list[tuple[float, str]]:
        """Each tick's distance along the axis in pixels, and its text."""
        axis: Axis = getattr(self._figure, name)
        low, high = span
        if axis.categories:
            stride = math.ceil((high - low) * self._line / pixels)
            marks = [(float(i), text) for i, text in enumerate(axis.categories)][::stride]
        elif axis.log:
            marks = [(at, tick_text(10**at)) for at in log_ticks(low, high, int(pixels / apart))]
        else:
            whole = not self._figure.heatmap and all(
                np.all(np.asarray(getattr(series, name)[:200], dtype=float) % 1 == 0)
                for series in self._figure.series
            )
            least = 1.0 if whole and high - low >= 1 else 0.0
            marks = [(at, tick_text(at)) for at in ticks(low, high, int(pixels / apart), least)]
        scale = pixels / (high - low)
        return [
            (d, text) for at, text in marks if -0.5 <= (d := (at - low) * scale) <= pixels + 0.5
        ]

    def _paint_y(self, painter: QPainter, scheme: Scheme, span: Range) -> None:
        area, line = self.area, self._line
        for distance, text in self._ticks("y", span, area.height(), 1.7 * line):
            y = area.bottom() - distance
            zero = text == "0" and span[0] < 0
            painter.setPen(
                pg.mkPen(scheme.muted if zero else scheme.grid, width=0.7, cosmetic=False)
            )
            if not self._figure.heatmap:
                painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            painter.setPen(pg.mkColor(scheme.muted))
            painter.drawText(
                QRectF(0, y - line / 2, area.left() - _GAP, line), _RIGHT, self._elided(text)
            )
        self._paint_upright(painter, scheme, self._figure.y.label, 2, self._y_label)

    def _paint_x(self, painter: QPainter, scheme: Scheme, span: Range) -> None:
        area, line = self.area, self._line
        painter.setPen(pg.mkPen(scheme.muted, width=0.8, cosmetic=False))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        names = self._figure.x.categories
        slot = area.width() / len(names) - 4 if names else 120
        for distance, text in self._ticks("x", span, area.width(), 3.2 * line):
            x, y = area.left() + distance, area.bottom()
            painter.drawLine(QPointF(x, y), QPointF(x, y + 3))
            if self._slanted:
                painter.save()
                painter.translate(x, y + _GAP + 3)
                painter.rotate(-_SLANT_DEGREES)
                room = min(_LONGEST_NAME, x / math.cos(math.radians(_SLANT_DEGREES)) - 4)
                painter.drawText(
                    QRectF(-room, -line / 2, room, line), _RIGHT, self._elided(text, room)
                )
                painter.restore()
            else:
                painter.drawText(QRectF(x - slot / 2, y + _GAP - 1, slot, 4 * line), _CENTRED, text)
        painter.setPen(pg.mkColor(scheme.ink))
        label = QRectF(area.left(), self._x_label_top, area.width(), 4 * line)
        painter.drawText(label, _CENTRED, self._figure.x.label)

    def _paint_upright(
        self, painter: QPainter, scheme: Scheme, text: str, left: float, depth: float
    ) -> None:
        length = self._size.height() - self.area.top() - self._line
        middle = max(
            self.area.center().y(), self.area.top() + min(self._width(text), length) / 2 - 6
        )
        painter.save()
        painter.setPen(pg.mkColor(scheme.ink))
        painter.translate(left, middle)
        painter.rotate(-90)
        painter.drawText(QRectF(-length / 2, 0, length, depth + 1), _CENTRED, text)
        painter.restore()

    def _paint_legend(self, painter: QPainter, scheme: Scheme) -> None:
        for at, entry in self._legend:
            middle = at + QPointF(_SWATCH / 2, self._line / 2)
            series = entry.series
            if series is None or series.mark is Mark.BARS:
                colour = scheme.colour(entry.colour, 1.0 if series else 2 * REGION_OPACITY)
                painter.fillRect(QRectF(middle - QPointF(5, 5), QSizeF(10, 10)), colour)
            elif series.mark is Mark.POINTS:
                painter.save()
                painter.translate(middle)
                pen, brush, _ = point_style(series, self._figure, scheme)
                pen.setCosmetic(False)
                pen.setWidthF(pen.widthF() / 9)
                drawSymbol(painter, symbol(entry.colour), 9, pen, brush)
                painter.restore()
            else:
                pen = line_pen(series, scheme)
                pen.setCosmetic(False)
                painter.setPen(pen)
                painter.drawLine(middle - QPointF(9, 0), middle + QPointF(9, 0))
            painter.setPen(pg.mkColor(scheme.ink))
            painter.drawText(QRectF(at.x() + _SWATCH + 4, at.y(), 1, self._line), _LEFT, entry.text)

    def _paint_colour_bar(self, painter: QPainter, scheme: Scheme, heatmap: Heatmap) -> None:
        bar = QRectF(self.area.right() + 10, self.area.top(), 12, self.area.height())
        colours = heat_colours()[::-1].tobytes()
        painter.drawImage(bar, QImage(colours, 1, 256, 4, QImage.Format.Format_RGBA8888))
        low, high = heat_range(heatmap)
        painter.setPen(pg.mkColor(scheme.muted))
        for value in ticks(low, high, int(bar.height() / (2 * self._line))):
            y = bar.bottom() - (value - low) / (high - low) * bar.height() - self._line / 2
            painter.drawText(QRectF(bar.right() + 4, y, 1, self._line), _LEFT, tick_text(value))
        depth = self._wrapped_height(heatmap.label, self._size.height() - bar.top() - self._line)
        self._paint_upright(painter, scheme, heatmap.label, self._size.width() - depth - 4, depth)
