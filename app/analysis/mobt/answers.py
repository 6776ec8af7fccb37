"""The comparisons of a study or of a table, ready to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.mobt.feature_cache import SEGMENT, FeatureCache
from modeling.mobt import Comparisons, Model
from modeling.mobt.terms import SIDES, Terms, feature_columns, item_names, side_of
from study.clips.clip import Clip
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.plurals import listing
from study.selection import EVERYTHING, Selection
from study.store.store import PLANTED_TRUTH
from study.tables.reading.options import NO_OPTIONS, TableOptions
from study.trials.comparisons import PairSource


@dataclass(frozen=True)
class ComparisonsToFit:
    """Comparisons to fit, and what is known of where they came from.

    `rollouts` (rows, 2) numbers what each side showed, and `at_random` marks unsuggested pairs.
    `notes` are for the user, and `lacking` says which features were lost because some clip lacks
    them.
    """

    comparisons: Comparisons
    rollouts: np.ndarray
    at_random: np.ndarray
    simulated: bool
    left_out: int
    notes: tuple[str, ...] = ()
    lacking: str = ""
    truth: Model | None = None

    @property
    def participants(self) -> int:
        people = self.comparisons.participants
        return 0 if people is None else int(people.max()) + 1


def read_source(
    source: Path, selection: Selection = EVERYTHING, options: TableOptions = NO_OPTIONS
) -> ComparisonsToFit:
    """From a study's folder or from a comparisons table, which must hold an answer to fit."""
    if source.is_dir():
        options.refuse_for_study(source)
        answers = StudyReader(Study.open(source), selection).read()
    elif selection != EVERYTHING:
        raise StudyError(f"{source}: only a study can be filtered by task or condition.")
    else:
        answers = _read_table(source, options)
    if answers is None:
        which = "" if selection == EVERYTHING else " that pass the filter"
        raise StudyError(f"{source}: has no answered comparisons{which} to fit.")
    return answers


@dataclass(frozen=True)
class StudyReader:
    """A reader of one study's comparisons, which keeps its clips' features between readings."""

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

    def frame(self) -> pd.DataFrame:
        """Every comparison trial as a row of a comparisons table, with the features fitted."""
        trials = self.trials()[0]
        rows = trials if fitted(trials).empty else fitted(trials)
        features, _ = self.feature_cache.features(sorted({*rows["left_clip"], *rows["right_clip"]}))
        return self.feature_cache.table(trials, features)

    def read(self, also: Sequence[Clip] = ()) -> ComparisonsToFit | None:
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
        terms = Terms.of_frame(table, features)
        if terms.items and also:
            unseen = pd.DataFrame([(c.id, 0, c.steps) for c in also], columns=SEGMENT)
            shown = [
                *(side_of(table, side) for side in SIDES),
                self.feature_cache.shown(unseen, ()),
            ]
            terms = replace(terms, items=item_names(shown))
        lacking = [c.name for c in clips if not c.features.keys() >= set(partial)]
        answers = _answers(table, terms, partial, listing(lacking))
        return replace(
            answers,
            simulated=simulated,
            left_out=int(trials["count"].sum() - rows["count"].sum()),
            truth=planted_model(planted, terms),
        )


def _read_table(path: Path, options: TableOptions) -> ComparisonsToFit | None:
    from study.tables.importing.comparisons import read_comparisons  # A study needs no reader.

    table = read_comparisons(path, options)
    rows = fitted(table)
    if rows.empty:
        return None
    named = feature_columns(rows)
    features = [n for n in named if rows[[f"left_{n}", f"right_{n}"]].notna().all(axis=None)]
    partial = [name for name in named if name not in features]
    answers = _answers(rows, Terms.of_frame(rows, features), partial, "some rows")
    return replace(
        answers,
        simulated=bool(rows["simulated"].any()),
        left_out=int(table["count"].sum() - rows["count"].sum()),
        notes=table.attrs["notes"],
    )


def _answers(
    table: pd.DataFrame, terms: Terms, partial: Sequence[str], lacking: str
) -> ComparisonsToFit:
    """`partial` are the features that the clips named in `lacking` do not have."""
    # Where a table names no clips, the same features mean the same clip.
    shown = pd.concat([side_of(table, side) for side in SIDES])
    shown = shown.filter(["item", "task"]) if "item" in shown else shown
    rollouts = pd.factorize(pd.util.hash_pandas_object(shown, index=False))[0].reshape(2, -1).T
    said = ""
    if partial:
        instead = "" if terms.features else " Each clip is given a utility of its own instead."
        said = not_fitted(partial, lacking) + instead
    comparisons = Comparisons.of_frame(table, terms)
    return ComparisonsToFit(comparisons, rollouts, chosen_at_random(table), False, 0, lacking=said)


def chosen_at_random(table: pd.DataFrame) -> np.ndarray:
    """Which rows of a comparisons table were not suggested by a model."""
    if "chosen_by" not in table:
        return np.ones(len(table), dtype=bool)
    return (table["chosen_by"] != PairSource.ACTIVE).to_numpy()


def not_fitted(features: Sequence[str], lacking: str) -> str:
    return f"Not fitted, since they are missing for {lacking}: {listing(features)}."


def planted_model(planted: dict | None, terms: Terms) -> Model | None:
    """A store's note of the reward behind simulated answers, if these terms can express it."""
    if not planted or terms.items or set(planted["features"]) - set(terms.features):
        return None
    values = (planted[key] for key in ("weights", "alpha", "beta", "features"))
    return Model.of_estimate(*values).in_terms(terms)
