import shutil

import numpy as np

from study.frames import fitted, read_frames
from study.records import TrialStatus
from study.selection import Selection
from study.trials.ratings import Rating


def test_an_empty_study_gives_empty_frames_with_their_columns(study):
    with read_frames(study) as frames:
        assert fitted(frames.ratings)[["participant", "value", "delay_s", "reward"]].empty
        assert fitted(frames.comparisons)["outcome"].empty
        assert frames.questionnaire().empty


def test_a_windows_reward_is_the_sum_over_its_steps_even_with_the_clips_gone(study, add_visit):
    add_visit(study, values=(1, 2))
    shutil.rmtree(study.clips_folder)
    with read_frames(study) as frames:
        assert frames.ratings["reward"].tolist() == [sum(range(30)), sum(range(30, 60))]


def test_every_row_that_is_not_fitted_says_why(study, add_visit):
    kept = add_visit(study, values=(-2, None))
    add_visit(study, values=(1,), repeat=True)
    excluded = add_visit(study, values=(1,))
    window = {"visit": kept.id, "clip": "a", "window": 2, "start": 60, "stop": 61, "value": 0}
    with study.open_store() as store:
        store.exclude(excluded.id, "a colleague")
        store.add(
            Rating(**window, position=7, status=TrialStatus.ANSWERED, practice=True),
            Rating(**window, position=8, status=TrialStatus.ANSWERED, full_window=False),
        )
    with read_frames(study) as frames:
        assert frames.ratings["left_out"].fillna("").tolist() == [
            *("", "timed_out", "practice", "short_window", "repeat_visit", "excluded")
        ]
        assert fitted(frames.ratings)["value"].tolist() == [-2]


def test_exclusions_and_the_repeat_rule_can_be_reversed(study, add_visit):
    visit = add_visit(study, repeat=True)
    with study.open_store() as store:
        store.exclude(visit.id, "a colleague")
        store.exclude(visit.id, None)
    study.change_settings({"analysis.include_repeat_visits": True})
    with read_frames(study) as frames:
        assert len(fitted(frames.participants)) == 1


def test_a_selection_keeps_one_condition_and_task(study, add_visit):
    add_visit(study, values=(1,), condition="paused")
    add_visit(study, values=(2,), condition="unpaused")
    with read_frames(study, Selection(task="stack", condition="unpaused")) as frames:
        assert fitted(frames.ratings)["value"].tolist() == [2]
    with read_frames(study, Selection(task="another")) as frames:
        assert fitted(frames.ratings).empty


def test_a_reworded_item_never_changes_an_old_answer(study, add_visit):
    add_visit(study, responses={"Q3": 1})
    path = study.questionnaire_file
    path.write_text(
        path.read_text().replace("end badly", "end well").replace("reversed = true", "")
    )
    add_visit(study, responses={"Q3": 2})
    with read_frames(study) as frames:
        scores = frames.questionnaire("score")[["Q3", "Q3_v2"]]
        np.testing.assert_array_equal(scores, [[5, np.nan], [np.nan, 2]])
        assert "end badly" in frames.items["Q3"].text
