"""What the page says in words: what was found, what is lacking, and how it was done."""

from collections.abc import Iterator

import numpy as np

from app.analysis.findings import Role, Statement
from app.analysis.live_reward.fit import Fit, estimate
from app.analysis.live_reward.opinions import Accord, Opinions
from app.analysis.mobt.preferences import best_and_worst, features_preferred, who_answered
from app.analysis.mobt.statements import FEWEST_ANSWERS
from app.analysis.reward import findings
from modeling.mobt.evaluation.diagnosis import answers_needed
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from modeling.mobt.terms import Terms
from modeling.reward.answers import FEWEST_PEOPLE
from study.plurals import counted, listed

_MOST_NAMED = 3
_RATINGS_A_COMPARISON = 3  # Roughly, in what they tell of the reward.


def too_few(answers: int) -> Statement:
    return Statement(
        "reward.shortfall",
        Role.SHORTFALL,
        f"The reward starts at {FEWEST_ANSWERS} answers, which may be ratings or comparisons, "
        f"and needs {counted(FEWEST_ANSWERS - answers, 'more answer')}. One worth reporting "
        "takes a few hundred.",
    )


def found(
    fit: Fit, opinions: Opinions | None, choice: ObjectiveChoice | None
) -> Iterator[Statement]:
    """The page's opening: what people preferred, where they differ, and from what answers."""
    reward, answers = fit.reward, fit.reading.answers
    yield Statement("reward.found", Role.RESULT, _preferred(fit))
    yield Statement("reward.differences", Role.RESULT, _differences(fit, opinions))
    yield from findings.result(reward, fit.reading, choice)
    needed = answers_needed(reward.objectives, len(answers.terms))
    rated = len(answers.ratings or ())
    has_own_terms = reward.inputs in ("features", "clips")  # Of the others, most weigh nothing.
    if answers.count - rated + rated / _RATINGS_A_COMPARISON < needed and has_own_terms:
        yield Statement(
            "reward.shortfall",
            Role.SHORTFALL,
            f"The reward is still rough. It takes about {needed:,} comparisons to steady it, or "
            "several times as many ratings.",
        )


def _preferred(fit: Fit) -> str:
    reward, subjects, comparisons = fit.reward, fit.subjects, fit.reading.answers.comparisons
    who = who_answered(fit.reading.simulated)
    if not reward.is_pooled:
        who = f"On average, {who.lower()}"
    if subjects.clips:
        worth = reward.term_draws.mean(axis=1) @ subjects.probes[:, : subjects.clips]
        return best_and_worst(who, subjects.names, worth, estimate)
    pairs = comparisons.differences if comparisons else None
    return features_preferred(who, reward, np.diag(subjects.probes), pairs, estimate)


def _differences(fit: Fit, opinions: Opinions | None) -> str:
    if opinions is None:
        return (
            f"It takes {FEWEST_PEOPLE} known participants to tell how people differ, so for now "
            "everyone is taken to be the same."
        )
    subjects = fit.subjects

    def with_accord(accord: Accord, strengths: np.ndarray) -> list[int]:
        return [i for i in np.argsort(-strengths) if opinions.accords[i] is accord][:_MOST_NAMED]

    def named(numbers: list[int]) -> str:
        names = subjects.names
        return listed(f"“{names[i]}”" if i < subjects.clips else names[i] for i in numbers)

    agreed = with_accord(Accord.AGREED, np.abs(opinions.average))
    split = with_accord(Accord.SPLIT, opinions.spreads)
    by_degree = with_accord(Accord.BY_DEGREE, opinions.spreads)
    said = []
    if agreed:
        said.append(f"Nearly everyone agrees on {named(agreed)}.")
    if split:
        share = opinions.share_for[split[0]]
        liking = "rank {} above the average" if split[0] < subjects.clips else "prefer more {}"
        said.append(
            f"People disagree with each other on {named(split)}: about {10 * share:.0f} in 10 "
            f"{liking.format(named(split[:1]))}, and the rest do not."
        )
    if by_degree:
        said.append(f"They differ in how much they care about {named(by_degree)}.")
    if not (split or by_degree):
        said.append(
            "No clear difference between people shows so far."
            if opinions.can_tell
            else "Most people gave too few answers to tell whether they differ."
        )
    elif unknown := int(opinions.too_few.sum()):
        said.append(
            f"For {counted(unknown, 'participant')}, answers are too few to tell their own view."
        )
    return " ".join(said)


def method(fit: Fit, is_chosen: bool) -> Iterator[Statement]:
    reward, answers = fit.reward, fit.reading.answers
    comparisons, ratings = answers.comparisons, answers.ratings
    utility = _utility_in_words(reward.terms)
    if reward.basis:
        utility = (
            f"utilities linear in {len(reward.features):,} fixed functions of each step's "
            "observation and action, summed over the steps shown"
        )
    elif reward.inputs == "motion":
        utility = (
            f"utilities linear in {len(reward.features):,} measures of the arm's motion in the "
            "steps shown, and of how far each had fallen from its peak in the rollout"
        )
    said = [f"One reward was fitted, with {utility}."]
    if comparisons:
        said.append("Comparisons followed the multi-objective Bradley-Terry model (MOBT).")
    if ratings:
        said.append(
            "Ratings followed an adjacent-category logit, which allows for leniency, use of the "
            "extremes and repeating the last answer."
        )
    if comparisons and ratings:
        said.append("They had weights of their own, tied to overall quality by a learned prior.")
    if not reward.is_pooled:
        said.append(
            "Each participant had their own weights, habits and rate of random answers, drawn from "
            "a learned population and integrated out approximately. The reward shown is the "
            "average participant's. The fit itself excluded nobody."
        )
    said.append("Estimates are posterior means, and 95% intervals are posterior quantiles.")
    if checked := reward.convergence:
        said.append(
            f"The highest R-hat was {checked.r_hat:.3f}, with at least "
            f"{checked.effective_draws:,.0f} effective draws."
        )
    elif reward.settled is None:
        said.append("This is a live update, whose convergence was not checked.")
    yield Statement("reward.method", Role.METHOD, " ".join(said))
    if comparisons is None:
        return
    departures = {
        "fit": "MOBT's paper takes one unpenalised estimate, found by Adam. Here estimates are "
        "averaged over a posterior, under a prior whose scale is learned."
    }
    if not reward.is_pooled:
        departures["people"] = "MOBT's paper has one judge. Here each person has their own reward."
    if ratings:
        departures["ratings"] = "MOBT's paper fits comparisons alone. Here ratings count too."
    if is_chosen:
        departures["objectives"] = (
            "MOBT's paper takes the number of objectives as known. Here held-out answers chose it."
        )
    if active := round(float(np.sum(comparisons.counts * ~fit.reading.at_random))):
        departures["active"] = (
            f"MOBT's paper draws pairs at random. Here {active:,} of the {comparisons.answers:,} "
            "were chosen for what the model expected to learn from them."
        )
    for key, text in departures.items():
        yield Statement(f"reward.departure.{key}", Role.DEPARTURE, text)


def _utility_in_words(terms: Terms) -> str:
    parts = ["a utility for each clip"] * bool(terms.items)
    if linear := terms.features + terms.extras:
        parts.append(f"utilities linear in {listed(linear, most=12)}, summed over the steps shown")
    return ", and ".join(parts)
