"""The paper's figures of the ratings and the questionnaire, before any model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from app.analysis.charm.wording import VALUE_NAMES, interval, number, p_text, spaced
from app.analysis.findings import NEUTRAL, Axis, Figure, Finding, Mark, Series, Table
from modeling.charm.paper import statistics
from modeling.charm.ratings import Ratings

_MOST_POINTS = 1500
_REWARD = "Reward summed over the window (the clips' own units)"
_MEASURES = {
    "delay": "Mean delay",
    "accuracy": "Feedback accuracy",
    "difference": "Absolute difference",
}


def describe(ratings: Ratings) -> Iterator[Finding]:
    rated = ratings.prompts[ratings.rated]
    counts = np.bincount(ratings.classes[ratings.rated], minlength=len(VALUE_NAMES))
    yield Figure(
        "charm.values",
        "Ratings",
        f"The {len(rated):,} fitted ratings, from very dissatisfied (−2) to very satisfied.",
        Axis("Rating", VALUE_NAMES),
        Axis("Share of ratings (%)"),
        [Series("", Mark.BARS, range(len(counts)), (100 * counts / counts.sum()).tolist())],
    )
    if len(delays := rated["delay_s"].dropna()):
        reading = f"From the prompt to the answer. The median is {delays.median():.2f} s."
        yield _histogram("delays", "Delays", reading, delays, "Delay (s)", "Ratings")
    if len(rewards := rated["reward"].dropna()):
        reading = "The task statistic: each rated window's summed reward."
        histogram = _histogram("rewards", "Rewards", reading, rewards, _REWARD, "Ratings")
        yield replace(histogram, detail=True)
        if len(accuracy := 100 * statistics.person_measures(ratings)["accuracy"].dropna()):
            yield replace(_accuracy(accuracy), detail=True)
        yield _against_reward(ratings, "value", "rating", "Rating")
        if (rated["delay_s"].notna() & rated["reward"].notna()).any():
            yield replace(_against_reward(ratings, "delay_s", "delay", "Delay (s)"), detail=True)
    if np.isfinite(ratings.questionnaires).any():
        yield replace(_items(ratings), detail=True)
        if correlations := statistics.domain_correlations(ratings):
            yield from _domains(correlations)


def _histogram(key: str, title: str, reading: str, values: pd.Series, x: str, y: str) -> Figure:
    counts, edges = np.histogram(values, int(np.clip(len(values) ** 0.5, 5, 30)))
    bars = Series("", Mark.BARS, ((edges[1:] + edges[:-1]) / 2).tolist(), counts.tolist())
    return Figure(f"charm.{key}", title, reading, Axis(x), Axis(f"{y} (count)"), [bars])


def _accuracy(accuracy: pd.Series) -> Figure:
    ranked = np.sort(accuracy)
    shown = np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_POINTS)).round().astype(int)
    return Figure(
        "charm.feedback_accuracy",
        "Feedback accuracy of each person",
        "How often a person's rating was negative, neutral or positive as the reward was: its "
        "lowest two fifths on the task, the middle one, or the top two. "
        f"Mean {number(accuracy.mean(), 1)}%, SD {number(accuracy.std(), 1)}, "
        f"best {number(accuracy.max(), 1)}%.",
        Axis("Participant, by rank"),
        Axis("Feedback accuracy (%)", limits=(-3, 103)),
        [Series("", Mark.POINTS, (shown + 1).tolist(), ranked[shown].tolist())],
    )


def _against_reward(ratings: Ratings, column: str, noun: str, label: str) -> Figure:
    pairs = ratings.prompts.loc[ratings.rated, ["task", "reward", column]].dropna()
    shown = pairs.sample(min(len(pairs), _MOST_POINTS), random_state=0)
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(shown)) * (column == "value")
    series = [
        Series(
            "",
            Mark.POINTS,
            shown["reward"].tolist(),
            (shown[column] + spread).tolist(),
            colour=NEUTRAL,
        )
    ]
    for colour, task in enumerate(sorted(pairs["task"].value_counts().index[:6])):
        own = pairs.loc[pairs["task"] == task, ["reward", column]]
        means = own.groupby(np.ceil(10 * own["reward"].rank(pct=True))).mean()
        series.append(
            Series(
                spaced(task),
                Mark.LINE,
                means["reward"].tolist(),
                means[column].tolist(),
                colour=colour,
            )
        )
    r = interval(statistics.reward_correlation(ratings, column))
    return Figure(
        f"charm.reward_{noun}",
        f"Reward against {noun}",
        f"Points are {len(shown):,} of the {len(pairs):,} ratings"
        f"{', spread vertically' if column == 'value' else ''}. Lines join the means of each tenth "
        f"of a task's rewards. Pearson's r, with its 95% interval over people, is {r}.",
        Axis(_REWARD),
        Axis(label),
        series,
    )


def _items(ratings: Ratings) -> Figure:
    answers = pd.DataFrame(ratings.questionnaires)
    mean, spread = answers.mean(), answers.std().fillna(0)
    domains = np.array([question.domain for question in ratings.questions])
    series = []
    for colour, domain in enumerate(dict.fromkeys(domains)):
        at = np.flatnonzero((domains == domain) & mean.notna())
        bounds = (mean - spread)[at].tolist(), (mean + spread)[at].tolist()
        series.append(
            Series(spaced(domain), Mark.BARS, at.tolist(), mean[at].tolist(), *bounds, colour)
        )
    return Figure(
        "charm.items",
        "Questionnaire",
        "Each item's mean answer ± one SD among the people who rated, as given: none is reversed.",
        Axis("Item", [question.name for question in ratings.questions]),
        Axis("Answer (option number)"),
        series,
    )


def _domains(correlations: list[statistics.DomainCorrelation]) -> Iterator[Finding]:
    domains = list(dict.fromkeys(c.domain for c in correlations))
    series = [
        Series(
            label,
            Mark.BARS,
            [domains.index(c.domain) for c in own],
            [c.r.value for c in own],
            [c.r.low for c in own],
            [c.r.high for c in own],
            colour,
        )
        for colour, (measure, label) in enumerate(_MEASURES.items())
        if (own := [c for c in correlations if c.measure == measure])
    ]
    survivors = sum(c.p_holm <= 0.05 for c in correlations)
    yield Figure(
        "charm.domains",
        "Questionnaire domains against feedback",
        f"Correlations across people, with 95% intervals. After Holm's correction, {survivors} of "
        f"{len(correlations)} {'is' if survivors == 1 else 'are'} significant.",
        Axis("Domain", [spaced(domain) for domain in domains]),
        Axis("Pearson's r", limits=(-1, 1)),
        series,
    )
    yield Table(
        "charm.domain_table",
        "Correlations of the domains",
        "A domain's score is the mean standard score of its items, reversed ones turned. The "
        "absolute difference is between a rating and its reward's fifth, from −2 to 2.",
        ["Domain", "Against", "People", "r (95% interval)", "p", "p after Holm"],
        [
            [
                *(spaced(c.domain), _MEASURES[c.measure].lower(), f"{c.people:,}"),
                *(interval(c.r), p_text(c.p_value), p_text(c.p_holm)),
            ]
            for c in correlations
        ],
        detail=True,
    )
