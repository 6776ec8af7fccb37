"""A rating: how satisfied somebody is with one window of a clip."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from study.declarations import ClipId
from study.records import Trial
from study.trials.kind import TrialKind

if TYPE_CHECKING:
    import pandas as pd

    from study.frames import Frames

RATING_LABELS = {
    -2: "Very Dissatisfied",
    -1: "Dissatisfied",
    0: "Neutral",
    1: "Satisfied",
    2: "Very Satisfied",
}


@dataclass(frozen=True, kw_only=True)
class Rating(Trial):
    """A window that was shown for rating, answered or not.

    `reward` is the window's, where an import gave one; otherwise the clip's steps give it.
    """

    table = "ratings"
    checks = ("value BETWEEN -2 AND 2", "(status = 'answered') = (value IS NOT NULL)")
    clip: ClipId
    window: int
    start: int
    stop: int
    full_window: bool = True
    value: int | None = None
    delay_s: float | None = None
    reward: float | None = None


def _derive(frames: "Frames", ratings: "pd.DataFrame") -> "pd.DataFrame":
    # Format 1 marked a clip that is shorter than a window as a short window.
    steps = ratings["clip"].map(frames.clips.set_index("clip")["steps"])
    ratings["full_window"] |= (ratings["start"] == 0) & (ratings["stop"] == steps)
    short = ratings["left_out"].isna() & ~ratings["full_window"]
    ratings.loc[short, "left_out"] = "short_window"
    return ratings.assign(reward=ratings["reward"].fillna(frames.segment_rewards(ratings)))


RATINGS = TrialKind(
    record=Rating,
    noun="rating",
    answer="value",
    seconds="delay_s",
    setting="ratings.rollouts",
    stages="study.protocol.stages.ratings:rating_stages",
    derive=_derive,
    description="A row for each window of a rollout that was shown, answered or not.",
    export_columns=(
        *("value", "delay_s", "reward", "task", "agent"),
        *("clip_name", "clip", "window", "start", "stop", "full_window"),
    ),
    codebook={
        "delay_s": {
            "description": (
                "From the prompt's first paint to the press. Empty if there was no answer or "
                "the trial has a flag."
            ),
            "unitText": "seconds",
            "minValue": 0,
        },
        "reward": {
            "description": (
                "The clip's reward summed over the window, or as an imported table gave it. "
                "Empty if the clip has none."
            )
        },
        "window": {"description": "Which window of the rollout was rated, from 0."},
        "start": {"description": "The window's first step, from 0.", "unitText": "steps"},
        "stop": {"description": "The step after the window's last.", "unitText": "steps"},
        "full_window": {
            "description": "FALSE for the short window at a rollout's end, which is not fitted."
        },
    },
)
