from dataclasses import replace

import numpy as np
import pytest

from study.clips.clip import Clip
from study.clips.steps import StepData
from study.errors import StudyError
from study.robots.replay import gripper_error_m, recorded_episode
from study.robots.tasks import TASKS
from study.tables.charm.rollouts import read_rollout


def replayed(simulation, steps):
    clip = Clip("run", simulation.task.name, "well", len(steps.actions))
    return recorded_episode(simulation.task, simulation.model(), clip, steps)


@pytest.mark.parametrize("task", TASKS)
def test_observations_give_back_every_joint(scripted, simulation_of, task):
    episode = scripted(task)
    steps = StepData(actions=episode.actions, observations=episode.observations)
    assert replayed(simulation_of(task), steps).qpos == pytest.approx(episode.qpos, abs=1e-6)


def test_a_record_from_another_set_up_is_refused(scripted, simulation_of):
    episode = scripted("nut_assembly")
    steps = StepData(actions=episode.actions, observations=episode.observations)
    moved = {**steps.observations, "robot0_eef_pos": steps.observations["robot0_eef_pos"] + 0.002}
    with pytest.raises(StudyError, match=r"3\.5 mm from the record"):
        replayed(simulation_of("nut_assembly"), replace(steps, observations=moved))
    with pytest.raises(StudyError, match="lacks the poses"):
        replayed(simulation_of("coffee_preparation"), steps)


@pytest.mark.parametrize("task", TASKS)
def test_published_rollouts_replay_within_two_millimetres(charm_checkout, simulation_of, task):
    simulation = simulation_of(task)
    folders = sorted(charm_checkout.glob(f"data/exp_10/{task}_d0/agent_*"))
    episodes = [replayed(simulation, read_rollout(folder).steps) for folder in folders]
    assert np.max([gripper_error_m(simulation.model(), episode) for episode in episodes]) < 0.002
