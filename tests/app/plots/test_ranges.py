import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.analysis.findings import Axis, Figure, Mark, Series
from app.plots.marks import layers
from app.plots.ranges import log_ticks, needed_ranges, steady, ticks

numbers = st.floats(-1e9, 1e9)
spans = st.tuples(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6)).map(lambda p: (p[0], p[0] + p[1]))


def figure(*series, x=None):
    return Figure("key", "Title", "Reading", x or Axis("x"), Axis("y"), series)


@given(st.lists(st.tuples(numbers, numbers), min_size=1), st.sampled_from(Mark))
def test_the_ranges_hold_every_point(points, mark):
    xs, ys = zip(*points, strict=True)
    for (low, high), values in zip(
        needed_ranges(figure(Series("", mark, xs, ys))), (xs, ys), strict=True
    ):
        assert low <= min(values) <= max(values) <= high
        assert low < high


def test_bars_stand_on_zero_so_that_their_lengths_compare():
    assert needed_ranges(figure(Series("", Mark.BARS, [0, 1], [68, 70])))[1][0] == 0


@given(spans, spans)
def test_a_steady_range_never_hides_data_and_then_holds_still(shown, needed):
    low, high = now = steady(shown, needed)
    assert low <= needed[0] and needed[1] <= high
    assert steady(now, needed) == now


def test_a_range_holds_still_while_the_data_wobbles_inside_it():
    assert steady((0, 10), (1, 8)) == (0, 10)


def test_ticks_are_round():
    assert ticks(-0.1, 1.1, 6) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])
    assert [10**t for t in log_ticks(2, 3, 4)] == pytest.approx([100, 200, 500, 1000])


def test_bars_at_one_place_stand_side_by_side_under_their_own_markers():
    first, second, marker = layers(
        figure(
            Series("a", Mark.BARS, [0], [1], colour=0),
            Series("b", Mark.BARS, [0], [2], colour=1),
            Series("truth of b", Mark.POINTS, [0], [2], colour=1),
            x=Axis("x", ["only"]),
        )
    )
    assert (first.x[0], second.x[0], marker.x[0]) == pytest.approx((-0.2, 0.2, 0.2))


def test_values_with_no_place_are_passed_over():
    series = Series("", Mark.LINE, [0, 10, 1000, math.nan], [1, 2, math.inf, 3])
    (left, right), (bottom, top) = needed_ranges(figure(series, x=Axis("x", log=True)))
    assert (left, right, bottom, top) == pytest.approx((0.9, 3.1, 0.9, 3.1))
