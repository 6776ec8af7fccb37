"""Left to run on its own samples, does an oracle answer as people did?"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modeling.charm.evaluation.splits import Fold
from modeling.charm.fitting import FitProgress, as_part
from modeling.charm.oracle.model import Oracle
from modeling.charm.oracle.training import train_oracle
from modeling.charm.ratings import VALUES, Ratings

DELAY_QUANTILES = (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class AnswerPattern:
    """A summary of how people, or an oracle, answered.

    `shares` is by value. A run is a stretch of equal ratings within one rollout.

    `long_runs` is the share of ratings in runs of ten or more, and `spread_of_people` the SD of
    people's mean ratings.
    """

    shares: np.ndarray
    missed: float
    mean_run: float
    long_runs: float
    delays_s: np.ndarray
    spread_of_people: float


def rerun(oracle: Oracle, ratings: Ratings, rng: np.random.Generator, repeats: int) -> pd.DataFrame:
    """`ratings.prompts`, `repeats` times over, answered by stand-ins who see no real answer."""
    prompts, answers = ratings.prompts, oracle.answers_of(ratings)
    names = [question.name for question in oracle.questions]
    rows = list(zip(prompts.itertuples(), ratings.scenes.to_dict("records"), strict=True))
    copies = []
    for repeat in range(repeats):
        people = [oracle.participant(dict(zip(names, own, strict=True)), rng) for own in answers]
        given = np.empty((len(rows), 2))
        for row, (prompt, measures) in enumerate(rows):
            participant = people[ratings.person[row]]
            if ratings.starts_rollout[row]:
                participant.watch(prompt.task, prompt.clip)
            feedback = participant.rate_measures(measures, prompt.window)
            given[row] = feedback.value, feedback.delay_s
        copy = prompts.assign(value=given[:, 0], delay_s=given[:, 1], missed=np.isnan(given[:, 0]))
        copies.append(copy.assign(participant=prompts["participant"] + f" {repeat}"))
    return pd.concat(copies, ignore_index=True)


def rerun_held_out(
    ratings: Ratings, folds: Sequence[Fold], seed: int, repeats: int
) -> Generator[FitProgress, None, pd.DataFrame]:
    """`repeats` stand-ins for each person, from the oracle of the fold that holds them out."""
    rng, parts = np.random.default_rng(seed), []
    for number, fold in enumerate(folds):
        fitting = train_oracle(ratings.showing_only(fold.train), seed + number)
        oracle = yield from as_part(fitting, number, len(folds))
        parts.append(rerun(oracle, ratings.take(fold.test), rng, repeats))
    return pd.concat(parts, ignore_index=True)


def pattern(prompts: pd.DataFrame) -> AnswerPattern:
    ratings = Ratings(prompts, pd.DataFrame())
    rated = ratings.rated
    classes, rollout = ratings.classes[rated], ratings.starts_rollout.cumsum()[rated]
    starts = np.flatnonzero(np.diff(classes, prepend=-1) | np.diff(rollout, prepend=-1))
    runs = np.diff(starts, append=len(classes))
    return AnswerPattern(
        np.bincount(classes, minlength=len(VALUES)) / len(classes),
        float(prompts["missed"][rated | (prompts["counted"] & prompts["missed"])].mean()),
        float(runs.mean()),
        float(runs[runs >= 10].sum() / runs.sum()),
        prompts["delay_s"][rated].quantile(DELAY_QUANTILES).to_numpy(),
        float(prompts[rated].groupby("participant")["value"].mean().std()),
    )
