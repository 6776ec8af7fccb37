"""The ratings and comparisons of a study or of a table, ready to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.mobt.answers import chosen_at_random, not_fitted
from app.analysis.mobt.feature_cache import SEGMENT
from app.analysis.reward.choices import ANY_INPUTS, InputChoice, Inputs
from app.analysis.reward.inputs import ClipInputs, without
from modeling.mobt.comparisons import Comparisons, outcome_indexes
from modeling.mobt.terms import (
    SIDES,
    Terms,
    dense,
    feature_columns,
    item_names,
    side_of,
    subtract,
)
from modeling.reward.answers import LEVELS, NO_PREVIOUS, Answers, Ratings
from modeling.reward.estimation.layout import check_terms
from modeling.reward.steps import StepBasis
from study.clips.clip import Clip
from study.design.questions import Item
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.selection import EVERYTHING, Selection
from study.store import Store
from study.store.store import PLANTED_TRUTH
from study.tables.importing.comparisons import read_comparisons
from study.tables.reading.options import NO_OPTIONS, TableOptions


@dataclass(frozen=True)
class Reading:
    """Answers to fit, and what is known of who gave them.

    `people` is indexed by `answers.people`, and has each one's `label` and `condition`.
    `questionnaire` has their raw answers to `items`. `ids` tells whether a later reading still
    holds these answers. `notes` are for the user, and `lacking` says what some clip lacked.
    Of a study, `segments` are those shown, `at_random` marks the comparisons that were not
    suggested, and `planted` is the reward behind simulated answers.
    """

    answers: Answers
    people: pd.DataFrame
    simulated: bool
    left_out: int
    lacking: str = ""
    notes: tuple[str, ...] = ()
    ids: frozenset[str] = frozenset()
    questionnaire: pd.DataFrame = field(default_factory=pd.DataFrame)
    items: dict[str, Item] = field(default_factory=dict)
    segments: pd.DataFrame = field(default_factory=pd.DataFrame)
    at_random: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=bool))
    planted: dict | None = None


def read_source(
    source: Path,
    selection: Selection = EVERYTHING,
    choice: InputChoice = ANY_INPUTS,
    options: TableOptions = NO_OPTIONS,
) -> Reading:
    """From a study's folder or from a comparisons table, which must hold an answer to fit."""
    if source.is_dir():
        options.refuse_for_study(source)
        reading = RewardReader(Study.open(source), selection, choice).read()
    elif selection != EVERYTHING:
        raise StudyError(f"{source}: only a study can be filtered by task or condition.")
    else:
        reading = _read_table(source, choice, options)
    if reading is None:
        which = "" if selection == EVERYTHING else " that pass the filter"
        raise StudyError(f"{source}: has no ratings or comparisons{which} to fit.")
    return reading


