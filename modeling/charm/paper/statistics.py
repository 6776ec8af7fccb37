"""The CHARM paper's descriptive statistics and correlations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from modeling.charm.evaluation.scores import Estimate, over_people
from modeling.charm.ratings import VALUES, Ratings

MEASURES = ("delay", "accuracy", "difference")
FEWEST_PEOPLE = 5


@dataclass(frozen=True)
class DomainCorrelation:
    """The correlation of one domain's score with one measure of people's ratings.

    `p_holm` is corrected for every domain and measure that could be tested.
    """

    domain: str
    measure: str
    people: int
    r: Estimate
    p_value: float
    p_holm: float


def reward_levels(rated: pd.DataFrame) -> pd.Series:
    """Each window's fifth of its task's rewards, as −2 to 2; NaN if unknown or all equal."""
    rewards = rated.groupby("task")["reward"]
    share = (rewards.rank() - 0.5) / rewards.transform("count")
    return (np.floor(share * len(VALUES)) + VALUES[0]).where(rewards.transform("nunique") > 1)


def person_measures(ratings: Ratings) -> pd.DataFrame:
    """By participant: mean `delay`, feedback `accuracy`, and mean absolute `difference`.

    A rating is accurate if it is negative, neutral or positive as its reward's level is.
    """
    rated = ratings.prompts[ratings.rated]
    level, value = reward_levels(rated), rated["value"]
    measures = {
        "delay": rated["delay_s"],
        "accuracy": (np.sign(level) == np.sign(value)).astype(float).where(level.notna()),
        "difference": (level - value).abs(),
    }
    return pd.DataFrame(measures).groupby(rated["participant"], sort=False).mean()


def reward_correlation(ratings: Ratings, column: str) -> Estimate | None:
    """Pearson's r of the reward with `value` or `delay_s`."""
    pairs = ratings.prompts[["reward", column]].to_numpy(dtype=float)
    rows = ratings.rated & np.isfinite(pairs).all(axis=1)
    if rows.sum() < 3 or not np.ptp(pairs[rows], axis=0).all():
        return None
    x, y = (pairs[rows] - pairs[rows].mean(axis=0)).T
    return over_people(
        ratings.person[rows],
        [x, y, x * x, y * y, x * y],
        lambda x, y, xx, yy, xy: (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y)),
    )


def domain_scores(ratings: Ratings) -> pd.DataFrame:
    """Participants × domains: the mean standard score of the items given, reversed ones turned."""
    answers = pd.DataFrame(ratings.questionnaires, index=ratings.people)
    scores = (answers - answers.mean()) / answers.std().where(lambda spread: spread > 0)
    scores *= np.array([-1 if question.reversed else 1 for question in ratings.questions])
    domains = np.array([question.domain for question in ratings.questions])
    return pd.DataFrame(
        {str(d): scores.loc[:, domains == d].mean(axis=1) for d in dict.fromkeys(domains)}
    )


def domain_correlations(ratings: Ratings) -> list[DomainCorrelation]:
    """Pearson's r across people, with Fisher's interval. Pairs that cannot be tested are absent."""
    measures, tests = person_measures(ratings), []
    for domain, scores in domain_scores(ratings).items():
        for measure in MEASURES:
            pairs = pd.concat([scores, measures[measure]], axis=1).dropna().to_numpy()
            if (people := len(pairs)) < FEWEST_PEOPLE or (np.ptp(pairs, axis=0) < 1e-9).any():
                continue
            r = np.corrcoef(pairs.T)[0, 1].clip(-1 + 1e-12, 1 - 1e-12)
            low, high = np.tanh(np.arctanh(r) + ndtri([0.025, 0.975]) / np.sqrt(people - 3))
            p_value = 2 * stdtr(people - 2, -abs(r) * np.sqrt((people - 2) / (1 - r * r)))
            tests.append((str(domain), measure, people, Estimate(r, low, high), float(p_value)))
    corrected = holm(np.array([test[-1] for test in tests]))
    return [DomainCorrelation(*test, float(p)) for test, p in zip(tests, corrected, strict=True)]


def holm(p_values: np.ndarray) -> np.ndarray:
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return corrected.clip(max=1)
