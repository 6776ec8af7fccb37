"""The kinds of trial: a module for each, and the one list of them."""

from study.trials.comparisons import COMPARISONS
from study.trials.kind import TrialKind
from study.trials.ratings import RATINGS

__all__ = ["TRIAL_KINDS", "TrialKind"]

TRIAL_KINDS: tuple[TrialKind, ...] = (RATINGS, COMPARISONS)
