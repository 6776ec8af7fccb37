from collections import Counter, defaultdict

import numpy as np
import pytest

from assets import ASSETS
from study.clips.clip import read_clips
from study.clips.playback import pictures
from study.clips.steps import StepData

CLIPS = read_clips(ASSETS / "clips")
TASKS = ("nut_assembly", "coffee_preparation")


def mean_features(task):
    """By agent, then by feature: the mean over its clips' steps."""
    steps = defaultdict(list)
    for clip in (clip for clip in CLIPS if clip.task == task):
        steps[clip.agent].append(StepData.from_bytes(clip.read_step_bytes()).features)
    return {
        agent: {name: np.concatenate([each[name] for each in own]).mean() for name in own[0]}
        for agent, own in steps.items()
    }


def test_the_assets_stay_under_forty_megabytes():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*") if path.is_file()) < 40e6


@pytest.mark.parametrize("task", TASKS)
def test_each_training_level_has_three_clips_and_more_training_gets_further(task):
    counts = Counter(clip.agent for clip in CLIPS if clip.task == task)
    progress = {agent: means["progress"] for agent, means in mean_features(task).items()}
    assert min(counts[agent] for agent in ("minimal", "medium", "well")) >= 3
    assert progress["minimal"] < progress["medium"] < progress["well"]


@pytest.mark.parametrize("task", TASKS)
def test_neither_style_is_better_in_every_way(task):
    means = mean_features(task)
    assert means["hasty"]["progress"] > means["careful"]["progress"]
    for name in ("smoothness", "clearance"):
        assert means["careful"][name] > means["hasty"][name]


@pytest.mark.parametrize("clip", CLIPS, ids=lambda clip: clip.name)
def test_a_clip_is_whole_to_its_last_step(clip):
    steps = StepData.from_bytes(clip.read_step_bytes())
    (last,) = pictures(clip, start=clip.steps - 1)
    assert (last.width, last.height) == (960, 720)
    assert {len(values) for values in steps.arrays().values()} == {clip.steps}
    assert np.isfinite(steps.reward).all()
    assert clip.success == (steps.observations["sparse_reward"].max() == 1)


def test_where_coffee_gets_made_the_pod_mug_lid_and_drawer_are_all_seen_to_move():
    made = [clip for clip in CLIPS if clip.task == "coffee_preparation" and clip.success]
    assert made
    for clip in made:
        places = StepData.from_bytes(clip.read_step_bytes()).observations["object_positions"]
        farthest_m = np.linalg.norm(places - places[0], axis=2).max(axis=0)
        assert len(farthest_m) == 4
        assert (farthest_m > 0.05).all()
