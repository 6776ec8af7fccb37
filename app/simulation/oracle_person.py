"""A simulated participant whose ratings come from a saved CHARM oracle."""

import numpy as np

from app.analysis.charm.reading import SceneCache, question_of
from app.simulation.person import Person
from app.simulation.truth import Truth
from modeling.charm import Oracle
from study.protocol import Setup
from study.protocol.screens import PlayableSegment


class OraclePerson(Person):
    """A person whom an oracle rates for. It reads the items that are worded as its own were."""

    def __init__(
        self,
        truth: Truth,
        setup: Setup,
        rng: np.random.Generator,
        oracle: Oracle,
        scenes: SceneCache,
    ) -> None:
        super().__init__(truth, setup, rng, traits_matter=False)
        items = [item for item in setup.questionnaire.asked_before() if item.scored]
        matches = oracle.matching([question_of(item.id, item) for item in items])
        answers = {theirs: self.responses[ours] for theirs, ours in matches.items()}
        self._participant, self._scenes = oracle.participant(answers, rng), scenes
        self._last: PlayableSegment | None = None

    def rate(self, window: PlayableSegment) -> tuple[int, float] | None:
        clip, last, self._last = window.clip, self._last, window
        if last is None or last.clip != clip or window.start < last.stop:
            self._participant.watch(clip.task, clip.id)
        steps = self._truth.steps.__getitem__
        [scene] = self._scenes.scenes(clip.id, [(window.start, window.stop)], steps)
        feedback = self._participant.rate_measures(scene.measures, scene.windows - 1)
        if feedback.value is None:
            return None
        return feedback.value, feedback.delay_s or self.pause_s()
