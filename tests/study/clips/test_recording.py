import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from study.clips.recording import RecordClips, record
from study.clips.steps import StepData
from study.errors import StudyError
from tests.inputs.videos import numbers_shown


class Corridor(gymnasium.Env):
    """Walk to 3. It hands out one array again and again, and its picture is grey 4 × place."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(place=spaces.Box(0, 9, (1,)))

    def __init__(self, render_mode="rgb_array"):
        self.render_mode, self.place = render_mode, np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place[:] = 0
        return {"place": self.place}, {}

    def step(self, action):
        self.place += action
        arrived = bool(self.place[0] == 3)
        return {"place": self.place}, -1.0, arrived, False, {"is_success": arrived}

    def render(self):
        return np.full((48, 64, 3), 4 * self.place[0], np.uint8)


def steps_of(study, clip):
    with study.read_store() as store:
        return StepData.from_bytes(clip.read_step_bytes() or store.step_bytes(clip.id))


def play(env, *actions):
    env.reset()
    for action in actions:
        env.step(action)


def test_each_action_stands_beside_the_observation_that_it_answered(empty):
    env = RecordClips(Corridor(), empty, agent="me", features=lambda o, a, _: {"moved": a})
    play(env, 1, 0, 1, 1)
    (clip,) = empty.clips()
    steps = steps_of(empty, clip)
    assert steps.observations["place"].ravel().tolist() == [0, 1, 1, 2]
    assert steps.actions.tolist() == steps.features["moved"].tolist() == [1, 0, 1, 1]
    assert numbers_shown(clip).tolist() == [1, 1, 2, 3]
    assert (clip.task, clip.fps, clip.success, steps.terminated) == ("Corridor", 10, True, True)


def test_an_episode_that_is_cut_off_is_kept_as_not_terminated(empty):
    limited = gymnasium.wrappers.TimeLimit(Corridor(None), 3)
    with RecordClips(limited, empty.folder, agent="me", film=False) as env:
        for actions in ([0, 0, 1], [0, 1], [1]):
            play(env, *actions)
    assert [(c.steps, steps_of(empty, c).terminated) for c in env.clips] == [
        (3, False),
        (2, False),
        (1, False),
    ]
    assert not empty.clips()


def test_only_every_so_many_episodes_are_recorded(empty):
    env = RecordClips(Corridor(), empty, agent="me", every=2)
    for waits in range(4):
        play(env, *[0] * waits, 1, 1, 1)
    assert [clip.steps for clip in env.clips] == [3, 5]


def test_a_vector_of_rewards_becomes_features(empty):
    both = gymnasium.wrappers.TransformReward(Corridor(), lambda reward: np.array([reward, 2]))
    play(env := RecordClips(both, empty, agent="me"), 1, 1, 1)
    steps = steps_of(empty, env.clips[0])
    assert (steps.reward, steps.features["objective_2"].tolist()) == (None, [2, 2, 2])


@pytest.mark.filterwarnings("ignore:.*WARN")
def test_the_wrapper_passes_gymnasiums_checks_and_can_be_made_from_its_spec(empty):
    env = RecordClips(gymnasium.make("CartPole-v1"), empty, agent="me", film=False)
    check_env(env, skip_render_check=True)
    assert isinstance(gymnasium.make(env.spec), RecordClips)


def test_an_environment_that_cannot_be_filmed_is_refused_at_once(empty):
    with pytest.raises(StudyError, match='render_mode="rgb_array"'):
        RecordClips(Corridor(None), empty, agent="me")
    with pytest.raises(StudyError, match="CartPol-v1: cannot be made"):
        next(record(empty, "CartPol-v1", 1))


def test_recording_the_same_seeds_again_adds_nothing(empty):
    first = list(record(empty, "CartPole-v1", 2, goal="Keep the pole up."))
    assert list(record(empty, "CartPole-v1", 2)) == first
    assert len(empty.clips()) == 2
    assert steps_of(empty, first[0]).reward.sum() == first[0].steps


def test_a_process_that_films_can_still_be_terminated(monkeypatch):
    monkeypatch.delenv("SDL_NO_SIGNAL_HANDLERS", raising=False)
    code = (
        "import signal; from study.clips.recording import make_environment;"
        "env = make_environment('CartPole-v1'); env.reset(); env.render();"
        "print('filmed', flush=True); signal.raise_signal(signal.SIGTERM); print('went on')"
    )
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert said.splitlines()[-1] == "filmed"
