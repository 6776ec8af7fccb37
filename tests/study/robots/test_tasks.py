import sys
from dataclasses import replace

import numpy as np
import pytest

from study.errors import StudyError
from study.robots.demonstrator import fumbling
from study.robots.simulation import Simulation
from study.robots.tasks import NUT_ASSEMBLY, TASKS, find_task


def test_the_demonstrator_leaves_each_nut_down_on_its_peg(scripted):
    episode = scripted("nut_assembly")
    last = episode.observations["object"][-1]
    assert episode.success
    assert last[0:3] == pytest.approx([0.23, 0.1, 0.83], abs=0.02)
    assert last[14:17] == pytest.approx([0.23, -0.1, 0.83], abs=0.02)


def test_the_demonstrator_makes_coffee_in_order(scripted):
    episode = scripted("coffee_preparation")
    things = episode.observations["object"]
    pod, holder, mug, lid, drawer = (
        things[:, :3],
        things[:, 28:31],
        things[:, 70:73],
        *things.T[84:],
    )
    stages = [
        np.linalg.norm((mug - holder)[:, :2], axis=1) < 0.04,
        lid > 1.6,
        drawer < -0.15,
        np.linalg.norm(pod - holder, axis=1) < 0.015,
        (lid < 0.12) & (drawer < -0.15),
    ]
    assert episode.success
    assert (np.diff([0, *(stage.argmax() for stage in stages)]) > 0).all()


def test_the_demonstrator_recovers_from_fumbles(simulation_of):
    script = NUT_ASSEMBLY.demonstrator()
    episode = simulation_of("nut_assembly").run(fumbling(script, 0), 0, "")
    assert episode.observations["robot0_gripper_qpos"][:, 0].min() < -0.008  # Shut on nothing.
    assert episode.success


@pytest.mark.parametrize("task", TASKS)
def test_a_seed_fixes_the_start_and_an_idle_robot_fails(simulation_of, monkeypatch, task):
    simulation = simulation_of(task)
    monkeypatch.setattr(simulation, "task", replace(simulation.task, horizon=8))
    first, other, again = (simulation.run(lambda _: np.zeros(7), seed, "") for seed in (1, 2, 1))
    assert np.array_equal(first.qpos, again.qpos)
    assert np.abs(first.observations["object"][0, :2] - other.observations["object"][0, :2]).any()
    assert first.success is False


def test_coarse_stepping_moves_the_arm_as_robosuite_does(scripted):
    ours = scripted("nut_assembly")
    actions = iter(ours.actions)
    stock = Simulation(replace(NUT_ASSEMBLY, environment="NutAssembly", horizon=20))
    theirs = stock.run(lambda _: next(actions), ours.seed, "")
    for name in ("robot0_eef_pos", "robot0_gripper_qpos"):
        assert ours.observations[name][:20] == pytest.approx(theirs.observations[name], abs=0.005)


def test_without_mimicgen_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mimicgen", None)
    with pytest.raises(StudyError, match=r"git clone .*NVlabs/mimicgen"):
        find_task("CoffeePreparation_D0")


def test_with_mimicgen_its_environments_run_by_name():
    pytest.importorskip("mimicgen", reason="mimicgen is not installed")
    simulation = Simulation(replace(find_task("CoffeePreparation_D0"), horizon=2))
    assert simulation.run(lambda _: np.zeros(7), 0, "").observations["object"].shape == (2, 86)


@pytest.mark.parametrize("name", ["tea", "TwoArmLift", "Lift-Baxter", "../x"])
def test_an_unknown_task_is_refused(name):
    with pytest.raises(StudyError, match="There is no"):
        find_task(name)
