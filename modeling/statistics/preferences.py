"""Which of two agents people prefer, from comparisons between their clips.

A pair of agents has a sample of its own, in which an answer is 1 if the first won, −1 if it lost
and 0 otherwise. The mean is then the first's lead: its share of wins less its share of losses.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from modeling.statistics.differences import Difference, Effects, Interaction, find_effects, holm
from modeling.statistics.sample import Factor, FactorKind, Sample, distinct_by

AgentPair = tuple[str, str]
_AGENT = Factor("agent", FactorKind.AGENT, (), np.zeros(0, dtype=int))


@dataclass(frozen=True)
class Preferences:
    """Each pair's lead, and whether it depends on a factor. Both are corrected over the pairs."""

    effects: Mapping[AgentPair, Effects]
    leads: list[Difference]
    interactions: list[Interaction]


def find_preferences(samples: Mapping[AgentPair, Sample]) -> Preferences:
    effects = {pair: find_effects(_testable(sample)) for pair, sample in samples.items()}
    leads = _corrected([d for pair, found in effects.items() for d in _lead(pair, found, {})])
    by_factor: dict[str, list[Interaction]] = {}
    for pair, found in effects.items():
        for interaction in _interactions(pair, found):
            by_factor.setdefault(interaction.factors[1].name, []).append(interaction)
    interactions = [
        replace(interaction, p_adjusted=p)
        for family in by_factor.values()
        for interaction, p in zip(family, holm([i.test.p for i in family]), strict=True)
    ]
    return Preferences(effects, leads, interactions)


def _testable(sample: Sample) -> Sample:
    """Without any factor that has a level of one person, on whom the whole lead would rest."""
    factors = [
        factor
        for factor in sample.factors
        if distinct_by(factor.codes, sample.people, len(factor.levels)).min() > 1
    ]
    return replace(sample, factors=factors)


def _lead(pair: AgentPair, effects: Effects, at: Mapping[Factor, int]) -> list[Difference]:
    if not (model := effects.model) or not (lead := model.mean(at)):
        return []
    size = lead.value / model.answer_sd
    return [Difference(_AGENT, *pair, lead, lead.p, size, not model.samples_clips)]


def _corrected(leads: list[Difference]) -> list[Difference]:
    adjusted = holm([lead.estimate.p for lead in leads])
    return [replace(lead, p_adjusted=p) for lead, p in zip(leads, adjusted, strict=True)]


def _interactions(pair: AgentPair, effects: Effects) -> list[Interaction]:
    """A factor's effect on the lead is its interaction with the agent."""
    if not (model := effects.model):
        return []
    found = []
    for factor in (term[0] for term in model.fixed.terms if len(term) == 1):
        means = np.array([model.fixed.marginal({factor: i}) for i in range(len(factor.levels))])
        if (contrasts := model.fixed.estimable(means[1:] - means[0])) is None:
            continue
        test = model.fit.test(contrasts)
        leads = {name: _lead(pair, effects, {factor: i}) for i, name in enumerate(factor.levels)}
        agents = replace(_AGENT, levels=pair)
        found.append(
            Interaction((agents, factor), test, test.p, {}, leads, not model.samples_clips)
        )
    return found
