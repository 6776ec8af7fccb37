"""Figures as they are written in tables and sentences."""

from modeling.charm.evaluation.scores import Estimate
from modeling.charm.ratings import VALUES

VALUE_NAMES = [f"{value:+}".replace("-", "−") if value else "0" for value in VALUES]
NOT_APPLICABLE = "–"


def number(value: float | None, digits: int = 2, scale: float = 1) -> str:
    if value is None or value != value:
        return NOT_APPLICABLE
    return f"{value * scale:z.{digits}f}".replace("-", "−")


def interval(estimate: Estimate | None, digits: int = 2, scale: float = 1) -> str:
    if estimate is None:
        return NOT_APPLICABLE
    value, low, high = (
        number(x, digits, scale) for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} ({low} to {high})"


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else number(p_value, 3)


def spaced(name: str) -> str:
    return name.replace("_", " ")
