"""Two checks of an oracle as a stand-in: running on its own samples, and on a new task."""

from collections.abc import Callable, Iterator

import numpy as np

from app.analysis.charm.wording import VALUE_NAMES, interval, number
from app.analysis.findings import Finding, Progress, Table
from modeling.charm.evaluation.cross_validation import ModelName, cross_validate
from modeling.charm.evaluation.realism import (
    DELAY_QUANTILES,
    AnswerPattern,
    pattern,
    rerun_held_out,
)
from modeling.charm.evaluation.scores import log_losses, mean_over_people
from modeling.charm.evaluation.splits import Split, make_folds, task_folds
from modeling.charm.fitting import FitProgress, finish, relay
from modeling.charm.ratings import Ratings

_FOLDS = 5
_REPEATS = 4


def standing_in(ratings: Ratings, seed: int) -> Iterator[Finding]:
    folds = make_folds(ratings, Split.PARTICIPANTS, seed, _FOLDS)
    rerun = yield from relay(
        rerun_held_out(ratings, folds, seed, _REPEATS), _progress("Running free")
    )
    people, oracle = _figures(pattern(ratings.prompts)), _figures(pattern(rerun))
    yield Table(
        "charm.realism",
        "The oracle left to run on its own samples",
        f"Each person's windows, rated afresh {_REPEATS} times by an oracle that never met them "
        "and sees none of their answers. A run is a stretch of equal ratings within a rollout.",
        ["Figure", "People", "Oracle"],
        [[name, people[name], oracle[name]] for name in people],
    )
    if len(folds := task_folds(ratings)) > 1:
        fitting = cross_validate(ratings, ModelName.ADAPTIVE, folds, seed)
        ours = log_losses(ratings, (yield from relay(fitting, _progress("Holding out tasks"))))
        table = log_losses(
            ratings, finish(cross_validate(ratings, ModelName.NEXT_GIVEN_LAST, folds))
        )
        rows = []
        for fold in folds:
            tested = fold.test & ratings.rated
            means = (
                mean_over_people(ratings.person[tested], x[tested])
                for x in (ours, table, table - ours)
            )
            rows.append([str(ratings.tasks[tested][0]), *(interval(mean, 3) for mean in means)])
        yield Table(
            "charm.transfer",
            "The oracle on a task that it has never seen",
            "Log loss in nats, trained on the other tasks, with 95% intervals over people.",
            ["New task", "adaptive", "next_given_last", "Gain"],
            rows,
        )


def _progress(text: str) -> Callable[[FitProgress], list[Finding]]:
    return lambda step: [Progress(step.fraction, text)]


def _figures(found: AnswerPattern) -> dict[str, str]:
    quantiles = ", ".join(f"{quantile:.0%}" for quantile in DELAY_QUANTILES)
    return {
        f"Shares of {', '.join(VALUE_NAMES)} (%)": _listed(100 * found.shares, 1),
        "Missed prompts (%)": number(found.missed, 1, 100),
        "Mean length of a run": number(found.mean_run),
        "Ratings in runs of ten or more (%)": number(found.long_runs, 1, 100),
        f"Delay at {quantiles} (s)": _listed(found.delays_s, 2),
        "SD of people's mean ratings": number(found.spread_of_people),
    }


def _listed(values: np.ndarray, digits: int) -> str:
    return ", ".join(number(value, digits) for value in values)
