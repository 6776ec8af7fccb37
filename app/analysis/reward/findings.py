"""What is said of a fitted reward, in statements and tables."""

from collections.abc import Iterator

import numpy as np

from app.analysis.findings import Role, Statement, Table
from app.analysis.mobt import statements as mobt
from app.analysis.mobt.fitted import SHOWN_LEVEL
from app.analysis.mobt.tables import EXTRA_LABELS, signed, with_interval
from app.analysis.reward.reading import Reading
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from modeling.reward import Reward
from modeling.reward.answers import FEWEST_PEOPLE
from modeling.reward.fitting import HeldOut
from study.plurals import counted, listing

_MOST_ROWS, _MOST_FUNCTIONS = 200, 12
_ESTIMATES = f"Means, with {SHOWN_LEVEL:.0%} intervals."
_INPUTS = {
    "features": "features",
    "motion": "measures of motion",
    "steps": "raw steps",
    "clips": "a utility for each clip",
}


def interval(draws: np.ndarray, level: float = SHOWN_LEVEL) -> np.ndarray:
    """(3, ...): the mean of (draws, ...), and the ends of its interval."""
    return np.array(
        [draws.mean(axis=0), *np.quantile(draws, [0.5 - level / 2, 0.5 + level / 2], 0)]
    )


def result(
    reward: Reward, reading: Reading, choice: ObjectiveChoice | None, *, names: bool = False
) -> Iterator[Statement]:
    """Only with `names` does it name anybody, which a report must not."""
    answers = reading.answers
    given = [counted(answers.comparisons.answers, "comparison")] if answers.comparisons else []
    given += [counted(len(answers.ratings), "rating")] if answers.ratings else []
    text = f"The reward was learned from {' and '.join(given)}"
    if answers.people:
        who = "simulated participant" if reading.simulated else "participant"
        text += f" by {counted(len(answers.people), who)}"
    elif reading.simulated:
        text += " (simulated)"
    if reading.left_out:
        text += f", leaving out {counted(reading.left_out, 'answer')}"
        text += " (practice, missed, excluded or filtered)"
    yield Statement("reward.result", Role.RESULT, f"{reading.lacking} {text}.".strip())
    form = f"The reward has {counted(reward.objectives, 'objective')}, on {_INPUTS[reward.inputs]}."
    # A trade-off that may not be there is not for the details.
    is_doubtful = bool(choice and reward.objectives > 1 and not choice.is_settled)
    form = f"{form} {mobt.settling(reward, choice)}".strip()
    yield Statement("reward.form", Role.RESULT, form, detail=not is_doubtful)
    yield from mobt.unconverged(reward)
    if reward.settled is False:
        moving = "The fit was still moving when it ran out of steps, so its estimates are rough."
        yield Statement("reward.unsettled", Role.SHORTFALL, moving)
    if reward.agreement_draws is not None:
        yield _agreement(reward.agreement_draws)
    if reward.people and (flagged := reward.people.flagged).any():
        labels = reading.people["label"].fillna(reading.people.index.to_series())[flagged]
        yield Statement(
            "reward.random",
            Role.RESULT,
            f"{counted(len(labels), 'participant')} seem{'s' * (len(labels) == 1)} to have "
            f"answered at random{f': {listing(labels)}' * names}. Nobody is excluded, but those "
            "answers count for little.",
        )


def _agreement(draws: np.ndarray) -> Statement:
    mean, low, high = interval(draws)
    verdict = "It is not yet clear how far ratings and comparisons measure the same thing"
    if low > 0.7:
        verdict = "Ratings and comparisons measure much the same thing"
    elif high < 0.7:
        verdict = (
            "Ratings and comparisons measure different things, and the reward follows the latter"
        )
    return Statement(
        "reward.agreement",
        Role.RESULT,
        f"{verdict}: the rewards behind them correlate at {signed(mean, '.2f')} ({SHOWN_LEVEL:.0%} "
        f"interval {signed(low, '.2f')} to {signed(high, '.2f')}).",
    )


