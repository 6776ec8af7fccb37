"""A figure's series and heat map as pyqtgraph items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPen, QTransform
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from app.analysis.findings import NEUTRAL, Figure, Heatmap, Mark, Series
from app.plots.colours import Scheme, symbol
from app.plots.ranges import Range, bar_slot, placed

MOST_POINTS = 5000
REGION_OPACITY = 0.22


@dataclass(frozen=True)
class Layer:
    """A series where it is drawn. `rows` says which of its points these are."""

    series: Series
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    width: float = 0.0


class Points(pg.ScatterPlotItem):
    """Points of one style. pyqtgraph exports each with a style of its own, at 600 bytes of SVG."""

    def paint(self, painter: QPainter, *arguments: object) -> None:
        if not self._exportOpts or self.opts["pen"].style() != Qt.PenStyle.NoPen:
            super().paint(painter, *arguments)
            return
        size = self.opts["size"] * self._exportOpts["resolutionScale"]
        shown = self.data[self._maskAt(self.viewRect())]
        places = pg.transformCoordinates(painter.transform(), np.vstack([shown["x"], shown["y"]]))
        shape = QTransform.fromScale(size, size).map(Symbols[self.opts["symbol"]])
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.opts["brush"])
        for x, y in places.T.round(2).tolist():
            if self.opts["symbol"] == "o":
                painter.drawEllipse(QPointF(x, y), size / 2, size / 2)
            else:
                painter.drawPath(shape.translated(x, y))


def layers(figure: Figure) -> list[Layer]:
    """Bars, and points with intervals, that share a place stand side by side within it."""
    xs = [placed(series.x, figure.x) for series in figure.series]
    widths = [0.0] * len(xs)
    bars = [i for i, series in enumerate(figure.series) if series.mark is Mark.BARS]
    whiskered = [
        i
        for i, series in enumerate(figure.series)
        if series.mark is Mark.POINTS and len(series.low) and figure.x.categories
    ]
    for group, room in (
        (bars, (0.8 if figure.x.categories else 1.0) * bar_slot(figure)),
        (whiskered, 0.5),
    ):
        sharing: dict[float, list[int]] = {}
        for i in group:
            for place in set(xs[i][np.isfinite(xs[i])].tolist()):
                sharing.setdefault(place, []).append(i)
        width = room / max(map(len, sharing.values()), default=1)
        for i in group:
            among = [sharing.get(place, [i]) for place in xs[i].tolist()]
            xs[i] = xs[i] + width * np.array([a.index(i) - (len(a) - 1) / 2 for a in among])
            widths[i] = width
    if len(bars) > 1:
        _align_markers(figure, xs, bars)
    result = []
    for series, x, width in zip(figure.series, xs, widths, strict=True):
        rows = np.arange(len(x))
        if series.mark is Mark.POINTS and len(x) > MOST_POINTS:
            rows = np.sort(np.random.default_rng(0).choice(rows, MOST_POINTS, replace=False))
        result.append(Layer(series, rows, x[rows], placed(series.y, figure.y)[rows], width))
    return result


def _align_markers(figure: Figure, xs: list[np.ndarray], bars: list[int]) -> None:
    """Points of a bar's colour at its places, such as a planted truth, stand on that bar."""
    for i, series in enumerate(figure.series):
        for bar in bars if series.mark is Mark.POINTS else ():
            other = figure.series[bar]
            if other.colour == series.colour and np.array_equal(other.x, series.x):
                xs[i] = xs[bar]


def line_pen(series: Series, scheme: Scheme) -> QPen:
    style = Qt.PenStyle.DashLine if series.mark is Mark.DASHED else Qt.PenStyle.SolidLine
    opacity, width = (0.25, 1.0) if series.faint else (1.0, 1.8)
    return pg.mkPen(scheme.colour(series.colour, opacity), width=width, style=style)


def point_style(series: Series, figure: Figure, scheme: Scheme) -> tuple[QPen, QBrush, int]:
    """Outline, fill and size. Crowded points shrink and fade; on bars, points are hollow."""
    count = sum(len(other.x) for other in figure.series if other.mark is Mark.POINTS)
    colour = scheme.colour(series.colour)
    if series.faint or (count > 150 and len(series.x) > 12):
        faded = pg.mkBrush(scheme.colour(series.colour, 0.55))
        return pg.mkPen(None), faded, 6 if count <= 1200 else 4
    if any(other.mark is Mark.BARS for other in figure.series):
        return pg.mkPen(scheme.ink, width=1.2), pg.mkBrush(scheme.paper), 8
    if series.colour == NEUTRAL:
        return pg.mkPen(colour, width=1.4), pg.mkBrush(scheme.paper), 8
    return pg.mkPen(scheme.paper, width=0.8), pg.mkBrush(colour), 10


