import math

import pytest
from PySide6.QtCore import Qt

from app.analysis.findings import Axis, Figure, Heatmap, Mark, Series
from app.plots.colours import DARK, LIGHT
from app.plots.plot import Plot
from study.clips.clip import Segment


def figure(*series, heatmap=None, label="y"):
    return Figure("key", "Title", "Reading", Axis("x"), Axis(label), series, heatmap)


@pytest.fixture
def shown(qtbot):
    def show(drawn, scheme=LIGHT):
        plot = Plot(scheme)
        qtbot.addWidget(plot)
        plot.resize(500, 300)
        plot.draw(drawn)
        plot.show()
        return plot

    return show


def colour_at(plot, x, y):
    return plot.grab().toImage().pixelColor(plot.pixel_of(x, y).toPoint()).name()


@pytest.mark.parametrize("scheme", [LIGHT, DARK])
def test_a_bar_is_drawn_up_to_its_value(shown, scheme):
    plot = shown(figure(Series("", Mark.BARS, [0, 1], [3, 8], colour=1)), scheme)
    assert colour_at(plot, 0, 2.7) == scheme.series[1]
    assert colour_at(plot, 0, 3.3) == scheme.paper


def test_a_heat_map_has_its_first_row_at_the_bottom(shown):
    plot = shown(figure(heatmap=Heatmap("Reward", [[0, 0], [0, 1]], (0, 2, 0, 2))))
    assert (colour_at(plot, 1.5, 0.5), colour_at(plot, 1.5, 1.5)) == ("#440154", "#fde725")


def test_a_click_on_a_point_names_its_segment(shown, qtbot):
    segments = [Segment("a", 0, 9), Segment("b", 9, 18)]
    plot = shown(figure(Series("", Mark.POINTS, [0, 1], [0, 1], segments=segments)))
    with qtbot.waitSignal(plot.segment_clicked) as click:
        qtbot.mouseClick(plot.viewport(), Qt.LeftButton, pos=plot.pixel_of(1, 1).toPoint())
    assert click.args == [segments[1]]


def test_a_small_update_moves_no_axis(shown):
    plot = shown(figure(Series("", Mark.LINE, [0, 9], [0, 10])))
    before = plot.ranges
    plot.draw(figure(Series("", Mark.LINE, [0, 9], [0.4, 9])))
    assert plot.ranges == before


def test_an_updated_plot_looks_like_one_drawn_afresh(shown):
    later = figure(Series("Later", Mark.BARS, [5, 6], [-40, 7]), label="other")
    updated = shown(figure(Series("First", Mark.BARS, [5, 6], [1, 2])))
    updated.grab()
    updated.draw(later)
    updated.show_everything(glide=False)
    assert updated.grab().toImage() == shown(later).grab().toImage()


@pytest.mark.parametrize("mark", Mark)
@pytest.mark.parametrize("values", [[], [1.0], [math.nan, math.nan], [0.0, 0.0], [1e-300, 1e300]])
def test_degenerate_data_draws_within_finite_axes(shown, mark, values):
    plot = shown(figure(Series("s", mark, values, values, values, values)))
    plot.grab()
    assert all(math.isfinite(low) and low < high for low, high in plot.box.viewRange())


def test_an_error_bar_has_a_cap_at_each_end(shown):
    plot = shown(figure(Series("", Mark.BARS, [0, 1], [1, 9], low=[3, 8], high=[6, 10])))
    image = plot.grab().toImage()
    for end in (3, 6):
        at = plot.pixel_of(0.06, end).toPoint()
        shades = [image.pixelColor(at.x(), at.y() + dy).lightness() for dy in (-1, 0, 1)]
        assert min(shades) < 150
