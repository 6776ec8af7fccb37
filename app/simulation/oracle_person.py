"""A simulated participant whose ratings come from a saved CHARM oracle."""

from collections.abc import Sequence

import numpy as np

from app.analysis.charm.reading import SceneCache, question_of
from app.simulation.person import Person
from app.simulation.truth import Truth
from modeling.charm import Oracle
from study.design.questionnaire import Item
from study.protocol.screens import Stretch


class OraclePerson(Person):
    """The oracle reads the person's questionnaire, where it is worded as the oracle's was."""

    def __init__(
        self,
        truth: Truth,
        items: Sequence[Item],
        rng: np.random.Generator,
        oracle: Oracle,
        book: SceneCache,
    ) -> None:
        super().__init__(truth, items, rng, traits_matter=False)
        matches = oracle.matching([question_of(item.id, item) for item in items])
        answers = {theirs: self.responses[ours] for theirs, ours in matches.items()}
        self._participant, self._book = oracle.participant(answers, rng), book
        self._last: Stretch | None = None

    def rate(self, window: Stretch) -> tuple[int, float] | None:
        clip, last, self._last = window.clip, self._last, window
        if last is None or last.clip != clip or window.start < last.stop:
            self._participant.watch(clip.task, clip.id)
        steps = self._truth.steps.__getitem__
        [scene] = self._book.scenes(clip.id, [(window.start, window.stop)], steps)
        feedback = self._participant.rate_measures(scene.measures, scene.windows - 1)
        if feedback.value is None:
            return None
        return feedback.value, feedback.delay_s or self.pause_s()
