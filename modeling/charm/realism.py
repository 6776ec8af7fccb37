"""Left to run on its own samples, does an oracle answer as people did?"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modeling.charm.fitting import Step, as_part
from modeling.charm.oracle import Oracle
from modeling.charm.ratings import VALUES, Ratings
from modeling.charm.splits import Fold
from modeling.charm.training import train_oracle

DELAY_QUANTILES = (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Pattern:
    """`shares` is by value. A run is a stretch of equal ratings within one rollout.

    `long_runs` is the share of ratings in runs of ten or more, and `spread_of_people` the SD of
    people's mean ratings.
    """

    shares: np.ndarray
    missed: float
    mean_run: float
    long_runs: float
    delays_s: np.ndarray
    spread_of_people: float


def rerun(oracle: Oracle, ratings: Ratings, rng: np.random.Generator) -> pd.DataFrame:
    """`ratings.prompts`, answered afresh by simulated people who never see a real answer."""
    prompts, answers = ratings.prompts, oracle.answers_of(ratings)
    names = [question.name for question in oracle.questions]
    people = [oracle.participant(dict(zip(names, row, strict=True)), rng) for row in answers]
    feedback = []
    for row, measures in enumerate(ratings.scenes.to_dict("records")):
        participant = people[ratings.person[row]]
        if ratings.starts_rollout[row]:
            participant.watch(prompts["task"].iat[row], prompts["clip"].iat[row])
        feedback.append(participant.rate_measures(measures, prompts["window"].iat[row]))
    given = np.array([(f.value, f.delay_s) for f in feedback], dtype=float)
    return prompts.assign(value=given[:, 0], delay_s=given[:, 1], missed=np.isnan(given[:, 0]))


def rerun_held_out(
    ratings: Ratings, folds: Sequence[Fold], seed: int
) -> Generator[Step, None, pd.DataFrame]:
    """As `rerun`, each person by an oracle that never met them. `folds` hold out whole people."""
    rng, parts = np.random.default_rng(seed), []
    for number, fold in enumerate(folds):
        fitting = train_oracle(ratings.showing_only(fold.train), seed + number)
        oracle = yield from as_part(fitting, number, len(folds))
        parts.append(
            rerun(oracle, ratings.take(fold.test), rng).set_axis(np.flatnonzero(fold.test))
        )
    rerun_rows = pd.concat(parts)
    return pd.concat([rerun_rows, ratings.prompts.drop(rerun_rows.index)]).sort_index()


def pattern(ratings: Ratings, prompts: pd.DataFrame | None = None) -> Pattern:
    """Of the ratings themselves, or with `prompts` in place of theirs."""
    ratings = ratings if prompts is None else replace(ratings, prompts=prompts)
    rated, prompts = ratings.rated, ratings.prompts
    classes, rollout = ratings.classes[rated], ratings.starts_rollout.cumsum()[rated]
    starts = np.flatnonzero(np.diff(classes, prepend=-1) | np.diff(rollout, prepend=-1))
    runs = np.diff(starts, append=len(classes))
    return Pattern(
        np.bincount(classes, minlength=len(VALUES)) / len(classes),
        float(prompts["missed"][prompts["counted"]].mean()),
        float(runs.mean()),
        float(runs[runs >= 10].sum() / runs.sum()),
        prompts["delay_s"][rated].quantile(DELAY_QUANTILES).to_numpy(),
        float(prompts[rated].groupby("participant")["value"].mean().std()),
    )
