"""What the stored visits really ran with, whatever `study.toml` says today."""

from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import pandas as pd

from study.design.design import Design
from study.design.questionnaire import Questionnaire, When
from study.design.questions import Item
from study.design.settings import Settings
from study.frames import Frames
from study.plurals import counted
from study.records import Configuration, DeletionReason, TrialStatus, VisitStatus
from study.trials.comparisons import Outcome
from study.trials.ratings import RATING_LABELS


@dataclass(frozen=True)
class Version:
    """One condition of one design that the kiosk ran, and how many visits it had."""

    design: Design
    condition: str | None
    visits: int

    @cached_property
    def settings(self) -> Settings:
        return self.design.settings.in_condition(self.condition)

    @cached_property
    def wording(self) -> Mapping[str, str]:
        """What the design sets, in its first language."""
        own = self.design.settings.levels(self.condition).values()
        changes = (c.wording for c in self.design.settings.named_conditions if c.name in own)
        return ChainMap(*changes, dict(self.design.wording))

    def items_at(self, when: When) -> list[Item]:
        by_id = {item.id: item for item in self.design.asked.items}
        return [by_id[i] for page in self.design.pages(self.condition, when) for i in page.items]

    @property
    def items(self) -> list[Item]:
        return [item for when in When for item in self.items_at(when)]

    @property
    def window(self) -> str:
        ratings = self.settings.ratings
        return (
            "whole clip" if ratings.whole_clips else _length(ratings.window_s, ratings.window_steps)
        )

    @property
    def pair_shows(self) -> str:
        pairs = self.settings.comparisons
        if pairs.whole_clips:
            return "two whole clips of one task"
        return (
            f"up to {_length(pairs.segment_s, pairs.segment_steps)} from the same stage of one task"
        )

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
    `with_sound` counts the clips that have any.
    """

    versions: Sequence[Version]
    per_visit: Sequence[int]
    clips: pd.DataFrame
    practice: int
    pairs: Counter[str]
    with_sound: int


@dataclass(frozen=True)
class Procedure:
    """What a study's visits went through, in counts of visits.

    `imported` counts those whose settings are unknown. A block that nobody was shown is None.
    """

    simulated: bool
    versions: Sequence[Version]
    imported: int
    app_versions: Sequence[str]
    days: Sequence[str]
    items: Sequence[Item]
    conditions: Counter[str]
    languages: Counter[str]
    withdrawals: int
    block_orders: Counter[str]
    ratings: Block | None
    comparisons: Block | None
    left_out: Counter[str]
    repeats_fitted: int
    short_windows: bool


def read_procedure(frames: Frames, with_sound: Collection[str] = ()) -> Procedure:
    """`with_sound` holds the ids of the clips that have any."""
    visits = frames.participants
    designs = {key: _design(c) for key, c in frames.configurations.items() if c.get("settings")}
    ran = visits[visits["configuration"].isin(list(designs))]
    cases = Counter(zip(ran["configuration"], ran["condition"].fillna(""), strict=True))
    versions = [Version(designs[key], name or None, n) for (key, name), n in cases.items()]
    ratings, comparisons, responses = (
        rows[rows["participant"].isin(ran["participant"])]
        for rows in (frames.ratings, frames.comparisons, frames.responses)
    )
    asked = set(responses["item"].unique())
    rating = [version for version in versions if version.settings.ratings.rollouts]
    comparing = [version for version in versions if version.settings.comparisons.count]
    starts = map(datetime.fromisoformat, ran["started_at"].dropna())
    return Procedure(
        simulated=frames.simulated,
        versions=versions,
        imported=len(visits) - len(ran),
        app_versions=sorted(ran["app_version"].dropna().unique()),
        days=sorted({start.date().isoformat() for start in starts}),
        items=[item for name, item in frames.items.items() if name in asked],
        conditions=Counter(ran["condition"].dropna()),
        languages=Counter(ran["language"].dropna()),
        withdrawals=sum(
            d.reason == DeletionReason.WITHDRAWN for d in frames.store.deletions().values()
        ),
        block_orders=Counter(ran["block_order"].dropna()),
        ratings=_block(frames, ratings, rating, ratings["start"] == 0, ["clip"], with_sound),
        comparisons=_block(
            frames, comparisons, comparing, True, ["left_clip", "right_clip"], with_sound
        ),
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


def in_some(versions: Sequence[Version], among: Sequence[Version]) -> str:
    """What opens a sentence that is true of only these versions."""
    visits = sum(version.visits for version in versions)
    return f"in {counted(visits, 'visit')}, " * (len(versions) < len(among))


def _design(configuration: Configuration) -> Design:
    return Design(
        Settings.model_validate(configuration["settings"]),
        Questionnaire.model_validate(configuration.get("questionnaire") or {}),
        configuration.get("wording", {}),
        configuration.get("translations", {}),
    )


def _length(seconds: float, steps: int) -> str:
    return f"{seconds:g} s" if seconds else counted(steps, "step")


def _block(
    frames: Frames,
    trials: pd.DataFrame,
    versions: Sequence[Version],
    begins: pd.Series | bool,
    clip_columns: list[str],
    with_sound: Collection[str],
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
        sum(clip in with_sound for clip in shown),
    )
