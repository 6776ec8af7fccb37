"""The answers that results are drawn from, read from a study or from a table of ratings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.results.planned_size import PlannedSize
from study.clips.steps import StepData
from study.design.questions import Check, Item
from study.design.settings import AnalysisSettings
from study.folder import Study
from study.frames import Frames, read_frames
from study.records import DeletionReason, Source, TrialStatus, VisitStatus
from study.selection import EVERYTHING, Selection
from study.tables.importing.clip_matching import UNKNOWN
from study.tables.importing.ratings import read_ratings
from study.tables.reading.options import NO_OPTIONS, TableOptions

# Leaving these people out is a judgement, so its effect is checked. Others must never count.
_BY_CHOICE = ("excluded", "repeat_visit", "failed_attention")
_RATING_COLUMNS = ["participant", "agent", "task", "clip", "value"]


@dataclass(frozen=True)
class UsableAnswers:
    """Every usable answer, whoever gave it. `counted` drops the rows of people who are left out.

    `people` is indexed by participant, and says in `first_agent` whom each rated first, where
    Atrium set the order. `responses` holds no free text.
    """

    people: pd.DataFrame
    ratings: pd.DataFrame
    size: PlannedSize
    comparisons: pd.DataFrame = field(default_factory=pd.DataFrame)
    responses: pd.DataFrame = field(default_factory=pd.DataFrame)
    items: Mapping[str, Item] = field(default_factory=dict)
    clip_names: Mapping[str, str] = field(default_factory=dict)
    withdrawals: Mapping[str | None, int] = field(default_factory=dict)
    settings: AnalysisSettings = field(default_factory=AnalysisSettings)
    simulated: bool = False
    matched_by_stage: bool = False
    notes: Sequence[str] = ()

    @property
    def participants(self) -> pd.DataFrame:
        return self.people[self.people["left_out"].isna()]

    def counted(self, rows: pd.DataFrame) -> pd.DataFrame:
        return (
            rows[self.participants.index.get_indexer(pd.Index(rows["participant"])) >= 0]
            if len(rows)
            else rows
        )

    def with_exclusions_undone(self) -> "UsableAnswers | None":
        """None if nobody is left out by choice."""
        by_choice = self.people["left_out"].isin(_BY_CHOICE)
        people = self.people.assign(left_out=self.people["left_out"].mask(by_choice))
        return replace(self, people=people) if by_choice.any() else None


def read_study(study: Study, selection: Selection = EVERYTHING) -> UsableAnswers:
    settings = study.settings().analysis
    with read_frames(study, selection) as frames:
        return answers_of(frames, settings)


def answers_of(frames: Frames, settings: AnalysisSettings) -> UsableAnswers:
    selection = frames.selection
    people = frames.participants.set_index("participant")
    if selection.condition:
        people = people[people["condition"] == selection.condition]
    # A reason that comes earlier can hide that somebody was not eligible.
    barring = {
        i.id for i in frames.items.values() if i.check is Check.ELIGIBILITY and i.if_wrong != "flag"
    }
    is_barred = [
        not barring.isdisjoint(ids.split(", ")) for ids in people["failed_checks"].fillna("")
    ]
    people = people.assign(
        left_out=people["left_out"].mask(np.array(is_barred, dtype=bool), "ineligible")
    )
    shown = frames.ratings[~frames.ratings["practice"]]
    first = shown.drop_duplicates("participant").set_index("participant")["agent"]
    is_ordered = (people["source"] != Source.IMPORTED) | people["agent_order"].notna()
    ratings = _usable(frames.ratings, selection)
    comparisons = _usable(frames.comparisons, selection)
    items = {
        name: item
        for name, item in frames.items.items()
        if item.kind != "text" and item.check is not Check.ATTENTION
    }
    withdrawals = Counter(
        deletion.condition
        for deletion in frames.store.deletions().values()
        if deletion.reason == DeletionReason.WITHDRAWN
        and selection.condition in (None, deletion.condition)
    )
    return UsableAnswers(
        people.assign(first_agent=first.reindex(people.index).where(is_ordered)),
        ratings.loc[ratings["full_window"], _RATING_COLUMNS],
        PlannedSize.read(frames, settings.planned_participants),
        comparisons,
        _responses(frames, items, selection),
        items,
        dict(zip(frames.clips["clip"], frames.clips["name"], strict=True)),
        withdrawals,
        settings,
        frames.simulated,
        _is_matched_by_stage(frames, comparisons),
    )


def read_table(
    path: Path, selection: Selection = EVERYTHING, options: TableOptions = NO_OPTIONS
) -> UsableAnswers:
    """A clip is known by its name, task and agent together, as it is in an import."""
    table = read_ratings(path, options)
    rows = table[table["value"].notna() & table["full_window"]]
    rows = _usable(rows.fillna(dict.fromkeys(("task", "agent", "clip"), UNKNOWN)), selection)
    if selection.condition:
        rows = rows[rows["condition"] == selection.condition]
    keys = rows.groupby(["clip", "task", "agent"]).ngroup().astype(str)
    people = rows.groupby("participant")[["left_out", "visit_status"]].first()
    people = people.assign(
        status=people["visit_status"].fillna(VisitStatus.COMPLETED),
        condition=rows.groupby("participant")["condition"].first(),
        source=Source.IMPORTED,
        kiosk=None,
        first_agent=None,
    )
    # A table may leave out single rows, and may change a person's condition from row to row.
    is_whole = rows["left_out"].notna().groupby(rows["participant"]).all()
    people["left_out"] = people["left_out"].where(is_whole)
    kept = rows["left_out"].isna() | rows["participant"].map(is_whole)
    return UsableAnswers(
        people,
        rows.assign(clip=keys).loc[kept, [*_RATING_COLUMNS, "condition"]],
        PlannedSize(int(people["left_out"].isna().sum())),
        clip_names=dict(zip(keys, rows["clip"], strict=True)),
        simulated=bool(table["simulated"].any()),
        notes=table.attrs["notes"],
    )


def _usable(trials: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    usable = (trials["status"] == TrialStatus.ANSWERED) & ~trials["practice"]
    return trials[usable & (trials["task"] == selection.task) if selection.task else usable]


def _responses(frames: Frames, items: Mapping[str, Item], selection: Selection) -> pd.DataFrame:
    rows = frames.responses[frames.responses["item"].isin(list(items))]
    task = rows["clip"].map(frames.clips.set_index("clip")["task"])
    rows = rows[["participant", "item", "asked", "agent", "clip", "score", "answer"]]
    rows = rows.assign(task=task)
    return rows[task.isna() | (task == selection.task)] if selection.task else rows


def _is_matched_by_stage(frames: Frames, comparisons: pd.DataFrame) -> bool:
    """Whether the kiosk showed parts of clips that record their progress."""
    steps = frames.clips.set_index("clip")["steps"].reindex(comparisons["left_clip"]).to_numpy()
    parts = comparisons[
        comparisons["chosen_by"].notna()
        & (comparisons["left_stop"] - comparisons["left_start"] < steps)
    ]
    packed = map(frames.store.step_bytes, parts["left_clip"].unique())
    return any(StepData.from_bytes(p, "features/progress").features for p in packed if p)
