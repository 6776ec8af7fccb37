"""The chance that a study finds a difference, for any numbers of people and clips.

The variance of a difference has a part from the people, which falls as they grow in number, and a
part from the clips, which does not. Power is the chance that the estimate passes the critical
value, averaged over what a study would estimate the two parts to be. `is_found` runs a whole
study through the real test instead.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from modeling.statistics.differences import FittedModel, find_effects
from modeling.statistics.mixed import LEVEL
from modeling.statistics.reml import RestrictedLikelihood
from modeling.statistics.sample import FactorKind, Sample, crossed
from modeling.statistics.simulation import HIGHEST, Layout, RatingCrowd, Spreads
from modeling.statistics.terms import PERSON, FixedEffects

WANTED_POWER = 0.8
MOST_PEOPLE = 5000
_CROWD = 240
_MANY_VIEWINGS, _MOST_EXACT_VIEWINGS = 6, 600
_CLIP_QUANTILES, _PEOPLE_QUANTILES = 80, 12


@dataclass(frozen=True)
class _VarianceParts:
    """A difference's variance, by source. `noise` is the people's share in the clips' means."""

    clips: float
    people: float
    noise: float
    clip_df: int
    people_df: int


@dataclass(frozen=True)
class PowerCurve:
    """Power against people, for the first two levels of the crowd's factor in one layout."""

    crowd: RatingCrowd
    layout: Layout

    def at(self, people: int) -> float:
        parts = self._parts(people)
        # The clips' means hold some of the people's noise, which the estimate takes off again.
        clip_df = max(parts.clip_df, 1)
        between = (parts.clips + parts.noise) * _scaled_chi_square(clip_df, _CLIP_QUANTILES)[
            :, None
        ]
        within = parts.people * _scaled_chi_square(parts.people_df, _PEOPLE_QUANTILES)
        is_positive = (between > parts.noise) & (parts.clip_df > 0)
        estimated = within + is_positive * (between - parts.noise)
        df = estimated**2 / (is_positive * between**2 / clip_df + within**2 / parts.people_df)
        # Holm's method lets the first level's several true differences make room for each other.
        levels = self._levels
        tests = levels * (levels - 1) / 2 - (levels - 2) / 2
        critical = special.stdtrit(df, 1 - LEVEL / tests / 2) * np.sqrt(estimated)
        sd = np.sqrt(parts.clips + parts.people)
        return float(special.ndtr((abs(self.crowd.difference) - critical) / sd).mean())

    def people_needed(self) -> int | None:
        """The fewest with the wanted power, in whole rounds of the conditions; None if too many."""
        step = self.layout.conditions
        low, high = 2, MOST_PEOPLE // step
        if self.at(high * step) < WANTED_POWER:
            return None
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self.at(middle * step) >= WANTED_POWER else (middle, high)
        return high * step

    @property
    def _viewing_variance(self) -> float:
        spreads = self.crowd.spreads
        noise = spreads.viewings**2 + spreads.answers**2 / self.layout.answers_per_clip
        # Five points cannot be given more finely than by rounding.
        return max(noise, 1 / 12 / self.layout.answers_per_clip)

    @property
    def _is_by_agent(self) -> bool:
        return self.crowd.factor is FactorKind.AGENT

    @property
    def _levels(self) -> int:
        return self.layout.agents if self._is_by_agent else self.layout.conditions

    def _parts(self, people: int) -> _VarianceParts:
        layout, spreads, levels = self.layout, self.crowd.spreads, self._levels
        viewings = people * layout.viewings_each
        seen = min(layout.agents * layout.clips_per_agent, viewings)
        if self._is_by_agent:
            variance = spreads.clips**2 + spreads.conditions**2 / layout.conditions
            of_clips, clip_df = 2 * variance * levels / seen, seen - layout.clip_cells
        else:
            of_clips = 2 * spreads.conditions**2 / seen
            clip_df = (seen - layout.agents) * (levels - 1)
        of_people = self._variance_with_one_person / people
        if viewings < min(_MANY_VIEWINGS * seen, _MOST_EXACT_VIEWINGS):
            # With few viewings of a clip, its luck cannot be told from its raters' leniency.
            of_people = max(of_people, self._exact_variance(people, with_clips=True) - of_clips)
        sees_all = self._is_by_agent and not layout.one_agent_each
        people_df = people - levels
        if sees_all and layout.viewings_each >= levels:
            people_df = (people - layout.conditions) * (levels - 1)
        noise = of_people
        if not sees_all or layout.viewings_each > levels:
            noise = min(noise, 2 * self._viewing_variance * levels / viewings)
        scale = layout.imbalance if self._is_by_agent else 1.0
        return _VarianceParts(
            scale * of_clips, scale * of_people, noise, clip_df, max(people_df, 1)
        )

    @cached_property
    def _variance_with_one_person(self) -> float:
        people = _CROWD * self.layout.conditions
        return people * self._exact_variance(people, with_clips=False)

    def _exact_variance(self, people: int, *, with_clips: bool) -> float:
        """That of generalised least squares, which suits any way of sharing out the clips."""
        rows = self.layout.assign(people, np.random.default_rng(0)).averaged()
        agent, condition, _ = rows.factors
        tested = agent if self._is_by_agent else condition
        if len(tested.levels) < 2:
            return 0.0
        spreads, clips = self.crowd.spreads, rows.clips["clip"]
        terms = [(rows.people, spreads.people), (crossed(rows.people, agent.codes), spreads.liking)]
        if with_clips:
            terms += [(clips, spreads.clips), (crossed(clips, condition.codes), spreads.conditions)]
        groupings, sds = zip(*terms, strict=True)
        fixed, noise = FixedEffects(rows, [(tested,)]), self._viewing_variance
        at = RestrictedLikelihood(rows.values, fixed.matrix, groupings).evaluate(
            np.square(sds) / noise
        )
        contrast = fixed.estimable(fixed.marginal({tested: 0}) - fixed.marginal({tested: 1}))
        assert contrast is not None
        return float(noise * contrast @ at.covariance @ contrast)