@dataclass(frozen=True)
class RewardReader:
    """A reader of one study's answers, which keeps what it knows of the clips between readings."""

    study: Study
    selection: Selection = EVERYTHING
    choice: InputChoice = ANY_INPUTS
    clips: ClipInputs = field(default_factory=ClipInputs)

    def trials(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The comparisons and the ratings that are fitted."""
        with read_frames(self.study, self.selection) as frames:
            return self._load(frames.comparisons, frames.ratings, frames.store)

    def read(self, also: Sequence[Clip] = ()) -> Reading | None:
        """The fitted answers, if any, in terms that serve the clips in `also` too."""
        with read_frames(self.study, self.selection) as frames:
            pairs, rated = self._load(frames.comparisons, frames.ratings, frames.store)
            given = frames.comparisons["count"].sum() + len(frames.ratings)
            people = frames.participants.set_index("participant")[["label", "condition"]]
            questionnaire, items = frames.questionnaire(), frames.background_items
            simulated, planted = frames.simulated, frames.store.note(PLANTED_TRUTH)
        if pairs.empty and rated.empty:
            return None
        self.clips.load(also, Clip.read_step_bytes)
        unseen = pd.DataFrame([(clip.id, 0, clip.steps) for clip in also], columns=SEGMENT)
        shown = [*sides_of(pairs), rated[SEGMENT], unseen]
        segments = pd.concat([part for part in shown if len(part)]).drop_duplicates()
        terms, basis, lacking = self.clips.choose(segments, self.choice, rated=len(rated) > 0)
        if not (basis or terms.items or self.choice.inputs):
            terms = self.clips.with_items_if_needed(terms, pairs)
        check_terms(terms)
        answers = self.answers(pairs, rated, self._with_extras(terms, basis, pairs, rated), basis)
        return Reading(
            answers,
            people.reindex(answers.people),
            simulated,
            int(given) - answers.count,
            lacking,
            ids=frozenset([*pairs["id"].tolist(), *rated["id"].tolist()]),
            questionnaire=questionnaire.reindex(answers.people),
            items=items,
            segments=segments,
            at_random=chosen_at_random(pairs),
            planted=planted,
        )

    def answers(
        self, pairs: pd.DataFrame, rated: pd.DataFrame, terms: Terms, basis: StepBasis | None
    ) -> Answers:
        """Trials from `trials`, in these terms."""
        numbers, people = pd.factorize(pd.concat([pairs["participant"], rated["participant"]]))
        comparisons = ratings = None
        if len(pairs):
            differences = subtract(
                *(self.clips.values(side, terms, basis) for side in sides_of(pairs))
            )
            outcomes, counts = outcome_indexes(pairs["outcome"]), pairs["count"].to_numpy(float)
            comparisons = Comparisons(differences, outcomes, counts, terms, numbers[: len(pairs)])
        if len(rated):
            levels = LEVELS.searchsorted(rated["value"].to_numpy(int))
            whose = rated[["participant", "clip"]].to_numpy()
            follows = np.r_[False, (whose[1:] == whose[:-1]).all(axis=1)]
            ratings = Ratings(
                dense(self.clips.values(rated[SEGMENT], terms, basis)),
                levels,
                np.where(follows, np.roll(levels, 1), NO_PREVIOUS),
                rated["task"].to_numpy(str),
                numbers[len(pairs) :],
                rated["position"].to_numpy(),
            )
        times = pairs["position"].to_numpy()
        return Answers(terms, comparisons, ratings, tuple(people), times, basis)

    def _load(
        self, pairs: pd.DataFrame, rated: pd.DataFrame, store: Store
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        pairs, rated = fitted(pairs), fitted(rated)
        shown = {
            *pairs["left_clip"].unique(),
            *pairs["right_clip"].unique(),
            *rated["clip"].unique(),
        }
        clips = [clip for clip in store.clips() if clip.id in shown]
        self.clips.load(clips, lambda clip: store.step_bytes(clip.id))
        return pairs, rated

    def _with_extras(
        self, terms: Terms, basis: StepBasis | None, pairs: pd.DataFrame, rated: pd.DataFrame
    ) -> Terms:
        """Comparisons show an extra within a pair, and ratings from one to the next."""
        if terms.items:
            return terms
        in_turn = rated[SEGMENT][1:], rated[SEGMENT][:-1]
        sides = [pd.concat(both) for both in zip(sides_of(pairs), in_turn, strict=True)]
        known = np.zeros((len(sides[0]), 0))
        if not basis:
            known = dense(subtract(*(self.clips.values(side, terms, None) for side in sides)))
        return terms.with_extras(known, *(self.clips.features.shown(side, ()) for side in sides))


def sides_of(pairs: pd.DataFrame) -> list[pd.DataFrame]:
    """The left and the right segments of comparison trials."""
    return [
        pairs[[f"{side}_{part}" for part in SEGMENT]].set_axis(SEGMENT, axis=1) for side in SIDES
    ]


def table_answers(rows: pd.DataFrame, terms: Terms) -> Answers:
    """A person's answers are in the order of `position` if that numbers them, else the table's."""
    answers = Answers.of_frame(rows.drop(columns="left_out"), terms)
    if rows["position"].notna().all() and not rows.duplicated(["participant", "position"]).any():
        return replace(answers, times=rows["position"].to_numpy(int))
    return answers


def _read_table(path: Path, choice: InputChoice, options: TableOptions) -> Reading | None:
    table = read_comparisons(path, options)
    if (rows := fitted(table)).empty:
        return None
    if choice.inputs in (Inputs.STEPS, Inputs.MOTION):
        raise StudyError(
            f"{path}: a table has no raw steps. Add the clips to a study, and fit that."
        )
    named = without(feature_columns(rows), choice)
    features = [n for n in named if rows[[f"left_{n}", f"right_{n}"]].notna().all(axis=None)]
    if not features and (choice.inputs is Inputs.FEATURES or "left" not in rows):
        raise StudyError(f"{path}: has no feature to fit. A reward column is never one.")
    if choice.inputs is Inputs.CLIPS:
        terms = Terms(item_names([side_of(rows, side) for side in SIDES]), tuple(features))
    else:
        terms = Terms.of_frame(rows, features)
        terms = replace(terms, items=()) if choice.inputs else terms
    answers, lacking = table_answers(rows, terms), ""
    if partial := [name for name in named if name not in features]:
        lacking = not_fitted(partial, "some rows")
    conditions = rows.groupby("participant")["condition"].first().reindex(answers.people)
    return Reading(
        answers,
        pd.DataFrame({"label": conditions.index, "condition": conditions}),
        bool(rows["simulated"].any()),
        int(table["count"].sum() - rows["count"].sum()),
        lacking,
        table.attrs["notes"],
    )
