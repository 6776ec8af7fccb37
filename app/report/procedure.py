"""What the stored visits really ran with, whatever `study.toml` says today."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from study.design.questionnaire import Item
from study.design.settings import Settings
from study.frames import Frames
from study.plurals import counted
from study.records import TrialStatus, VisitStatus
from study.trials.comparisons import Outcome
from study.trials.ratings import RATING_LABELS


@dataclass(frozen=True)
class Version:
    """One configuration of the kiosk: how many items it asked, and how many visits ran with it."""

    settings: Settings
    wording: Mapping[str, str]
    items: int
    visits: int

    @property
    def rating_labels(self) -> list[str]:
        """As the faces were labelled, from −2 to 2."""
        return [
            self.wording.get(f"ratings.{label.lower().replace(' ', '_')}", label)
            for label in RATING_LABELS.values()
        ]

    @property
    def outcome_labels(self) -> list[str]:
        """As the buttons were labelled, in the order of `Outcome`."""
        return [self.wording.get(f"comparisons.{outcome}", outcome.value) for outcome in Outcome]


@dataclass(frozen=True)
class Block:
    """The ratings or the comparisons of the visits that the kiosk ran.

    `per_visit` holds the numbers of rollouts or pairs that completed visits had, `clips` a row for
    each that was shown, and `practice` how many visits had one. `pairs` is by how they were chosen.
    """

    versions: Sequence[Version]
    per_visit: Sequence[int]
    clips: pd.DataFrame
    practice: int
    pairs: Counter[str]


@dataclass(frozen=True)
class Procedure:
    """`imported` counts visits whose settings are unknown. A block nobody was shown is None."""

    simulated: bool
    versions: Sequence[Version]
    imported: int
    app_versions: Sequence[str]
    days: Sequence[str]
    items: Sequence[Item]
    conditions: Counter[str]
    block_orders: Counter[str]
    ratings: Block | None
    comparisons: Block | None
    left_out: Counter[str]
    repeats_fitted: int
    short_windows: bool


def read_procedure(frames: Frames) -> Procedure:
    visits = frames.participants
    versions = {
        key: _version(configuration, int((visits["configuration"] == key).sum()))
        for key, configuration in frames.configurations.items()
        if configuration.get("settings")
    }
    ran = visits[visits["configuration"].isin(list(versions))]
    ratings, comparisons, responses = (
        rows[rows["participant"].isin(ran["participant"])]
        for rows in (frames.ratings, frames.comparisons, frames.responses)
    )
    asked = set(responses["item"].unique())
    rating = [version for version in versions.values() if version.settings.ratings.rollouts]
    comparing = [version for version in versions.values() if version.settings.comparisons.count]
    starts = map(datetime.fromisoformat, ran["started_at"].dropna())
    return Procedure(
        simulated=frames.simulated,
        versions=list(versions.values()),
        imported=len(visits) - len(ran),
        app_versions=sorted(ran["app_version"].dropna().unique()),
        days=sorted({start.date().isoformat() for start in starts}),
        items=[item for name, item in frames.items.items() if name in asked],
        conditions=Counter(ran["condition"].dropna()),
        block_orders=Counter(ran["block_order"].dropna()),
        ratings=_block(frames, ratings, rating, ratings["start"] == 0, ["clip"]),
        comparisons=_block(frames, comparisons, comparing, True, ["left_clip", "right_clip"]),
        left_out=Counter(visits["left_out"].dropna()),
        repeats_fitted=int((visits["repeat"].fillna(False) & visits["left_out"].isna()).sum()),
        short_windows=not frames.ratings["full_window"].all(),
    )


def varying(versions: Iterable[Version], describe: Callable[[Version], str]) -> str:
    """A setting in words. One that changed during the study comes with each value's visits."""
    visits: Counter[str] = Counter()
    for version in versions:
        visits[describe(version)] += version.visits
    if len(visits) == 1:
        return next(iter(visits))
    return " or ".join(f"{words} ({counted(count, 'visit')})" for words, count in visits.items())


def _version(configuration: Mapping[str, Any], visits: int) -> Version:
    settings = Settings.model_validate(configuration["settings"])
    items = (configuration.get("questionnaire") or {}).get("items", ())
    asked = len(items) if settings.visit.questionnaire else 0
    return Version(settings, configuration.get("wording", {}), asked, visits)


def _block(
    frames: Frames,
    trials: pd.DataFrame,
    versions: Sequence[Version],
    begins: pd.Series | bool,
    clip_columns: list[str],
) -> Block | None:
    """`begins` marks the trials that begin a rollout or a pair."""
    real = ~trials["practice"] & (trials["status"] != TrialStatus.SKIPPED)
    if not versions or not real.any():
        return None
    visits = frames.participants
    completed = visits.loc[visits["status"] == VisitStatus.COMPLETED, "participant"]
    units = trials[real & begins]
    per_visit = units.loc[units["participant"].isin(completed), "participant"].value_counts()
    shown = pd.unique(trials.loc[real, clip_columns].to_numpy().ravel())
    return Block(
        versions,
        sorted(per_visit.unique().tolist()),
        frames.clips[frames.clips["clip"].isin(shown)],
        trials.loc[trials["practice"], "participant"].nunique(),
        Counter(units["chosen_by"].dropna() if "chosen_by" in units else ()),
    )
