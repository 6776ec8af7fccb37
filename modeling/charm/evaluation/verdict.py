"""Does the questionnaire say anything about how a new person will rate?

A ridge regression predicts each person's habits of rating from the other people's questionnaires.
Its best share explained, over habits and penalties, is compared with the same figure after the
questionnaires are dealt to the wrong people, many times. Effects of known size are then planted on
the study's own questionnaires, to find what it could detect and what it rules out.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import ndtri

from modeling.charm.oracle.scenes import GENERAL_MEASURES
from modeling.charm.oracle.traits import (
    FEWEST_PEOPLE,
    HABITS,
    LeaveOneOut,
    habits,
    scale_loadings,
    usable_people,
)
from modeling.charm.ratings import Ratings
from modeling.charm.scaling import RewardScale, Standardizer

SHUFFLES = 999
LEVEL = 0.05
POWER = 0.8
NEGLIGIBLE_SHARE = 0.01
USEFUL_SHARE = 0.1
_PLANTINGS = 300
_SHARES = np.array([1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90, 99]) / 100
_RATING_HABITS = HABITS[:3]


class Conclusion(StrEnum):
    """What a study shows about its questionnaire."""

    HELPS = "helps"
    NO_USEFUL_EFFECT = "no_useful_effect"
    TOO_SMALL = "too_small"
    NO_QUESTIONNAIRE = "no_questionnaire"


@dataclass(frozen=True)
class Verdict:
    """The conclusion about the questionnaire, and the figures behind it.

    Effects are shares of the variance, between people, of one habit; None where unknown.

    `explained` is that of `habit` on held-out people, `detectable` the smallest that is found
    four times in five, and `at_most` the upper 95% bound, but never below that.
    """

    answer: Conclusion
    people: int
    habit: str | None = None
    explained: float | None = None
    p_value: float | None = None
    detectable: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        if self.answer is Conclusion.NO_QUESTIONNAIRE:
            return "Nobody who rated answered a questionnaire, so its effect cannot be tested."
        too_small = "This study is too small to tell whether the questionnaire helps on new people"
        if self.p_value is None or self.explained is None:
            return (
                f"{too_small}: it could detect no effect of any size, since that takes "
                f"{FEWEST_PEOPLE} people with ratings and differing answers, and it has "
                f"{self.people}."
            )
        test = f"p = {self.p_value:.3f} against {SHUFFLES} shuffles of {self.people:,} people"
        reach = (
            f"the smallest effect the study could detect is {self.detectable:.0%}"
            if self.detectable
            else "the study could not reliably detect an effect of any size"
        )
        share = f"{self.explained:.1%}" if self.explained > 0 else "none"
        if self.answer is Conclusion.HELPS:
            return (
                f"In this study the questionnaire helps on new people: it predicts {share} of "
                f"their differences in {self.habit} ({test}), and {reach}."
            )
        found = f"it predicts {share} of their differences in rating ({test})"
        if self.answer is Conclusion.NO_USEFUL_EFFECT:
            return (
                f"In this study the questionnaire has no useful effect on new people: {found}, "
                f"an effect of {self.at_most:.0%} or more is ruled out, and {reach}."
            )
        luck = "which could be luck, and" if self.explained > 0 else "but"
        return f"{too_small}: {found}, {luck} {reach}."


def judge_questionnaire(ratings: Ratings, seed: int = 0) -> Verdict:
    scenes = ratings.scenes.reindex(columns=GENERAL_MEASURES[1:]).dropna(axis=1, how="all")
    tasks = ratings.tasks[:, None] == ratings.prompts["task"].value_counts().index[:8].to_numpy()
    known = np.hstack([RewardScale.fit(ratings)(ratings), scenes, tasks], dtype="f")
    scaled = Standardizer.fit(known[ratings.rated])(known)
    observed = habits(ratings, scaled, np.zeros(len(ratings)))[:, : len(_RATING_HABITS)]
    usable = usable_people(ratings, observed)
    answers, people = ratings.questionnaires[usable], int(usable.sum())
    if not people:
        return Verdict(Conclusion.NO_QUESTIONNAIRE, 0)
    design = Standardizer.fit(answers)(answers) @ scale_loadings(ratings.questions)
    if people < FEWEST_PEOPLE or not design.any():
        return Verdict(Conclusion.TOO_SMALL, people if design.any() else 1)
    # As normal scores, so that one eccentric person neither makes an effect nor hides one.
    ranks = pd.DataFrame(observed[usable].round(9)).rank().to_numpy()
    targets = ndtri(ranks / (people + 1))
    return judge(design - design.mean(axis=0), targets, np.random.default_rng(seed))


def judge(design: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> Verdict:
    """`design` (people, columns) is centred, and `targets` is (people, habits)."""
    ridge, (people, count) = LeaveOneOut(design), targets.shape

    def best(columns: np.ndarray) -> np.ndarray:
        parts = np.array_split(columns, 1 + columns.size // 200_000, axis=1)
        return np.concatenate([ridge.explained(part).max(axis=0) for part in parts])

    explained = best(targets)
    orders = rng.permuted(np.tile(np.arange(people, dtype=np.int32), (SHUFFLES, 1)), axis=1)
    shuffled = (targets[part.T].reshape(people, -1) for part in np.array_split(orders, 27))
    chance = np.concatenate([best(columns) for columns in shuffled]).reshape(SHUFFLES, count)
    p_value = (1 + (chance.max(axis=1) >= explained.max()).sum()) / (1 + SHUFFLES)
    bar = np.quantile(chance.max(axis=1), 1 - LEVEL)

    signal = design @ rng.standard_normal((design.shape[1], _PLANTINGS))
    signal /= signal.std(axis=0)
    noise, other_habits = (
        rng.standard_normal(signal.shape),
        chance[:_PLANTINGS, 1:count].max(axis=1),
    )
    detectable = at_most = None
    for share in _SHARES:
        found = np.maximum(best(share**0.5 * signal + (1 - share) ** 0.5 * noise), other_habits)
        if detectable is None and (found > bar).mean() >= POWER:
            detectable = float(share)
        if at_most is None and (found <= explained.max()).mean() <= LEVEL:
            at_most = float(share)
        if detectable and at_most:
            break

    # A study whose luck was poor would otherwise rule out effects that it could never have seen.
    at_most = max(at_most, detectable) if at_most and detectable else None
    if p_value <= LEVEL and explained.max() >= NEGLIGIBLE_SHARE:
        answer = Conclusion.HELPS
    elif at_most and at_most <= USEFUL_SHARE:
        answer = Conclusion.NO_USEFUL_EFFECT
    else:
        answer = Conclusion.TOO_SMALL
    habit = _RATING_HABITS[explained.argmax()]
    return Verdict(
        answer, people, habit, float(explained.max()), float(p_value), detectable, at_most
    )
