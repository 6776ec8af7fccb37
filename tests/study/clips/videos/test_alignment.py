from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.clips.steps import StepData
from study.clips.videos.alignment import align
from study.clips.videos.step_tables import StepTable
from study.errors import StudyError
from tests.inputs.videos import add, numbers_shown, record, table


def reward_of(clip):
    return StepData.from_bytes(clip.read_step_bytes()).reward


def rewards(values, times_s=None):
    return StepTable(Path("t.csv"), {"reward": np.array(values, float)}, times_s, None, {}, [])


@pytest.mark.parametrize("timed", [True, False])
def test_a_variable_frame_rate_plays_at_true_speed_beside_its_rows(empty, tmp_path, timed):
    times_ms = [25 * n for n in range(40)] + [1000 + 300 * n for n in range(10)]
    rows = "".join(f"{f'{ms},' * timed}{int(ms == 1000)}\n" for ms in times_ms)
    steps = table(tmp_path, f"{'time_ms,' * timed}reward\n{rows}")
    clip = add(empty, record(tmp_path / "a.mp4", 50, times_ms=times_ms), table=steps)
    assert list(numbers_shown(clip)).index(40) / clip.fps == 1
    assert reward_of(clip)[20:26].sum() == pytest.approx(1)


def test_the_frame_of_the_reset_is_left_out(empty, tmp_path):
    steps = table(tmp_path, "reward\n" + "".join(f"{n}\n" for n in range(10)))
    clip = add(empty, record(tmp_path / "a.mp4", 11, 50), table=steps)
    assert (clip.fps, reward_of(clip).tolist()) == (50, list(range(10)))
    assert numbers_shown(clip).tolist() == list(range(1, 11))


@pytest.mark.parametrize(("rows", "first"), [(9, 0), (8, 1)])
def test_equal_frames_that_were_merged_are_steps_again(empty, tmp_path, rows, first):
    video = record(tmp_path / "a.mkv", 5, 20, times_ms=[0, 50, 100, 350, 400])
    clip = add(empty, video, table=table(tmp_path, "reward\n" + "1\n" * rows))
    assert numbers_shown(clip).tolist() == [0, 1, 2, 2, 2, 2, 2, 3, 4][first:]
    assert reward_of(clip).tolist() == [1] * rows


@pytest.mark.parametrize("rows", [8, 11, 20])
def test_no_other_number_of_rows_passes_for_a_row_a_frame(rows):
    with pytest.raises(StudyError, match="has 10 frames"):
        align(rewards([1] * rows), "a.mp4", np.arange(11) / 20)


@given(
    st.lists(st.floats(-100, 100), min_size=2, max_size=80),
    st.integers(1, 90),
    st.sampled_from([0, 500]),
)
def test_matching_by_time_keeps_the_sum_whenever_the_times_start(values, steps, first_s):
    rows = rewards(values, first_s + np.linspace(0, steps / 20, len(values), endpoint=False))
    alignment = align(rows, "a.mp4", np.linspace(0, steps / 20, 201))
    assert alignment.step_data(rows, steps).reward.sum() == pytest.approx(sum(values), abs=1e-6)
