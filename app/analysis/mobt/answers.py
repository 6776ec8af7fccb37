"""The comparisons of a study or of a table, ready to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.mobt.feature_cache import CachedClip, FeatureCache
from modeling.mobt import Comparisons, Model
from modeling.mobt.comparisons import sides_of
from study.clips.clip import Clip
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.selection import EVERYTHING, Selection
from study.store.store import PLANTED_TRUTH
from study.tables.importing.comparisons import feature_names, read_comparisons
from study.trials.comparisons import PairSource


@dataclass(frozen=True)
class Answers:
    """`rollouts` (rows, 2) numbers what each side showed, and `at_random` marks unsuggested pairs.

    `ids` tells whether a later reading still holds these answers. `notes` are for the user.
    """

    comparisons: Comparisons
    rollouts: np.ndarray
    at_random: np.ndarray
    simulated: bool
    left_out: int
    notes: tuple[str, ...] = ()
    ids: frozenset[str] = frozenset()
    clips: Sequence[CachedClip] = ()
    truth: Model | None = None

    @property
    def participants(self) -> int:
        people = self.comparisons.participants
        return 0 if people is None else int(people.max()) + 1


def read_source(source: Path, selection: Selection = EVERYTHING) -> Answers:
    """From a study's folder or from a comparisons table, which must hold an answer to fit."""
    if source.is_dir():
        answers = StudyReader(Study.open(source), selection).read()
    elif selection != EVERYTHING:
        raise StudyError(f"{source}: only a study can be filtered by task or condition.")
    else:
        answers = _read_table(source)
    if answers is None:
        which = "" if selection == EVERYTHING else " that pass the filter"
        raise StudyError(f"{source}: has no answered comparisons{which} to fit.")
    return answers


@dataclass(frozen=True)
class StudyReader:
    study: Study
    selection: Selection = EVERYTHING
    feature_cache: FeatureCache = field(default_factory=FeatureCache)

    def trials(self) -> tuple[pd.DataFrame, bool, dict | None]:
        """Every comparison trial, whether the study is simulated, and its planted truth."""
        with read_frames(self.study, self.selection) as frames:
            trials, store = frames.comparisons, frames.store
            shown = {*trials["left_clip"].unique(), *trials["right_clip"].unique()}
            compared = (clip for clip in store.clips() if clip.id in shown)
            self.feature_cache.load(compared, lambda clip: store.step_bytes(clip.id))
            return trials, frames.simulated, store.note(PLANTED_TRUTH)

    def read(self, also: Sequence[Clip] = ()) -> Answers | None:
        """The fitted answers, if any, in terms that serve the clips in `also` too."""
        trials, simulated, planted = self.trials()
        rows = fitted(trials)
        if rows.empty:
            return None
        self.feature_cache.load(also, Clip.read_step_bytes)
        ids = {*rows["left_clip"].unique(), *rows["right_clip"].unique(), *(c.id for c in also)}
        clips = sorted((self.feature_cache[clip] for clip in ids), key=lambda cached: cached.name)
        features, partial = self.feature_cache.features(cached.clip.id for cached in clips)
        table = self.feature_cache.table(rows, features)
        items = {*table["left"].tolist(), *table["right"].tolist()}
        items |= {self.feature_cache[clip.id].name for clip in also}
        answers = _answers(table, features, partial, sorted(items))
        return replace(
            answers,
            simulated=simulated,
            left_out=int(trials["count"].sum() - rows["count"].sum()),
            ids=frozenset(rows["id"].tolist()),
            clips=[cached for cached in clips if cached.name in items],
            truth=_truth(planted, features),
        )


def _read_table(path: Path) -> Answers | None:
    table = read_comparisons(path)
    rows = fitted(table)
    if rows.empty:
        return None
    named = feature_names(rows)
    features = [n for n in named if rows[[f"left_{n}", f"right_{n}"]].notna().all(axis=None)]
    answers = _answers(rows, features, [name for name in named if name not in features])
    return replace(
        answers,
        simulated=bool(rows["simulated"].any()),
        left_out=int(table["count"].sum() - rows["count"].sum()),
        notes=(*table.attrs["notes"], *answers.notes),
    )


def _answers(
    table: pd.DataFrame,
    features: Sequence[str],
    partial: Sequence[str],
    items: Sequence[str] | None = None,
) -> Answers:
    people = table["participant"]
    extras = {"counts": table["count"], "participants": people if people.notna().any() else None}
    sides = sides_of(table, features or None)
    if features:
        comparisons = Comparisons.of_features(*sides, table["outcome"], features=features, **extras)
    else:
        comparisons = Comparisons.of_items(*sides, table["outcome"], items=items, **extras)
    # Where a table names no clips, the same features mean the same clip.
    shown = pd.DataFrame(np.concatenate(sides_of(table, None) if "left" in table else sides))
    rollouts = pd.factorize(pd.util.hash_pandas_object(shown, index=False))[0].reshape(2, -1).T
    at_random = np.ones(len(table), dtype=bool)
    if "chosen_by" in table:
        at_random = (table["chosen_by"] != PairSource.ACTIVE).to_numpy()
    notes = []
    if partial:
        instead = "" if features else " Each clip is given a utility of its own instead."
        notes.append(
            f"Not used, since some compared clips lack them: {', '.join(partial)}.{instead}"
        )
    return Answers(comparisons, rollouts, at_random, False, 0, tuple(notes))


def _truth(planted: dict | None, features: Sequence[str]) -> Model | None:
    if not planted or not features or set(planted["features"]) - set(features):
        return None
    weights = pd.DataFrame(planted["weights"], columns=planted["features"])
    return Model.of_estimate(
        weights.reindex(columns=features, fill_value=0.0).to_numpy(),
        planted["alpha"],
        planted["beta"],
        features,
    )
