"""A study's records as data frames, and which of them are fitted."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from study.clips.steps import StepData, segment_sums
from study.declarations import Record, columns_naming, declared_columns
from study.design.conditions import PAUSING, SEPARATOR
from study.design.questionnaire import Questionnaire, When
from study.design.questions import Check, Item
from study.design.settings import Pausing
from study.folder import Study
from study.records import Configuration, Event, Refusal, Response, StoredClip, Visit, VisitStatus
from study.responses import item_names, read_responses
from study.selection import EVERYTHING, Selection
from study.store import Store
from study.store.locks import has_stranded_visits
from study.trials import TrialKind
from study.trials.comparisons import COMPARISONS
from study.trials.ratings import RATINGS

# By a column's type, and whether it may be missing.
_DTYPES = {
    (bool, False): "bool",
    (bool, True): "boolean",
    (int, False): "int64",
    (int, True): "Int64",
    (float, False): "float64",
    (float, True): "float64",
}


@contextmanager
def read_frames(study: Study, selection: Selection = EVERYTHING) -> Iterator["Frames"]:
    """The study at one moment, even while a kiosk writes.

    Take what you need and leave the block before fitting: while it is open, the bytes of a deleted
    visit cannot be erased.
    """
    settings = study.settings()
    repeats, misleading = settings.analysis.include_repeat_visits, settings.debriefing.misleading
    with study.read_store() as store:
        stranded = has_stranded_visits(study, store)
        with store.transaction(write=False):
            yield Frames(store, selection, repeats, misleading, stranded)


@dataclass(frozen=True)
class Frames:
    """A study's data frames. Each is read when first asked for, and holds every row.

    Columns are the fields in `study.records`, with a visit's id as `participant`. `left_out` says
    why a row is not fitted, and is missing on those that are: see `fitted`.
    """

    store: Store
    selection: Selection
    include_repeats: bool
    misleading: bool = False
    stranded: bool = False
    _trial_frames: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def simulated(self) -> bool:
        return self.store.is_simulated()

    @cached_property
    def refusals(self) -> int:
        return self.store.count(Refusal)

    @cached_property
    def deletions(self) -> int:
        return len(self.store.deletions())

    @cached_property
    def configurations(self) -> dict[str, Configuration]:
        return self.store.configurations()

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A row a visit, with `factor_NAME` for each factor, and the ids of its `failed_checks`."""
        visits = self._visits.assign(**self._factors())
        failed = self._failed_checks()
        listed = failed.groupby("participant")["item"].agg(
            lambda ids: ", ".join(dict.fromkeys(ids))
        )
        visits["failed_checks"] = visits["participant"].map(listed).astype("str")
        excluding = failed[failed["excludes"].astype(bool)]

        def excluded_by(check: Check) -> pd.Series:
            return visits["participant"].isin(excluding["participant"][excluding["check"] == check])

        marked = [k for k, s in self._settings.items() if s.get("debriefing", {}).get("misleading")]
        # A visit that came without its settings counts as misled if it missed a debriefing.
        unknown = ~visits["configuration"].isin([k for k, s in self._settings.items() if s])
        misled = visits["configuration"].isin(marked) | unknown | self.misleading
        if self.stranded:
            cut_short = visits["status"] == VisitStatus.IN_PROGRESS
            visits.loc[cut_short, "status"] = VisitStatus.INTERRUPTED.value
        visits["left_out"] = _first_reason(
            visits,
            {
                # First, since whatever publishes answers looks for this reason.
                "not_debriefed": misled & ~visits["debriefed"].fillna(True),
                "excluded": visits["excluded_reason"].notna(),
                "ineligible": excluded_by(Check.ELIGIBILITY),
                "failed_attention": excluded_by(Check.ATTENTION),
                "repeat_visit": visits["repeat"].fillna(False) & (not self.include_repeats),
                "filtered": _differs(visits["condition"], self.selection.condition),
            },
        )
        return visits

    @cached_property
    def clips(self) -> pd.DataFrame:
        return self._records(StoredClip).drop(columns="had_video").rename(columns={"id": "clip"})

    def trials(self, kind: TrialKind) -> pd.DataFrame:
        """The trials of one kind, each person's in order.

        They have `task`, `condition`, `timed_out`, each clip's agent, and what the kind derives.
        """
        if kind.name not in self._trial_frames:
            trials = self._trials(kind)
            self._trial_frames[kind.name] = kind.derive(self, trials) if kind.derive else trials
        return self._trial_frames[kind.name]

    @property
    def ratings(self) -> pd.DataFrame:
        return self.trials(RATINGS)

    @property
    def comparisons(self) -> pd.DataFrame:
        return self.trials(COMPARISONS)

    @cached_property
    def events(self) -> pd.DataFrame:
        return self._records(Event)

    @cached_property
    def items(self) -> dict[str, Item]:
        """Every item ever asked, by id. One reworded since is another item: `Q3`, then `Q3_v2`."""
        return {name: item for item, name in self._item_names.items()}

    @cached_property
    def background_items(self) -> dict[str, Item]:
        """Those of `items` that are scored, and were asked before the trials."""
        asked = {item for q in self._questionnaires.values() for item in q.asked_before()}
        names = {self._item_names[item] for item in asked if item.scored}
        return {name: item for name, item in self.items.items() if name in names}

    @cached_property
    def responses(self) -> pd.DataFrame:
        """A row an answered or skipped item, named as in `items`.

        It has the item's `domain` and `kind`, the `answer` in words, and a `score` if it has one.
        """
        responses = self._read_responses.drop(columns=["check", "excludes"])
        return responses.assign(left_out=self._of_participant(responses, "left_out"))

    def questionnaire(self, column: str = "value") -> pd.DataFrame:
        """Participants × `background_items` of `value` (raw) or `score`; NaN where not answered."""
        before = self.responses[self.responses["asked"] == When.BEFORE]
        wide = before.pivot(index="participant", columns="item", values=column)
        everyone = pd.Index(self.participants["participant"])
        return wide.reindex(index=everyone, columns=list(self.background_items)).astype(float)

    def steps(self, clip: str) -> StepData:
        """What was stored of a clip's steps when it was first shown or imported."""
        packed = self.store.step_bytes(clip)
        return StepData.from_bytes(packed) if packed else StepData()

    def features(self, comparisons: pd.DataFrame) -> dict[str, np.ndarray]:
        """Each feature's sum over the left and the right segment: (rows, 2), NaN where absent."""
        clips, start, stop = (
            comparisons[[f"left_{part}", f"right_{part}"]].to_numpy().ravel()
            for part in ("clip", "start", "stop")
        )
        sums: dict[str, np.ndarray] = {}
        for clip, rows in pd.Series(clips).groupby(clips).indices.items():
            packed = self.store.step_bytes(str(clip))
            features = StepData.from_bytes(packed, only="features").features if packed else {}
            for name, values in features.items():
                if name not in sums:
                    sums[name] = np.full(len(clips), np.nan)
                sums[name][rows] = segment_sums(values, start[rows], stop[rows])
        return {name: values.reshape(-1, 2) for name, values in sums.items()}

    @cached_property
    def _visits(self) -> pd.DataFrame:
        return self._records(Visit).rename(columns={"id": "participant"})

    @cached_property
    def _settings(self) -> dict[str, dict[str, Any]]:
        return {key: stored.get("settings") or {} for key, stored in self.configurations.items()}

    def _factors(self) -> dict[str, pd.Series]:
        """Each visit's condition, taken apart by the factors that it ran with."""
        columns: dict[str, pd.Series] = {}
        arms = self._visits[["configuration", "condition"]].fillna("")
        for key, condition in arms.drop_duplicates().to_numpy():
            rows = (arms["configuration"] == key) & (arms["condition"] == condition)
            factors = self._settings.get(key, {}).get("factors", ())
            factor_of = {level["name"]: f["name"] for f in factors for level in f["conditions"]}
            factor_of |= dict.fromkeys(Pausing, PAUSING)
            for name in filter(factor_of.get, condition.split(SEPARATOR)):
                empty = pd.Series(None, index=arms.index, dtype="str")
                columns.setdefault(f"factor_{factor_of[name]}", empty).loc[rows] = name
        return columns

    def _failed_checks(self) -> pd.DataFrame:
        if all(item.check == Check.NONE for item in self._item_names):
            return pd.DataFrame(columns=["participant", "item", "check", "excludes"])
        return self._read_responses.dropna(subset="check")

    @cached_property
    def _read_responses(self) -> pd.DataFrame:
        """The responses, each read by its item as it then was. `check` is one that it failed."""
        responses = self._records(Response)
        ran_with = self._visits.set_index("participant")["configuration"]
        agent = self._of_clip(responses["clip"], "agent").fillna(responses["agent"])
        clip, of_agent = responses["clip"], responses["asked"] == When.AFTER_AGENT
        about = {"agent": agent, "clip": clip.mask(of_agent), "last_clip": clip.where(of_agent)}
        return read_responses(responses.assign(**about), ran_with, self._questionnaires)

    @cached_property
    def _withdrawn(self) -> set[str]:
        return self.store.withdrawn_visits()

    @cached_property
    def _questionnaires(self) -> dict[str, Questionnaire]:
        return {
            key: Questionnaire.model_validate(configuration.get("questionnaire") or {})
            for key, configuration in self.configurations.items()
        }

    @cached_property
    def _item_names(self) -> dict[Item, str]:
        return item_names(self._questionnaires)

    def _trials(self, kind: TrialKind) -> pd.DataFrame:
        trials = self._records(kind.record)
        arrival = pd.Index(self.participants["participant"]).get_indexer(trials["participant"])
        trials = trials.iloc[np.lexsort((trials["position"], arrival))].reset_index(drop=True)
        trials["task"] = self._of_clip(trials[kind.clip_columns[0]], "task")
        trials["condition"] = self._of_participant(trials, "condition")
        trials["timed_out"] = trials["status"] == "timed_out"
        own_reason = _first_reason(
            trials,
            {
                "filtered": _differs(trials["task"], self.selection.task),
                "practice": trials["practice"],
            },
        )
        unanswered = trials["status"].where(trials["status"] != "answered")
        trials["left_out"] = (
            self._of_participant(trials, "left_out").fillna(own_reason).fillna(unanswered)
        )
        for clip, agent in kind.agent_columns.items():
            trials[agent] = self._of_clip(trials[clip], "agent")
        return trials

    def segment_rewards(self, ratings: pd.DataFrame) -> pd.Series:
        """Each row's reward, summed from `start` to `stop` of its `clip`; NaN where absent."""
        rewards = np.full(len(ratings), np.nan)
        start, stop = ratings["start"].to_numpy(), ratings["stop"].to_numpy()
        for clip, rows in ratings.groupby("clip").indices.items():
            packed = self.store.step_bytes(str(clip))
            reward = StepData.from_bytes(packed, only="reward").reward if packed else None
            if reward is not None:
                rewards[rows] = segment_sums(reward, start[rows], stop[rows])
        return pd.Series(rewards, index=ratings.index)

    def _of_participant(self, rows: pd.DataFrame, column: str) -> pd.Series:
        values = self.participants.set_index("participant")[column]
        return rows["participant"].map(values).astype("str")

    def _of_clip(self, clips: pd.Series, column: str) -> pd.Series:
        return clips.map(self.clips.set_index("clip")[column]).astype("str")

    def _records(self, kind: type[Record]) -> pd.DataFrame:
        dtypes = {c.name: _DTYPES.get((c.type, c.nullable), "str") for c in declared_columns(kind)}
        frame = pd.DataFrame(self.store.rows(kind), columns=list(dtypes), dtype=object)
        if self._withdrawn:
            for column in ["id"] if kind is Visit else columns_naming(kind, Visit.table):
                frame = frame[~frame[column].isin(self._withdrawn)].reset_index(drop=True)
        return frame.astype(dtypes).rename(columns={"visit": "participant"})


def fitted(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that models learn from."""
    return rows[rows["left_out"].isna()].reset_index(drop=True)


def _differs(values: pd.Series, wanted: str | None) -> pd.Series:
    return (values != wanted) & (wanted is not None)


def _first_reason(rows: pd.DataFrame, reasons: Mapping[str, pd.Series]) -> pd.Series:
    first = pd.Series(None, index=rows.index, dtype="str")
    for reason, applies in reversed(list(reasons.items())):
        first[applies.to_numpy(dtype=bool)] = reason
    return first
