"""Differences in plain words, and as lines for a paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from app.analysis.results.measures import COMPARISON, FACTOR_PREFIX, RATING
from modeling.statistics.differences import Difference, Interaction
from modeling.statistics.mixed import LEVEL
from modeling.statistics.preferences import AgentPair
from modeling.statistics.sample import Factor, FactorKind
from modeling.statistics.terms import MOST_LEVELS, Obstacle, Untested
from study.design.questionnaire import When

THESE_CLIPS = "as shown in these clips"
_SHARED_STAGES = "leaving out stages that a robot never reached"


@dataclass(frozen=True)
class Phrasing:
    """How to speak of one measure. A scale has the place where it was `asked`.

    `widest` is the largest difference that its answers can show, which an interval can exceed.
    """

    measure: str
    asked: When | None = None
    matched_by_stage: bool = False
    widest: float = math.inf
    covariate: str | None = None

    @property
    def noun(self) -> str:
        return {RATING: "ratings", COMPARISON: "comparisons"}.get(
            self.measure, quoted(self.measure)
        )

    def headline(self, difference: Difference) -> str:
        """Which way it went and how far, with no interval."""
        return f"{self._claim(difference)}{self._scope(difference.of_these_clips)}."

    def sentence(self, difference: Difference) -> str:
        estimate, scope = difference.estimate, self._scope(difference.of_these_clips)
        a, b = quoted(difference.a), quoted(difference.b)
        if difference.is_clear:
            low, high = sorted(self._amount(end) for end in (estimate.low, estimate.high))
            interval = f"95% interval {self._digits(low)} to {self._digits(high)}"
            size = f"{abs(difference.size):.1f} SDs of single answers"
            return f"{self._claim(difference)}{scope} ({interval}; {size})."
        ahead, behind = ("ahead", "behind") if self.measure == COMPARISON else ("higher", "lower")
        room = [
            f"{self._points(end)} {way}"
            for end, way, applies in (
                (estimate.high, ahead, estimate.high > 0),
                (estimate.low, behind, estimate.low < 0),
            )
            if applies
        ]
        corrected = ", once the number of tests is allowed for" * (estimate.p < LEVEL)
        return (
            f"No clear difference in {self.noun} between {a} and {b}{scope}{corrected}: {a} could "
            f"still be up to {' or '.join(room)}."
        )

    def nothing_clear(self, differences: Sequence[Difference]) -> str:
        """For all the differences of one factor."""
        largest = max(max(-d.estimate.low, d.estimate.high) for d in differences)
        scope = self._scope(any(difference.of_these_clips for difference in differences))
        return (
            f"No clear difference in {self.noun} by {factor_noun(differences[0].factor)}{scope}, "
            f"though up to {self._points(largest)} is still possible."
        )

    def paper_line(self, difference: Difference, within: str = "") -> str:
        estimate = difference.estimate
        levels = f"{difference.a} vs. {difference.b}" + f" in {within}" * bool(within)
        if difference.factor.kind is FactorKind.ORDER:
            levels = "agent seen first vs. later"
        what = "wins minus losses" if self.measure == COMPARISON else "difference"
        adjusted = f", Holm-adjusted {p_value(difference.p_adjusted)}"
        return (
            f"{self._subject}, {levels}{self._scope(difference.of_these_clips)}: {what} = "
            f"{number(estimate.value)}, 95% CI [{number(estimate.low)}, {number(estimate.high)}], "
            f"t({estimate.df:.1f}) = {number(estimate.t)}, {p_value(estimate.p)}"
            f"{adjusted * (difference.p_adjusted > estimate.p)}, d = {number(difference.size)}."
        )

    def interaction_sentence(self, interaction: Interaction) -> str:
        first, second = interaction.factors
        between = (
            " and ".join(map(quoted, first.levels))
            if len(first.levels) == 2
            else f"the {factor_noun(first)}s"
        )
        subject = f"the difference in {self.noun} between {between}"
        scope = self._scope(interaction.of_these_clips)
        if interaction.is_clear:
            return (
                f"{subject[0].upper()}{subject[1:]} depends on the {factor_noun(second)}{scope}, "
                "so its average tells only part of the story."
            )
        return f"No clear sign that {subject} depends on the {factor_noun(second)}{scope}."

    def interaction_line(self, interaction: Interaction) -> str:
        first, second = interaction.factors
        test = interaction.test
        name = " vs. ".join(first.levels) if self.measure == COMPARISON else factor_noun(first)
        adjusted = f", Holm-adjusted {p_value(interaction.p_adjusted)}"
        return (
            f"{self._subject}, {name} × {factor_noun(second)}"
            f"{self._scope(interaction.of_these_clips)}: "
            f"F({test.df_numerator}, {test.df:.1f}) = {test.f:.2f}, {p_value(test.p)}"
            f"{adjusted * (interaction.p_adjusted > test.p)}."
        )

    def obstacle(self, untested: Untested, pair: AgentPair | None = None) -> str:
        names = [quoted(name) for name in untested.names]
        nouns = [factor_noun(factor) for factor in untested.factors]
        if not nouns:
            between = f" between {quoted(pair[0])} and {quoted(pair[1])}" if pair else ""
            cause = {
                Obstacle.ONE_PERSON: "the answers are all one person's, or name nobody.",
                Obstacle.TOO_FEW_ANSWERS: "there are too few answers to tell how much they vary.",
                Obstacle.NO_VARIANCE: "the answers show no variance from which to judge chance.",
                Obstacle.TOO_MANY_LEVELS: f"they involve more than {MOST_LEVELS} agents.",
            }.get(untested.obstacle) or untested.names[0]
            return f"No test of {self.noun}{between}: {cause}"
        if len(nouns) == 2:
            cell = " with ".join(names)
            cause = {
                Obstacle.EMPTY_CELL: f"nobody has answered about {cell}",
                Obstacle.ONE_PERSON: f"only one person has answered about {cell}",
                Obstacle.ONE_CLIP: f"there is only one clip of {cell}",
            }[untested.obstacle]
            return f"No test of {self.noun} by {nouns[0]} and {nouns[1]} together: {cause}."
        [noun] = nouns
        if untested.obstacle is Obstacle.SAME_AS_ANOTHER:
            other = column_noun(untested.names[0])
            return (
                f"Each {noun} goes with one {other}, so a difference by {other} is just as much a "
                f"difference by {noun}."
            )
        cause = {
            Obstacle.ONE_PERSON: f"only one person has answered for {' and for '.join(names)}",
            Obstacle.ONE_CLIP: f"each {noun} has one clip, and cannot be told from it",
            Obstacle.CONFOUNDED: f"{' and '.join(names)} differ in agent, task or condition as "
            "well, and those causes cannot be told apart",
            Obstacle.TOO_MANY_LEVELS: f"there are more than {MOST_LEVELS}",
        }[untested.obstacle]
        return f"No test of {self.noun} by {noun}: {cause}."

    def order_sentence(self, order: Difference) -> str:
        if order.is_clear:
            return self.sentence(order)
        return (
            f"No clear effect of the agents' order on {self.noun}: being seen first could still "
            f"add up to {self._points(order.estimate.high)}, or take away "
            f"{self._digits(self._amount(order.estimate.low))}."
        )

    @property
    def _subject(self) -> str:
        """What opens a line for a paper."""
        noun = self.noun.capitalize() if self.measure in (RATING, COMPARISON) else self.noun
        return f"{noun} (adjusted for {quoted(self.covariate)})" if self.covariate else noun

    def _claim(self, difference: Difference) -> str:
        value = difference.estimate.value
        names = (difference.a, difference.b) if value > 0 else (difference.b, difference.a)
        high, low = map(quoted, names)
        amount, kind = self._points(value), difference.factor.kind
        if self.measure == COMPARISON:
            return f"{high} beat {low} more often than it lost, by {amount}"
        verb = "was rated" if self.measure == RATING else "scored"
        on = f" on {self.noun}" * (self.measure != RATING)
        if kind is FactorKind.ORDER:
            way = "higher" if value > 0 else "lower"
            return f"An agent {verb} {amount} {way}{on} when it was seen first"
        if kind is FactorKind.CONDITION:
            gave = "rated" if self.measure == RATING else "scored"
            return f"People in {high} {gave} {amount} higher{on} than those in {low}"
        return f"{high} {verb} {amount} higher{on} than {low}"

    def _scope(self, of_these_clips: bool) -> str:
        these = of_these_clips and self.asked is not When.BEFORE
        stages = self.matched_by_stage and self.measure == COMPARISON
        return f", {THESE_CLIPS}" * these + f", {_SHARED_STAGES}" * stages

    def _amount(self, value: float) -> float:
        return min(abs(value), self.widest) * (100 if self.measure == COMPARISON else 1)

    def _digits(self, amount: float) -> str:
        return f"{amount:.0f}" if self.measure == COMPARISON else f"{amount:.2f}"

    def _points(self, value: float) -> str:
        unit = "in 100 pairs" if self.measure == COMPARISON else "points"
        return f"{self._digits(self._amount(value))} {unit}"


def factor_noun(factor: Factor) -> str:
    return column_noun(factor.name)


def column_noun(column: str) -> str:
    name = column.removeprefix(FACTOR_PREFIX)
    return name if name == column else f"{quoted(name)} condition"


def quoted(name: str) -> str:
    return f"“{name}”"


def number(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