def weights_table(reward: Reward) -> Table:
    draws, terms, count = reward.term_draws, reward.terms, len(reward.features)
    names = ["Weight"]
    if reward.objectives > 1:
        draws = np.concatenate([draws.mean(axis=1, keepdims=True), draws], axis=1)
        names = ["Overall quality", *(f"Objective {i + 1}" for i in range(reward.objectives))]
    most, reading = _MOST_FUNCTIONS if reward.basis else _MOST_ROWS, _ESTIMATES
    shown = np.arange(count)
    if count > most:
        shown = np.argsort(-np.abs(reward.weights).max(axis=0))[:most]
        reading += f" The weightiest {most} of {count:,}."
    if reward.basis:
        reading += " Each function of a step has a standard deviation of 1."
    if reward.objectives > 2:
        reading += " The single objectives are a choice: any rotation about quality fits as well."
    labels = [*reward.features, *(EXTRA_LABELS[name] for name in terms.extras)]
    spread = None
    if reward.crowd and not (reward.is_pooled or reward.basis):
        spread, names = reward.crowd.quality_spread, [*names, "Between people"]
        reading += " The last column is how far people differ in overall quality, as an SD."
    rows = [
        [labels[i], *(with_interval(*each) for each in interval(draws[:, :, i]).T)]
        + ([] if spread is None else [f"{spread[i]:.2g}"])
        for i in [*shown, *range(count, len(labels))]
    ]
    title = "The reward" if reward.is_pooled else "The average person's reward"
    kind = "Function" if reward.basis else "Item" if terms.items else "Feature"
    return Table("reward.weights_table", title, reading, [kind, *names], rows)


def parameters_table(reward: Reward) -> Table:
    named = {
        "α, the pull of “equal”": reward.alpha_draws,
        "β, the pull of “incomparable”": reward.beta_draws,
    }
    rows = [[name, with_interval(*interval(draws))] for name, draws in named.items()]
    if reward.mistake_rate:
        rows.append(["Share of random answers", f"{reward.mistake_rate:.1%}"])
    columns = ["Quantity", "Estimate"]
    return Table("reward.parameters", "Thresholds", _ESTIMATES, columns, rows, detail=True)


def held_out_table(held_out: HeldOut) -> Table:
    named = {
        "This reward, from each person's earlier answers": held_out.personal,
        "This reward, for someone unknown": held_out.unknown,
        "MOBT, with one reward for everyone": held_out.pooled,
    }
    losses = {name: held_out.loss(found) for name, found in named.items() if found is not None}
    return Table(
        "reward.held_out_table",
        f"Log loss on held-out {held_out.folds.unit}",
        f"Nats a comparison, on {counted(round(held_out.folds.test.sum()), 'comparison')}; lower "
        "is better. Unless it was given, the number of objectives was chosen on these too.",
        ["Model", "Log loss ± standard error"],
        [[name, f"{loss.mean:.3f} ± {loss.error:.3f}"] for name, loss in losses.items()],
        detail=True,
    )


def limits(reward: Reward, reading: Reading) -> Iterator[Statement]:
    answers = reading.answers
    texts = {f"note{i}": note for i, note in enumerate(reading.notes)}
    if answers.comparisons and not (answers.ratings or answers.basis):
        texts |= mobt.unlearnable(answers.comparisons)
    if answers.comparisons is None:
        texts["ratings"] = (
            "With ratings alone, weights are in the log odds of one point more on the scale, and "
            "predictions of comparisons are only a guess."
        )
    if reward.is_pooled:
        texts["people"] = (
            f"With fewer than {FEWEST_PEOPLE} known participants, everyone is taken to be the "
            "same. The intervals may not carry over to other people."
        )
    for key, text in texts.items():
        yield Statement(f"reward.limit.{key}", Role.LIMIT, text)
