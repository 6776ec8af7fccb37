"""One simulated participant's habits."""

from bisect import bisect, bisect_left
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from app.simulation.truth import RATING_CUTS, Truth
from modeling.mobt.likelihood import OUTCOMES, outcome_odds
from study.clips.clip import Clip
from study.design.questions import Control, Item, Reply
from study.protocol import Setup
from study.protocol.screens import PlayableSegment
from study.trials.comparisons import Outcome

_WRONG_RATE = 0.04
_DECLINE_RATE = 0.05
_LAPSE_RATE = 0.03


class Person:
    """A simulated participant, with their own weights, leniency, pace and middle buttons.

    With `traits_matter`, leniency and the strongest taste follow the questionnaire's first domain;
    otherwise the questionnaire says nothing about the answers. `setup` is the one that they are
    now under.
    """

    def __init__(
        self, truth: Truth, setup: Setup, rng: np.random.Generator, traits_matter: bool
    ) -> None:
        self._truth = truth
        self._rng = rng
        self.setup = setup
        items = [item for item in setup.questionnaire.items if item.scored]
        self._traits = traits = {
            key: rng.normal() for key in dict.fromkeys((i.domain, i.trait) for i in items)
        }
        self.responses = {i.id: self._respond(i, traits[i.domain, i.trait]) for i in items}
        self._leniency = 0.6 * rng.normal()
        self.tastes = rng.spawn(1)[0].standard_normal((truth.taste_count,)).tolist()
        if traits_matter and traits:
            trait = next(iter(traits.values()))
            self._leniency = 0.3 * self._leniency + 0.9 * trait
            self.tastes[0] = 0.6 * self.tastes[0] + 0.8 * trait
        self._sharpness = rng.lognormal(0.0, 0.25)
        self._pace_s = rng.lognormal(0.2, 0.3)
        self._alpha, self._beta = rng.normal([truth.reward.alpha, truth.reward.beta], 0.2).tolist()
        self._mood = 0.0

    def _respond(self, item: Item, trait: float) -> int:
        values = item.values
        low, high = values[0], values[-1]
        score = (low + high) / 2 + len(values) / 5 * (trait + 0.5 * self._rng.normal())
        return item.score(min(max(round(score), low), high))

    def language(self) -> str | None:
        languages = self.setup.design.languages
        return languages[self._rng.integers(len(languages)) if len(languages) > 1 else 0]

    def reply(self, item: Item, about: Sequence[Clip]) -> Reply:
        """A scale follows the person's trait and, if it is `about` clips, how good those are."""
        if item.control == Control.TEXT_BOX:
            return Reply(text="A simulated participant's comment.")
        if (right := item.right_reply) and self._rng.random() > _WRONG_RATE:
            return right
        if item.prefer_not_to_say and self._rng.random() < _DECLINE_RATE:
            return Reply(declined=True)
        if item.scored and about:
            merit = self._truth.merit_of_clips(about, self.setup, self.tastes)
            return Reply(self._respond(item, 0.6 * self._traits[item.domain, item.trait] + merit))
        if item.scored:
            return Reply(self.responses[item.id])
        first, second = (item.values[i] for i in self._rng.integers(len(item.values), size=2))
        if item.control == Control.TICK_BOXES:
            return Reply(chosen=tuple(sorted({first, second})))
        return Reply(first)

    def rate(self, window: PlayableSegment) -> tuple[int, float] | None:
        """The rating and its delay in seconds, or None for a missed prompt."""
        self._mood = 0.6 * self._mood + 0.45 * self._rng.normal()
        if self._rng.random() < _LAPSE_RATE:
            return None
        merit = self._truth.own_merit(window.by_id, self.tastes)
        impression = self._sharpness * merit + self._leniency + self._mood
        impression += self._truth.shift(window.clip, self.setup.condition)
        return bisect_left(RATING_CUTS, impression) - 2, self.pause_s()

    def compare(self, left: PlayableSegment, right: PlayableSegment) -> Outcome:
        truth, condition = self._truth, self.setup.condition
        lead = truth.shift(left.clip, condition) - truth.shift(right.clip, condition)
        on_left, on_right = (truth.own_utility(side.by_id, self.tastes) for side in (left, right))
        delta = [own - other + lead for own, other in zip(on_left, on_right, strict=True)]
        odds = list(accumulate(outcome_odds(delta, self._alpha, self._beta)))
        return Outcome(OUTCOMES[bisect(odds[:-1], odds[-1] * self._rng.random())])

    def pause_s(self) -> float:
        return float(self._pace_s * self._rng.lognormal(0.0, 0.35))
