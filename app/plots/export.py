"""Figures as PNG, SVG and PDF. They are always dark on white, and need no display."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QFont, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from app.analysis.findings import Figure
from app.plots.colours import LIGHT
from app.plots.plot import Plot

SIZE = (640, 380)
_PNG_SCALE = 4
_PNG_DOTS_PER_METRE = round(96 * _PNG_SCALE / 0.0254)
_PDF_RESOLUTION = 1200
_PDF_MM_A_PIXEL = 25.4 / 72 * 8 / 12  # The plots' 12-pixel text is set at 8 points.
_PDF_DATA_SHAPE, _PDF_MOST_DATA_HEIGHT = 0.55, 270


def svg(figure: Figure, *, simulated: bool = False, size: tuple[int, int] = SIZE) -> str:
    """A whole SVG document. The title and reading are its metadata, as a caption is set apart."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)  # Opened by Qt, it ends lines in CRLF on Windows.
    with _laid_out(figure, simulated, size) as plot:
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setResolution(96)
        generator.setSize(QSize(*size))
        generator.setViewBox(QRect(0, 0, *size))
        generator.setTitle(figure.title)
        generator.setDescription(figure.reading)
        with QPainter(generator) as painter:
            _paint(plot, painter)
    return bytes(buffer.data().data()).decode()


def png(figure: Figure, *, simulated: bool = False, size: tuple[int, int] = SIZE) -> bytes:
    """At 384 dots an inch, which journals accept."""
    with _laid_out(figure, simulated, size) as plot:
        image = QImage(QSize(*size) * _PNG_SCALE, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.scale(_PNG_SCALE, _PNG_SCALE)
            _paint(plot, painter, _PNG_SCALE)
    image.setDotsPerMeterX(_PNG_DOTS_PER_METRE)
    image.setDotsPerMeterY(_PNG_DOTS_PER_METRE)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def pdf(figure: Figure, width_mm: float, *, simulated: bool = False) -> bytes:
    """Vector art of exactly this width, with text of one size at any width, as journals ask."""
    width, buffer = round(width_mm / _PDF_MM_A_PIXEL), QBuffer()
    with _laid_out(figure, simulated, (width, SIZE[1])) as plot:
        data = max(
            min(_PDF_DATA_SHAPE * width, _PDF_MOST_DATA_HEIGHT), 17 * len(figure.y.categories)
        )
        height = round(data) + plot.margin_height
    with _laid_out(figure, simulated, (width, height)) as plot:
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setTitle(figure.title)
        writer.setResolution(_PDF_RESOLUTION)
        size = QSizeF(width_mm, width_mm * height / width)
        exactly = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(size, QPageSize.Unit.Millimeter, "", exactly))
        writer.setPageMargins(QMarginsF())
        scale = writer.width() / width
        with QPainter(writer) as painter:
            painter.scale(scale, scale)
            _paint(plot, painter, scale)
    return bytes(buffer.data().data())


@contextmanager
def _laid_out(figure: Figure, simulated: bool, size: tuple[int, int]) -> Iterator[Plot]:
    if QApplication.instance() is None:
        # Elsewhere the native platform needs no display, and the offscreen one finds no fonts.
        QApplication(["atrium", "-platform", "offscreen"] if sys.platform == "linux" else [])
    plot = Plot(LIGHT, simulated=simulated)
    font = QFont("Arial")
    font.setStyleHint(QFont.StyleHint.SansSerif)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    plot.setFont(font)
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(*size)
    plot.draw(figure)
    plot.show()
    try:
        yield plot
    finally:
        plot.hide()
        plot.deleteLater()


def _paint(plot: Plot, painter: QPainter, scale: float = 1) -> None:
    whole = QRectF(plot.rect())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for item in plot.scene().items():
        if isinstance(item, pg.GraphicsItem):
            item.setExportMode(True, {"antialias": True, "resolutionScale": scale})
        # Cosmetic pens keep their width in device pixels, whatever the painter's scale.
        if isinstance(item, pg.PlotCurveItem | pg.ErrorBarItem | pg.ScatterPlotItem):
            pen = pg.mkPen(item.opts["pen"])
            pen.setWidthF(pen.widthF() * scale)
            item.opts["pen"] = pen
    plot.render(painter, whole, plot.rect())
