from dataclasses import replace

import numpy as np
import pytest

from study.robots.features import step_features
from study.robots.tasks import NUT_ASSEMBLY


def features_of(episode, simulation_of):
    return step_features(NUT_ASSEMBLY, episode, simulation_of("nut_assembly").model())


def test_quick_but_rough_and_slow_but_careful_conflict(scripted, simulation_of):
    hasty, careful = (
        features_of(scripted("nut_assembly", style), simulation_of)
        for style in ("hasty", "careful")
    )
    for name in ("progress", "speed", "effort"):
        assert hasty[name].mean() > 1.2 * careful[name].mean()
    for name in ("smoothness", "clearance"):
        assert careful[name].mean() > hasty[name].mean()


def test_pressing_on_the_table_is_a_collision_with_no_clearance(simulation_of, monkeypatch):
    simulation = simulation_of("nut_assembly")
    monkeypatch.setattr(simulation, "task", replace(NUT_ASSEMBLY, horizon=19))
    episode = simulation.run(lambda _: np.array([0.3, -0.6, -1, 0, 0, 0, 1]), 0, "")
    features = features_of(episode, simulation_of)
    assert features["collisions"][[0, -1]] == pytest.approx([0, 1 / 20])
    assert features["clearance"][[0, -1]] * 9 == pytest.approx([0.15, 0], abs=0.002)
    assert features["effort"].sum() == pytest.approx(19 / 20 * (0.3**2 + 0.6**2 + 1))