def is_found(crowd: RatingCrowd, layout: Layout, people: int, rng: np.random.Generator) -> bool:
    """Whether one whole simulated study shows the planted difference clearly, the right way."""
    differences = find_effects(crowd.study(layout, people, rng)).differences
    first = next((d for d in differences if d.factor.kind is crowd.factor), None)
    return first is not None and first.is_clear and first.estimate.value * crowd.difference > 0


def pilot_spreads(sample: Sample, model: FittedModel, defaults: Spreads) -> Spreads:
    """The spreads that a fitted pilot shows. One that its design cannot show keeps its default.

    A default that the residual includes is taken off it.
    """
    found: dict[str, float] = {}
    for term, variance in zip(model.random, model.fit.variances, strict=True):
        kinds = {factor.kind for factor in term.within}
        if term.unit == PERSON:
            name = "liking" if FactorKind.AGENT in kinds else "viewings" if kinds else "people"
        else:
            name = "conditions" if kinds else "clips"
        found[name] = found.get(name, 0.0) + float(variance)
    residual = model.fit.residual_variance + found.pop("viewings", 0.0)
    for name in ("people", "liking"):
        if name not in found:
            found[name] = min(getattr(defaults, name) ** 2, residual / 2)
            residual -= found[name]
    viewings = crossed(sample.people, *sample.clips.values())
    each = len(viewings) / (viewings.max() + 1)
    if each > 1:
        squares = ((sample.values - sample.mean_by(viewings)[viewings]) ** 2).sum()
        answers = min(squares / (len(viewings) - viewings.max() - 1), residual * each)
    else:
        answers = residual * defaults.answers**2 / (defaults.answers**2 + defaults.viewings**2)
    found |= {"answers": answers, "viewings": max(residual - answers / each, 0.0)}
    return replace(
        defaults, **{k: min(round(float(v) ** 0.5, 2), HIGHEST) for k, v in found.items()}
    )


def _scaled_chi_square(df: float, count: int) -> np.ndarray:
    """Evenly spaced quantiles of χ² over its degrees of freedom."""
    return special.chdtri(df, (np.arange(count) + 0.5) / count) / df
