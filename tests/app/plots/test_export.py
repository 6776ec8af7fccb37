import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QImage

from app.analysis.findings import Axis, Figure, Heatmap, Mark, Series, Table
from app.plots.export import pdf, png, svg
from app.plots.rows import tidy_rows

FIGURE = Figure(
    "key",
    "A & B",
    "How to read it",
    Axis("Feature", ["speed", "<b>care</b>"]),
    Axis("Weight (log odds)"),
    [Series("<img src=x>", Mark.BARS, [0, 1], [1.5, -2], [1, -3], [2, -1])],
)


def words(document):
    return {text.strip() for text in ElementTree.fromstring(document).itertext()}


def test_an_svg_holds_every_label_as_plain_text(qapp):
    labels = {"A & B", "Feature", "<b>care</b>", "Weight (log odds)", "<img src=x>"}
    assert labels <= words(document := svg(FIGURE))
    assert "\r" not in document


def test_only_simulated_data_is_stamped(qapp):
    assert "SIMULATED DATA" in words(svg(FIGURE, simulated=True)) - words(svg(FIGURE))


def test_a_png_is_fit_for_print(qapp):
    image = QImage.fromData(png(FIGURE, size=(400, 300)))
    assert (image.width(), image.height()) == (1600, 1200)
    assert image.dotsPerMeterX() * 0.0254 > 300


def test_export_needs_no_display():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    code = (
        "from app.analysis.findings import *; from app.plots.export import svg;"
        "print(svg(Figure('k', 't', 'r', Axis('across'), Axis('up'))))"
    )
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, check=True
    )
    assert "across" in words(done.stdout)


def test_rows_name_their_categories_and_say_that_they_are_simulated():
    header, rows = tidy_rows(FIGURE, simulated=True)
    assert header == ["series", "Feature", "Weight (log odds)", "low", "high", "simulated"]
    assert rows[1] == ["<img src=x>", "<b>care</b>", -2, -3, -1, True]


def test_a_heat_map_gives_a_row_at_the_centre_of_each_cell():
    heatmap = Heatmap("Reward", [[7, 8]], (0, 4, 0, 1))
    _, rows = tidy_rows(Figure("k", "t", "r", Axis("x"), Axis("y"), heatmap=heatmap))
    assert rows == [["Reward", 1, 0.5, 7], ["Reward", 3, 0.5, 8]]


def test_a_table_gives_its_numbers_as_numbers():
    table = Table("k", "t", "r", ["a", "b", "c"], [["−1,200.5", "1,2", "3 ± 1"]])
    assert tidy_rows(table)[1] == [["-1200.5", "1,2", "3 ± 1"]]


@pytest.mark.parametrize("width_mm", [85, 178])
def test_a_pdf_is_as_wide_as_the_column_and_keeps_its_text_as_text(qapp, width_mm):
    document = pdf(FIGURE, width_mm)
    points = float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", document)[1])
    assert points == pytest.approx(width_mm / 25.4 * 72, abs=0.5)
    assert b"/FontFile" in document
