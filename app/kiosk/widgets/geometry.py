"""Cutting a screen into areas. Text is fitted to its area, so no text can push a button off it."""

from collections.abc import Sequence
from math import ceil

from PySide6.QtCore import QRect

from app.kiosk.widgets.theme import LEAST_TARGET_PX

# As a size: an equal share of whatever the fixed sizes leave.
REST = 0


def _spans(start: int, length: int, sizes: Sequence[int], gap: int) -> list[tuple[int, int]]:
    share = (length - sum(sizes) - gap * (len(sizes) - 1)) // max(1, sizes.count(REST))
    spans = []
    for size in sizes:
        spans.append((start, size or share))
        start += (size or share) + gap
    return spans


def rows(area: QRect, heights: Sequence[int], gap: int = 0) -> list[QRect]:
    spans = _spans(area.y(), area.height(), heights, gap)
    return [QRect(area.x(), top, area.width(), height) for top, height in spans]


def columns(area: QRect, widths: Sequence[int], gap: int = 0, *, rtl: bool = False) -> list[QRect]:
    """In reading order."""
    step = -1 if rtl else 1
    spans = _spans(area.x(), area.width(), widths[::step], gap)
    return [QRect(left, area.y(), width, area.height()) for left, width in spans][::step]


def centred(area: QRect, width: int | None = None, height: int | None = None) -> QRect:
    width = min(width or area.width(), area.width())
    height = min(height or area.height(), area.height())
    left, top = (area.width() - width) // 2, (area.height() - height) // 2
    return QRect(area.x() + left, area.y() + top, width, height)


def inset(area: QRect, margin: int) -> QRect:
    return area.adjusted(margin, margin, -margin, -margin)


def stack(area: QRect, count: int, tallest: int, gap: int, *, rtl: bool) -> list[QRect]:
    """Buttons one under another, in more columns only where they would be too small to press."""
    least = max(LEAST_TARGET_PX, tallest * 9 // 20)
    across = ceil(count / max(1, (area.height() + gap) // (least + gap)))
    down = ceil(count / across)
    area = centred(area, height=down * (tallest + gap) - gap)
    lanes = columns(area, [REST] * across, gap, rtl=rtl)
    return [cell for lane in lanes for cell in rows(lane, [REST] * down, gap)][:count]
