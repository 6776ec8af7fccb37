"""The numbers behind a figure or a table, for a CSV file."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from app.analysis.findings import Axis, Figure, Table


def tidy_rows(
    finding: Figure | Table, *, simulated: bool = False
) -> tuple[list[str], list[list[object]]]:
    """The header, and a row for each point, heat map cell or table row."""
    if isinstance(finding, Table):
        header, rows = list(finding.columns), [[*map(_plain, row)] for row in finding.rows]
    else:
        header = ["series", finding.x.label or "x", finding.y.label or "y", "low", "high", "value"]
        rows = [*_points(finding), *_cells(finding)]
        used = [i for i in range(len(header)) if i < 3 or any(row[i] is not None for row in rows)]
        header, rows = [header[i] for i in used], [[row[i] for i in used] for row in rows]
    if simulated:
        return [*header, "simulated"], [[*row, True] for row in rows]
    return header, rows


def _points(figure: Figure) -> Iterator[list[object]]:
    for series in figure.series:
        for i, (x, y) in enumerate(zip(series.x, series.y, strict=True)):
            ends = [float(end[i]) if len(end) else None for end in (series.low, series.high)]
            name = series.label or figure.title
            yield [
                name,
                _named(x, figure.x.categories),
                _named(y, figure.y.categories),
                *ends,
                None,
            ]


def _cells(figure: Figure) -> Iterator[list[object]]:
    if heatmap := figure.heatmap:
        values = np.array(heatmap.values, dtype=float, ndmin=2)
        xs = _centres(*heatmap.extent[:2], values.shape[1], figure.x)
        ys = _centres(*heatmap.extent[2:], values.shape[0], figure.y)
        for (j, i), value in np.ndenumerate(values):
            yield [heatmap.label, xs[i], ys[j], None, None, _named(value, heatmap.categories)]


def _centres(low: float, high: float, count: int, axis: Axis) -> list[object]:
    return [_named(low + (i + 0.5) * (high - low) / count, axis.categories) for i in range(count)]


def _named(position: float, categories: Sequence[str]) -> object:
    """A category's name. A point that was jittered to be seen still belongs to the nearest."""
    if np.isfinite(position) and 0 <= round(position) < len(categories):
        return categories[round(position)]
    return float(position)


def _plain(cell: str) -> object:
    """A number set for reading, such as −1,200.5, as a spreadsheet reads numbers."""
    digits = cell.replace("−", "-").replace(",", "")
    return digits if re.fullmatch(r"[−-]?\d{1,3}(,?\d{3})*(\.\d+)?", cell) else cell
