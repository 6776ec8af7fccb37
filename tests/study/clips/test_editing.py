import shutil
from datetime import UTC, datetime, timedelta

import pytest

from study.clips.editing import find_clips, relabel, remove
from study.clips.goals import set_goal, task_goals
from study.design.wording import read_wording
from study.errors import StudyError
from study.folder import Study
from study.frames import read_frames
from study.protocol import Setup
from study.protocol.screens import Thanks
from study.store import relabellings
from study.store.merge import merge
from tests.visits import BARE, opened, tiny_study, walk

FIRST = "nut_assembly-well-1"


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    study = tiny_study(tmp_path_factory.mktemp("answered"))
    with opened(study, BARE) as protocol:
        walk(protocol, Thanks)
    return study


@pytest.fixture
def copy(answered, tmp_path):
    return lambda name="study": Study(shutil.copytree(answered.folder, tmp_path / name))


def labels(study, name=FIRST):
    """As the kiosk and the frames each see them, which must agree."""
    (shown,) = (clip for clip in Setup.read(study).clips if clip.name == name)
    with read_frames(study) as frames:
        stored = frames.clips.set_index("clip").loc[shown.id]
    assert (stored["task"], stored["agent"]) == (shown.task, shown.agent)
    return shown.task, shown.agent


def test_answers_stay_with_a_relabelled_clip(copy):
    study = copy()
    with read_frames(study) as frames:
        before = frames.ratings
    relabel(study, "*", agent="ours")
    with read_frames(study) as frames:
        assert frames.ratings.drop(columns="agent").equals(before.drop(columns="agent"))
        assert set(frames.ratings["agent"]) == set(frames.comparisons["left_agent"]) == {"ours"}
    assert labels(study) == ("nut_assembly", "ours")


def test_the_latest_of_each_label_wins_in_both_copies(copy):
    here, there = copy("here"), copy("there")
    relabel(here, FIRST, agent="earlier", task="coffee_preparation")
    relabel(there, FIRST, agent="later")
    merge(here, [there])
    merge(there, [here])
    assert labels(here) == labels(there) == ("coffee_preparation", "later")


def test_a_label_from_a_clock_that_ran_ahead_can_still_be_changed(copy, monkeypatch):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(days=1)

    study = copy()
    with monkeypatch.context() as patch:
        patch.setattr(relabellings, "datetime", Tomorrow)
        relabel(study, FIRST, agent="wrong")
    relabel(study, FIRST, agent="right")
    assert labels(study) == ("nut_assembly", "right")


def test_a_renamed_task_takes_its_goal_along(copy):
    study = copy()
    relabel(study, "nut*", task="Pegs v1.0")
    set_goal(study, "Pegs v1.0", 'Put the "nuts"\non the pegs.')
    relabel(study, "nut*", task="pegs")
    assert read_wording(study.wording_file).task_goal("pegs") == 'Put the "nuts" on the pegs.'
    assert "Pegs v1.0" not in task_goals(study)
    assert labels(study) == ("pegs", "well")


def test_pairs_that_a_new_task_splits_are_pointed_out(copy):
    study = copy()
    with read_frames(study) as frames:
        left = frames.comparisons["left_clip"].iloc[0]
    assert "between clips of two tasks" in relabel(study, left, task="other")


def test_one_unknown_name_changes_nothing(copy):
    study = copy()
    for edit in (remove, lambda *given: relabel(*given, agent="ours")):
        with pytest.raises(StudyError, match="no clip is named 'nut_asembly'"):
            edit(study, [FIRST, "nut_asembly"])
    assert find_clips(study, FIRST)[0].agent == "well"
    assert len(study.clips()) == 12


def test_removed_clips_keep_their_files_and_answers(copy):
    study = copy()
    with read_frames(study) as frames:
        before = frames.ratings
    remove(study, "*-1")
    assert len(study.clips()) == len(list(study.removed_clips_folder.iterdir())) == 6
    with read_frames(study) as frames:
        assert frames.ratings.equals(before)


def test_a_new_label_that_the_settings_leave_out_is_pointed_out(copy):
    study = copy()
    study.change_settings({"ratings.agents": ["well"]})
    assert "ratings.agents leaves 'best' out" in relabel(study, FIRST, agent="best")