def series_items(layer: Layer, figure: Figure, scheme: Scheme) -> Iterator[QGraphicsItem]:
    series, x, y = layer.series, layer.x, layer.y
    known = np.isfinite(x) & np.isfinite(y)
    if not known.any():
        return
    if series.mark is Mark.BARS:
        yield pg.BarGraphItem(
            x=x[known],
            y0=y[known].min() - 12 if figure.y.log else 0.0,
            y1=y[known],
            width=layer.width * 0.92,
            brush=scheme.colour(series.colour),
            pen=pg.mkPen(None),
        )
    if len(series.low) and len(series.high):
        yield from _interval(layer, figure, scheme)
    if series.mark is Mark.POINTS or (series.mark is not Mark.BARS and known.sum() == 1):
        pen, brush, size = point_style(series, figure, scheme)
        shape = symbol(series.colour)
        points = Points(
            x[known], y[known], symbol=shape, size=size, brush=brush, pen=pen, antialias=True
        )
        # A cloud of points lies under the lines that sum it up; a few markers lie over them.
        points.setZValue(2 if size >= 8 else -0.5)
        yield points
    elif series.mark is not Mark.BARS:
        yield pg.PlotCurveItem(x, y, pen=line_pen(series, scheme), connect="finite", antialias=True)


def _interval(layer: Layer, figure: Figure, scheme: Scheme) -> Iterator[QGraphicsItem]:
    series = layer.series
    low, high = (placed(ends, figure.y)[layer.rows] for ends in (series.low, series.high))
    known = np.isfinite(layer.x) & np.isfinite(low) & np.isfinite(high)
    x, low, high = layer.x[known], low[known], high[known]
    if not len(x):
        return
    if series.mark in (Mark.LINE, Mark.DASHED) and len(x) > 1:
        band = QGraphicsPathItem(pg.arrayToQPath(np.r_[x, x[::-1]], np.r_[low, high[::-1]]))
        band.setPen(pg.mkPen(None))
        band.setBrush(scheme.colour(series.colour, 0.18))
        band.setZValue(-1)
        yield band
    else:
        colour = scheme.ink if series.mark is Mark.BARS else scheme.colour(series.colour)
        pen = pg.mkPen(colour, width=1.2)
        whiskers = pg.ErrorBarItem(
            x=x, y=(low + high) / 2, height=high - low, beam=layer.width * 0.2, pen=pen
        )
        whiskers.setZValue(1)
        yield whiskers


def heat_range(heatmap: Heatmap) -> Range:
    values = np.array(heatmap.values, dtype=float)
    values = values[np.isfinite(values)]
    low, high = heatmap.limits or ((values.min(), values.max()) if len(values) else (0, 1))
    return (float(low), float(high)) if low < high else (low - 0.5, high + 0.5)


def heat_colours() -> np.ndarray:
    """(256, 4) bytes, from low to high."""
    return pg.colormap.get("viridis").getLookupTable(nPts=256, alpha=True)


def heatmap_item(heatmap: Heatmap, scheme: Scheme) -> QGraphicsItem:
    values = np.array(heatmap.values, dtype=float, ndmin=2)
    if heatmap.categories:
        tints = [scheme.colour(i, REGION_OPACITY) for i in range(len(heatmap.categories))]
        table = np.array([tint.getRgb() for tint in tints], dtype=np.uint8)
        index = values
    else:
        table, (low, high) = heat_colours(), heat_range(heatmap)
        index = (values - low) / (high - low) * (len(table) - 1)
    pixels = table[np.nan_to_num(index).clip(0, len(table) - 1).round().astype(int)]
    pixels[~np.isfinite(values)] = 0
    # A browser blurs the image in an SVG as it enlarges it, which would smear few cells together.
    for axis in (0, 1):
        pixels = pixels.repeat(max(1, 400 // max(values.shape[axis], 1)), axis)
    left, right, bottom, top = heatmap.extent
    image = pg.ImageItem(pixels, axisOrder="row-major", levels=(0, 255))
    image.setRect(QRectF(left, bottom, right - left, top - bottom))
    image.setZValue(-2)
    return image
