"""Testing whether something known of people predicts their weights, with CHARM's three verdicts."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from modeling.charm.evaluation.verdict import USEFUL_SHARE, Conclusion, Verdict, judge
from modeling.charm.oracle.traits import FEWEST_PEOPLE
from modeling.reward.people import People

_DIFFERENCES = 3


def judge_values(people: People, design: np.ndarray, known: np.ndarray, seed: int = 0) -> Verdict:
    """Whether `design` (people, columns) predicts the main ways in which their quality differs.

    Only those marked in `known` take part. The fit never saw `design`, so shuffling it is a fair
    test. Noise in each person's estimate hides part of any effect, so the bounds are widened by it.
    """
    usable = known & ~people.flagged
    count, design = int(usable.sum()), design[usable]
    if count < FEWEST_PEOPLE or not np.ptp(design, axis=0).any():
        return Verdict(Conclusion.TOO_SMALL, count)
    departures = people.quality_departures[usable]
    scores = np.linalg.svd(departures - departures.mean(axis=0), full_matrices=False)[0]
    scores = scores[:, np.arange(_DIFFERENCES) % scores.shape[1]]
    targets = ndtri(rankdata(scores.round(9), axis=0) / (count + 1))
    verdict = judge(design - design.mean(axis=0), targets, np.random.default_rng(seed))
    reliability = max(float(people.known_share[usable].mean()), 1e-3)
    detectable, at_most = (
        share / reliability if share and share < reliability else None
        for share in (verdict.detectable, verdict.at_most)
    )
    conclusion = verdict.answer
    if conclusion is Conclusion.NO_USEFUL_EFFECT and (at_most or 1.0) > USEFUL_SHARE:
        conclusion = Conclusion.TOO_SMALL
    return replace(verdict, answer=conclusion, habit=None, detectable=detectable, at_most=at_most)
