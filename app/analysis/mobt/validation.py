"""How well MOBT and the baselines predict answers that they did not see."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.analysis.findings import NEUTRAL, Axis, Figure, Finding, Mark, Progress, Series, Table
from app.analysis.mobt.answers import ComparisonsToFit
from app.analysis.mobt.tables import signed
from modeling.mobt.evaluation.held_out import Folds, View
from modeling.mobt.evaluation.model_comparison import HeldOutPredictions, compare_models
from modeling.mobt.evaluation.objectives import ObjectiveChoice, choose_in_each_fold
from modeling.mobt.learner import fit_subsets

VIEW_NAMES = {
    View.ALL_FOUR: "All four",
    View.INCOMPARABLE_DROPPED: "Incomparable dropped",
    View.INCOMPARABLE_AS_EQUAL: "Incomparable as equal",
    View.LEFT_OR_RIGHT: "Left or right",
}
_REPEATS = 3  # Clips repeat if each is shown this often, on average.
# A lucky choice of objectives gains a few nats in all: over more answers, less than is shown.
_MOST_FLATTERED_ANSWERS = 10_000


def validate(
    answers: ComparisonsToFit,
    objectives: int,
    learn_mistakes: bool,
    choice: ObjectiveChoice | None,
    seed: int = 0,
) -> Iterator[Finding]:
    """`choice`, if it was made on these answers, already holds MOBT's held-out predictions."""
    comparisons = answers.comparisons

    # The choice saw the held-out answers. Where they could sway it, MOBT would be flattered.
    is_nested = (
        choice is not None
        and len(choice.predicted) > 1
        and not choice.is_settled
        and comparisons.answers <= _MOST_FLATTERED_ANSWERS
    )

    def entries_on(folds: Folds, known: Sequence[np.ndarray] = ()) -> list[HeldOutPredictions]:
        numbers = [objectives] * len(folds)
        if is_nested:
            numbers = choose_in_each_fold(folds, learn_mistakes=learn_mistakes, seed=seed)
        by_number = dict(enumerate(known, start=1))
        for number in set(numbers) - by_number.keys():
            models = fit_subsets(
                comparisons, folds.train, number, learn_mistakes=learn_mistakes, seed=seed
            )
            by_number[number] = folds.predict(models)
        fold_of_row, _ = np.nonzero(folds.test)
        parts = [by_number[number][fold_of_row == fold] for fold, number in enumerate(numbers)]
        return compare_models(folds, np.concatenate(parts), numbers)

    folds = choice.folds if choice else Folds.by_participant(comparisons, seed)
    if not len(folds):
        return
    yield Progress(0.7, "Fitting the baselines")
    entries = entries_on(folds, choice.predicted if choice else ())
    yield excess_figure(folds, entries, "mobt.held_out")
    yield losses_table(folds, entries, "mobt.held_out_table", is_nested)
    if choice and len(choice.predicted) > 1:
        yield objectives_table(choice)
    shown = answers.rollouts.max() + 1
    if not comparisons.terms.items and answers.rollouts.size >= _REPEATS * shown:
        yield Progress(0.85, "Holding out rollouts")
        by_rollout = Folds.by_rollout(comparisons, answers.rollouts, seed)
        if len(by_rollout):
            entries = entries_on(by_rollout)
            yield losses_table(by_rollout, entries, "mobt.held_out_rollouts", is_nested)


def excess_figure(folds: Folds, entries: list[HeldOutPredictions], key: str) -> Figure:
    """Each of the other entries' loss above the first's."""
    ours, *others = entries
    series = [Series("", Mark.DASHED, [-0.5, len(others) - 0.5], [0.0, 0.0], colour=NEUTRAL)]
    for colour, (view, name) in enumerate(VIEW_NAMES.items()):
        excess = {
            place: score
            for place, entry in enumerate(others)
            if entry.views[0] is view
            and (score := folds.score(entry.predicted, view, less=ours.predicted))
        }
        if excess:
            means = [score.mean for score in excess.values()]
            low, high = zip(*(score.interval for score in excess.values()), strict=True)
            series.append(Series(name, Mark.POINTS, list(excess), means, low, high, colour))
    return Figure(
        key,
        "Held-out loss beside the baselines",
        f"Above 0, {ours.short_name} predicts held-out {folds.unit} better than that model does, "
        f"on the outcomes that the colour names. 95% intervals; "
        f"{folds.test.sum():,.0f} answers.",
        Axis("Model", [entry.short_name for entry in others]),
        Axis(f"Loss above {ours.short_name}'s (nats)"),
        series,
        detail=True,
    )


def losses_table(
    folds: Folds, entries: list[HeldOutPredictions], key: str, is_nested: bool = False
) -> Table:
    def cell(entry: HeldOutPredictions, view: View) -> str:
        score = folds.score(entry.predicted, view) if view in entry.views else None
        return "" if score is None else f"{score.mean:.3f}"

    reading = (
        f"Nats an answer on {folds.test.sum():,.0f} answers; lower is better. Each column "
        "scores other outcomes, so compare within a column only."
    )
    if folds.unit == "rollouts":
        reading += " No model saw a pair's left rollout, though it may have seen the right one."
    if is_nested:
        reading += " In each fold, the training answers alone chose the number of objectives."
    return Table(
        key,
        f"Log loss on held-out {folds.unit}",
        reading,
        ["Model", *VIEW_NAMES.values()],
        [[entry.name, *(cell(entry, view) for view in VIEW_NAMES)] for entry in entries],
        detail=True,
    )


def objectives_table(choice: ObjectiveChoice) -> Table:
    rows = []
    for objectives, predicted in enumerate(choice.predicted, start=1):
        loss = choice.folds.score(predicted)
        assert loss is not None
        gain = choice.gain(objectives) if objectives > 1 else None
        worded = f"{signed(gain.mean, '.4f')} ± {gain.error:.4f}" if gain else ""
        rows.append([str(objectives), f"{loss.mean:.4f}", worded])
    return Table(
        "mobt.objectives_table",
        "How many objectives",
        f"Nats an answer on held-out {choice.folds.unit}. Objectives are added while each makes "
        "those answers, taken together, 20 times as likely.",
        ["Objectives", "Log loss", "Gain ± standard error"],
        rows,
        detail=True,
    )
