"""What a researcher asks of a plan. The window imports this, so it stays light."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The fields of `modeling.statistics.simulation.Spreads`, in words.
SPREADS = {
    "clips": "Between an agent's clips",
    "people": "Between people",
    "liking": "A person's liking for one agent",
    "conditions": "A condition's effect, between clips",
    "viewings": "A person's view of one clip",
    "answers": "Between single answers",
}
SPREADS_TABLE = "plan.spreads"
MOST_CLIPS = 200


@dataclass(frozen=True)
class PlanQuestion:
    """The smallest difference worth finding, in rating points, and what to assume.

    `factor` is `agent` or `condition`. Whatever is None, or not in `spreads`, comes from the study.
    """

    difference: float
    factor: str | None = None
    clips_per_agent: int | None = None
    spreads: Mapping[str, float] = field(default_factory=dict)
