"""What stretch of each axis to show, and where its ticks go. Log axes are in powers of ten."""

import math
from collections.abc import Sequence

import numpy as np

from app.analysis.findings import Axis, Figure, Mark

Range = tuple[float, float]
_MARGIN = 0.05
_ROOM_TO_GROW = 0.15
_LEAST_FILL = 0.45


def placed(values: Sequence[float], axis: Axis) -> np.ndarray:
    """Positions along the axis; NaN where a value has none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        positions = np.array(values, dtype=float)
        positions = np.log10(positions) if axis.log else positions
    return np.where(np.isfinite(positions), positions, np.nan)


def bar_slot(figure: Figure) -> float:
    """The least distance between two places that hold bars."""
    bars = [placed(s.x, figure.x) for s in figure.series if s.mark is Mark.BARS]
    places = np.unique(np.concatenate([[], *bars]))
    gaps = np.diff(places[np.isfinite(places)])
    return float(gaps.min()) if len(gaps) and not figure.x.categories else 1.0


def needed_ranges(figure: Figure) -> tuple[Range, Range]:
    """The x and y ranges that show everything."""
    xs, ys = [np.empty(0)], [np.empty(0)]
    half_slot = bar_slot(figure) / 2
    on_zero = False
    for series in figure.series:
        x = placed(series.x, figure.x)
        ys += [placed(values, figure.y) for values in (series.y, series.low, series.high)]
        xs += [x - half_slot, x + half_slot] if series.mark is Mark.BARS else [x]
        on_zero |= series.mark is Mark.BARS and not figure.y.log
    extent = figure.heatmap.extent if figure.heatmap else None
    return (
        _range(figure.x, np.concatenate(xs), extent[:2] if extent else None, on_zero=False),
        _range(figure.y, np.concatenate(ys), extent[2:] if extent else None, on_zero=on_zero),
    )


def steady(shown: Range, needed: Range) -> Range:
    """Keep the range shown while the data fits it; move only an end that has to, with room."""
    (low, high), span = needed, needed[1] - needed[0]
    kept = (
        shown[0] if shown[0] <= low else low - _ROOM_TO_GROW * span,
        shown[1] if shown[1] >= high else high + _ROOM_TO_GROW * span,
    )
    return kept if span >= _LEAST_FILL * (kept[1] - kept[0]) else needed


def ticks(low: float, high: float, most: int, least_step: float = 0.0) -> list[float]:
    """Round values between `low` and `high`: about `most` of them, or fewer."""
    rough = max((high - low) / max(most, 2), least_step)
    if not 0 < rough < math.inf:
        return []
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [step * i for i in range(first, last + 1)]


def log_ticks(low: float, high: float, most: int) -> list[float]:
    low, high = max(low, -300), min(high, 300)
    if high - low < 0.7:
        return [math.log10(value) for value in ticks(10**low, 10**high, most) if value > 0]
    for factors in ((1, 2, 5), (1, 3)):
        powers = range(math.floor(low), math.ceil(high) + 1)
        spread = [power + math.log10(factor) for power in powers for factor in factors]
        if len(inside := [tick for tick in spread if low <= tick <= high]) <= most + 1:
            return inside
    return ticks(low, high, most, least_step=1)


def tick_text(value: float) -> str:
    return f"{value + 0.0:,.8g}".replace("-", "−")


def _range(axis: Axis, positions: np.ndarray, extent: Range | None, *, on_zero: bool) -> Range:
    if axis.limits:
        low, high = placed(axis.limits, axis)
        if low < high:
            return float(low), float(high)
    if extent and extent[0] < extent[1]:
        return extent
    if axis.categories:
        return -0.5, len(axis.categories) - 0.5
    positions = positions[np.isfinite(positions)]
    if not len(positions):
        return 0.0, 1.0
    low, high = float(positions.min()), float(positions.max())
    if on_zero:
        low, high = min(low, 0.0), max(high, 0.0)
    span = high - low
    margin = _MARGIN * span if span > 1e-9 * abs(high) else max(abs(high) * 0.1, 0.5)
    return (low if on_zero and low == 0 else low - margin), high + margin
