"""A comparison: which of two segments somebody finds better."""

from dataclasses import dataclass
from enum import StrEnum

from study.declarations import ClipId
from study.records import Trial
from study.trials.kind import TrialKind


class Outcome(StrEnum):
    """What somebody said of a pair."""

    LEFT = "left"
    RIGHT = "right"
    EQUAL = "equal"
    INCOMPARABLE = "incomparable"


class PairSource(StrEnum):
    """How a pair was chosen."""

    RANDOM = "random"
    ACTIVE = "active"


@dataclass(frozen=True, kw_only=True)
class Comparison(Trial):
    """A pair that was shown, answered or not. `count` is above 1 only in a table of counts."""

    table = "comparisons"
    checks = (
        "outcome IN ('left', 'right', 'equal', 'incomparable')",
        "(status = 'answered') = (outcome IS NOT NULL)",
    )
    left_clip: ClipId
    left_start: int
    left_stop: int
    right_clip: ClipId
    right_start: int
    right_stop: int
    outcome: Outcome | None = None
    decision_s: float | None = None
    replays: int = 0
    chosen_by: PairSource | None = None
    count: int = 1


COMPARISONS = TrialKind(
    record=Comparison,
    noun="comparison",
    answer="outcome",
    seconds="decision_s",
    count="count",
    setting="comparisons.count",
    stages="study.protocol.stages.comparisons:comparison_stages",
    description="A row for each pair of clips that was shown, answered or not.",
    export_columns=(
        *("outcome", "count", "decision_s", "replays", "chosen_by", "task", "left", "right"),
        *("left_clip", "left_start", "left_stop", "right_clip", "right_start", "right_stop"),
    ),
    exports_features=True,
    codebook={
        "outcome": {
            "description": (
                "left or right (that side is better), equal, or incomparable (better in "
                "different ways). Empty if there was no answer."
            )
        },
        "count": {
            "description": (
                "How many answers the row stands for: above 1 only in an imported table of counts."
            ),
            "minValue": 1,
        },
        "decision_s": {
            "description": (
                "From the end of the pair's first playing to the press, replays included. Empty"
                " if there was no answer or the trial has a flag."
            ),
            "unitText": "seconds",
            "minValue": 0,
        },
        "replays": {"description": "How often the person played the pair again.", "minValue": 0},
        "chosen_by": {"description": "random, or active if the model asked for the pair."},
        "left": {"description": "The name of the clip or item on the left."},
        "left_clip": {"description": "The id of the clip on the left."},
        "left_start": {
            "description": "The first step shown on the left, from 0.",
            "unitText": "steps",
        },
        "left_stop": {
            "description": "The step after the last shown on the left.",
            "unitText": "steps",
        },
        "right": {"description": "The name of the clip or item on the right."},
        "right_clip": {"description": "The id of the clip on the right."},
        "right_start": {
            "description": "The first step shown on the right, from 0.",
            "unitText": "steps",
        },
        "right_stop": {
            "description": "The step after the last shown on the right.",
            "unitText": "steps",
        },
        "left_agent": {"description": "The agent of the clip on the left."},
        "right_agent": {"description": "The agent of the clip on the right."},
    },
)
