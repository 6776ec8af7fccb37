import numpy as np
import pytest

from study.clips.episodes import add_episode
from study.clips.playback import verify
from study.clips.steps import StepData
from study.errors import StudyError
from tests.inputs.videos import numbers_shown

OBSERVATIONS = np.arange(12, dtype=np.float32).reshape(4, 3)


def add(study, name="run-1", **parts):
    return add_episode(study, name, task="reach", agent="ppo", **parts)


def frames(count):
    return [np.full((47, 65, 3), 4 * number, np.uint8) for number in range(count)]


def test_an_episode_with_no_frames_is_stored_whole_and_never_shown(empty):
    clip = add(empty, observations=OBSERVATIONS, actions=[0, 1, 1, 0], terminated=True)
    with empty.open_store() as store:
        steps = StepData.from_bytes(store.step_bytes(clip.id))
    assert steps.observations["observation"].tolist() == OBSERVATIONS.tolist()
    assert (steps.actions.tolist(), steps.terminated) == ([0, 1, 1, 0], True)
    assert (empty.clips(), list(empty.all_clips())) == ([], [clip.id])


@pytest.mark.parametrize("filmed", [4, 5])
def test_frames_become_the_video_without_any_of_the_reset(empty, filmed):
    clip = add(empty, frames=iter(frames(filmed)), observations={"hand": OBSERVATIONS}, fps=50)
    verify(clip)
    assert empty.clips() == [clip]
    assert numbers_shown(clip).tolist() == list(range(filmed - 4, filmed))


@pytest.mark.parametrize("first", [None, frames(2)])
@pytest.mark.parametrize("second", [None, frames(2)])
def test_a_name_belongs_to_one_episode(empty, first, second):
    clip = add(empty, frames=first, reward=[1, 2])
    assert add(empty, frames=first, reward=[1, 2]) == clip
    with pytest.raises(StudyError, match="another clip of that name"):
        add(empty, frames=second, reward=[1, 3])
    assert list(empty.all_clips()) == [clip.id]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"observations": OBSERVATIONS, "actions": [0] * 3}, "has 4 rows, but actions has 3"),
        ({"reward": [1, np.nan]}, "other than finite numbers"),
        ({"features": {"speed": OBSERVATIONS}}, "one number for each step"),
        ({"observations": [[1, 2], [3]]}, "run-1: "),
        ({"reward": [1, 2], "frames": frames(4)}, "4 frames for 2 steps"),
        ({"frames": np.zeros((2, 8, 8, 3))}, "must be uint8"),
        ({"reward": [1, 2], "terminated": [False, True]}, "one bool"),
        ({}, "needs frames"),
    ],
)
def test_arrays_that_do_not_fit_together_add_nothing(empty, parts, cause):
    with pytest.raises(StudyError, match=cause):
        add(empty, **parts)
    assert not empty.all_clips()
