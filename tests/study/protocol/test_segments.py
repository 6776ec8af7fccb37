from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.clips.clip import STEPS_FILE, Clip, Segment
from study.clips.steps import StepData
from study.design.settings import Settings
from study.errors import StudyError
from study.protocol.segments import (
    comparable_groups,
    require_enough,
    windows,
)
from tests.visits import comparable_pairs


def clip(name, steps=180, task="stack", fps=20.0):
    return Clip(name, task, "agent", steps, fps, id=name)


def test_pairs_are_the_same_stage_of_two_clips_of_one_task():
    clips = [clip("a", 180), clip("b", 140), clip("c", task="pour")]
    assert list(comparable_pairs(clips, Settings())) == [
        (Segment("a", 0, 90), Segment("b", 0, 90)),
        (Segment("a", 45, 135), Segment("b", 45, 135)),
    ]


def test_a_clip_shorter_than_a_segment_is_compared_whole():
    groups = comparable_groups([clip("a", 40), clip("b")], Settings())
    assert groups == [[Segment("a", 0, 40), Segment("b", 0, 90)]]


def test_a_clip_at_another_frame_rate_shows_the_same_seconds():
    groups = comparable_groups([clip("a"), clip("b"), clip("c", 540, fps=60)], Settings())
    assert groups[1] == [Segment("a", 45, 135), Segment("b", 45, 135), Segment("c", 135, 405)]


def test_a_copy_of_a_clip_is_not_compared_with_itself():
    assert comparable_groups([clip("a"), clip("a")], Settings()) == []


@given(st.integers(1, 400), st.integers(1, 100))
def test_windows_tile_a_rollout_but_for_a_sliver(steps, length):
    parts = windows(clip("a", steps), Settings(ratings={"window_steps": length}))
    assert parts[0].start == 0
    assert all(a.stop == b.start == a.start + length for a, b in pairwise(parts))
    assert 0 <= steps - parts[-1].stop < length / 3


@pytest.mark.parametrize(
    ("clips", "settings", "cause"),
    [
        ([], {}, "no clips"),
        ([clip("a")], {}, "two clips of one task"),
        ([clip("a"), clip("b")], {"visit": {"tasks": ["stak"]}}, "no clip has 'stak'.*stack"),
        ([clip("a"), clip("b")], {"ratings": {"agents": ["well"]}}, "ratings.agents"),
        ([clip("a")], {"ratings": {"rollouts": 0}, "comparisons": {"count": 0}}, "both 0"),
    ],
)
def test_settings_that_the_clips_cannot_serve_are_refused(clips, settings, cause):
    with pytest.raises(StudyError, match=cause):
        require_enough(clips, Settings(**settings), "study.toml")


def progressing(folder, name, gains):
    (folder / name).mkdir()
    steps = StepData({"progress": np.array(gains, dtype=float)})
    (folder / name / STEPS_FILE).write_bytes(steps.to_bytes())
    return replace(clip(name, len(gains)), folder=folder / name)


def test_clips_that_know_their_progress_are_compared_from_equal_progress(tmp_path):
    quick = progressing(tmp_path, "quick", [0.55] + [0] * 100)
    slow = progressing(tmp_path, "slow", [0] * 199 + [0.55] + [0] * 100)
    assert list(comparable_pairs([quick, slow], Settings())) == [
        (Segment("quick", 0, 90), Segment("slow", 0, 90)),
        (Segment("quick", 1, 91), Segment("slow", 200, 290)),
    ]


def test_two_clips_that_share_one_brief_stage_still_fill_a_visit(tmp_path):
    succeeds = progressing(tmp_path, "succeeds", [1 / 600] * 600)
    fails = progressing(tmp_path, "fails", [0] * 600)
    pairs = comparable_pairs([succeeds, fails], Settings())
    assert [(a.start, b.start) for a, b in pairs] == [(s, s) for s in range(0, 511, 45)]


@pytest.mark.parametrize("gains", [None, [5.0] * 140])
def test_a_task_with_a_clip_of_unknown_progress_is_compared_by_time(tmp_path, gains):
    other = progressing(tmp_path, "b", gains) if gains else clip("b", 140)
    groups = comparable_groups([progressing(tmp_path, "a", [0.005] * 180), other], Settings())
    assert [[segment.start for segment in group] for group in groups] == [[0, 0], [45, 45]]


def test_an_episode_that_ends_is_shown_up_to_its_ending(tmp_path):
    def made(name, steps, terminated):
        (folder := tmp_path / name).mkdir()
        data = StepData(reward=np.ones(steps), terminated=terminated)
        (folder / STEPS_FILE).write_bytes(data.to_bytes())
        return replace(clip(name, steps), folder=folder)

    clips = [made("ends", 125, True), made("cut", 125, False), clip("long", 270)]
    later = [[(s.clip, s.start, s.stop) for s in g] for g in comparable_groups(clips, Settings())]
    assert later[1:] == [
        [("ends", 45, 125), ("long", 45, 135)],
        [("ends", 90, 125), ("long", 90, 180)],
    ]


def test_a_condition_is_blamed_only_for_a_lack_of_its_own():
    own = {"name": "y", "settings": {"visit": {"agents": ["nobody"]}}}
    settings = Settings(factors=[{"name": "told", "conditions": [{"name": "x"}, own]}])
    with pytest.raises(StudyError, match=r"^here: the study has no clips"):
        require_enough([], settings, "here")
    with pytest.raises(StudyError, match=r"^here: in the condition 'y': visit\.agents"):
        require_enough([clip("a"), clip("b")], settings, "here")
