"""How far a scale's items agree with each other, and how far raters do."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from modeling.statistics.mixed import LEVEL, NoVarianceError, fit_mixed
from modeling.statistics.sample import crossed

FEWEST_PEOPLE = 3


@dataclass(frozen=True)
class Reliability:
    """Cronbach's α with Feldt's interval, and each item's correlation with the sum of the rest.

    An item that does not vary has no correlation. One `looks_reversed` if its correlation is
    negative by a one-sided test.
    """

    alpha: float
    low: float
    high: float
    item_rest: tuple[float | None, ...]
    looks_reversed: tuple[bool, ...]


@dataclass(frozen=True)
class RaterAgreement:
    """The intraclass correlation of one rater, ICC(2,1), and of the mean of a clip's raters."""

    single: float
    average: float
    raters_per_clip: float


@dataclass(frozen=True)
class ChoiceAgreement:
    """How often two people who saw the same pair answered alike, and how often chance would."""

    observed: float
    chance: float


def reliability(scores: np.ndarray, people: int) -> Reliability | None:
    """`scores` is (answers, items), NaN where missing. Covariances use all complete pairs.

    None if two items share too few answers, or the sum does not vary.
    """
    answered = np.isfinite(scores).astype(float)
    known = np.nan_to_num(scores)
    together, sums = answered.T @ answered, known.T @ answered
    items = scores.shape[1]
    if items < 2 or min(together.min(), people) < FEWEST_PEOPLE:
        return None
    covariance = (known.T @ known - sums * sums.T / together) / (together - 1)
    own, total = covariance.diagonal(), covariance.sum()
    if total <= 1e-9:
        return None
    alpha = items / (items - 1) * (1 - own.sum() / total)
    quantiles = special.fdtri(people - 1, (people - 1) * (items - 1), [1 - LEVEL / 2, LEVEL / 2])
    low, high = 1 - (1 - alpha) * quantiles
    with_rest = covariance.sum(axis=0) - own
    spreads = own * (total - own - 2 * with_rest)
    item_rest = tuple(
        float(np.clip(shared / np.sqrt(spread), -1, 1)) if spread > 1e-9 else None
        for shared, spread in zip(with_rest, spreads, strict=True)
    )
    t = special.stdtrit(people - 2, LEVEL)
    least = t / np.sqrt(people - 2 + t**2)
    reversed_ = tuple(r is not None and bool(r < least) for r in item_rest)
    return Reliability(float(alpha), float(low), float(high), item_rest, reversed_)


def rater_agreement(
    values: np.ndarray, people: np.ndarray, clips: np.ndarray
) -> RaterAgreement | None:
    """From one value for each person and clip. None if too few are shared, or none varies."""
    raters, shown = people.max() + 1, clips.max() + 1
    if min(raters, shown) < 2 or len(values) < raters + shown:
        return None
    try:
        fit = fit_mixed(values, np.ones((len(values), 1)), [people, clips])
    except NoVarianceError:
        return None
    of_people, of_clips = map(float, fit.ratios)
    each = len(values) / int(shown)
    noise = 1 + of_people
    return RaterAgreement(of_clips / (of_clips + noise), of_clips / (of_clips + noise / each), each)


def choice_agreement(
    answers: np.ndarray, people: np.ndarray, pairs: np.ndarray
) -> ChoiceAgreement | None:
    """`answers` are numbered from 0. None if no two people saw the same pair."""

    def twosomes(*keys: np.ndarray) -> int:
        """Pairs of answers that share the keys and come from different people."""
        everyone, same_person = np.bincount(crossed(*keys)), np.bincount(crossed(*keys, people))
        return int(everyone @ everyone - same_person @ same_person)

    if not (shared := twosomes(pairs)):
        return None
    shares = np.bincount(answers) / len(answers)
    return ChoiceAgreement(twosomes(pairs, answers) / shared, float(shares @ shares))
