"""One simulated participant's habits."""

from collections.abc import Sequence

import numpy as np

from app.simulation.truth import Truth
from modeling.mobt.likelihood import OUTCOMES, probabilities
from study.design.questionnaire import Item
from study.protocol.screens import Stretch
from study.trials.comparisons import Outcome

# Thresholds on a latent impression between neighbouring ratings. People lean to the positive.
_CUTS = np.array([-1.6, -0.95, -0.3, 0.65])
_LAPSE_RATE = 0.03


class Person:
    """Differs from the others in leniency, sharpness, pace and fondness for the middle buttons.

    With `traits_matter`, leniency follows the questionnaire's first domain; otherwise the
    questionnaire says nothing about the ratings.
    """

    def __init__(
        self, truth: Truth, items: Sequence[Item], rng: np.random.Generator, traits_matter: bool
    ) -> None:
        self._truth = truth
        self._rng = rng
        traits = {key: rng.normal() for key in dict.fromkeys((i.domain, i.trait) for i in items)}
        self.responses = {i.id: self._respond(i, traits[i.domain, i.trait]) for i in items}
        self._leniency = 0.6 * rng.normal()
        if traits_matter and traits:
            self._leniency = 0.3 * self._leniency + 0.9 * next(iter(traits.values()))
        self._sharpness = rng.lognormal(0.0, 0.25)
        self._pace_s = rng.lognormal(0.2, 0.3)
        self._alpha, self._beta = rng.normal([truth.reward.alpha, truth.reward.beta], 0.2)
        self._mood = 0.0

    def _respond(self, item: Item, trait: float) -> int:
        top = len(item.options)
        score = (top + 1) / 2 + top / 5 * (trait + 0.5 * self._rng.normal())
        return item.score(int(np.clip(round(score), 1, top)))

    def rate(self, window: Stretch) -> tuple[int, float] | None:
        """The rating and its delay in seconds, or None for a missed prompt."""
        self._mood = 0.6 * self._mood + 0.45 * self._rng.normal()
        if self._rng.random() < _LAPSE_RATE:
            return None
        merit = self._truth.merit.get(window.segment, 0.0)
        impression = self._sharpness * merit + self._leniency + self._mood
        return int(np.searchsorted(_CUTS, impression)) - 2, self.pause_s()

    def compare(self, left: Stretch, right: Stretch) -> Outcome:
        delta = self._truth.utility[left.segment] - self._truth.utility[right.segment]
        shares = probabilities(delta, self._alpha, self._beta)
        return Outcome(OUTCOMES[self._rng.choice(len(OUTCOMES), p=shares)])

    def pause_s(self) -> float:
        return float(self._pace_s * self._rng.lognormal(0.0, 0.35))
