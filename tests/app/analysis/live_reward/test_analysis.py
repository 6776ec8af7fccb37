import pickle

import numpy as np
import pandas as pd
import pytest

from app.analysis.findings import UNFINISHED, Mark, Role
from app.analysis.live_reward import analysis
from app.analysis.live_reward.analysis import RewardAnalysis
from study.clips.clip import STEPS_FILE, clip_folders
from study.clips.steps import StepData
from study.tables.importing.importing import import_table
from study.trials.comparisons import PairSource


@pytest.fixture
def unvalidated(monkeypatch):
    """Skips the baselines, which take most of an update's time."""
    monkeypatch.setattr(analysis, "baseline_findings", lambda *_: [])


def whole(stage):
    return RewardAnalysis(stage.study.folder, live=False)


def finished(live):
    while UNFINISHED in (findings := list(live.update())):
        pass
    return findings


def heights(figure, mark):
    return np.array([series.y for series in figure.series if series.mark is mark])


def test_with_too_few_answers_it_says_how_many_it_needs(stage):
    stage.visit(answers=3)
    (statement,) = whole(stage).update()
    assert statement.role is Role.SHORTFALL
    assert "needs 7 more answers" in statement.text


def test_the_reward_converges_on_the_planted_truth_and_holds_still(stage, latest):
    stage.visit(people=20)
    live = whole(stage)
    findings = list(live.update())
    first = latest(pickle.loads(pickle.dumps(findings)))
    assert "2 objectives" in first["reward.form"].text
    assert "500 comparisons by 20 simulated" in first["reward.result"].text
    bars = heights(first["reward.weights"], Mark.BARS)
    assert bars == pytest.approx(heights(first["reward.weights"], Mark.POINTS), abs=0.7)
    errors = first["reward.convergence"].series[0].y
    assert errors[-1] < min(20, errors[0])
    assert first["reward.along.nut_assembly"].video.clip in {clip.id for clip in stage.clips}
    assert {"reward.held_out", "reward.people", "reward.regions"} <= first.keys()

    points = [s for s in first["reward.front"].series if s.segments]
    assert sum(len(series.segments) for series in points) == 8
    best = {stage.clips[i].id for i in (stage.totals @ stage.weights.T).argmax(axis=0)}
    assert best <= {segment.clip for segment in points[0].segments}

    stage.visit(answers=1)
    second = latest(live.update())
    assert second.keys() == first.keys()
    assert heights(second["reward.weights"], Mark.BARS) == pytest.approx(bars, abs=0.1)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_an_excluded_visit_leaves_no_trace(stage, latest, unvalidated, is_dropped):
    stage.study.change_settings({"analysis.objectives": 1})
    stage.visit(people=2)
    careless = stage.visit(answers=50, outcome="equal")
    live = RewardAnalysis(stage.study.folder)
    list(live.update())
    with stage.study.open_store() as store:
        store.exclude(careless, "one button only")
    stage.visit(people=2)
    if is_dropped:
        next(live.update())
    updated, fresh = latest(finished(live)), latest(finished(RewardAnalysis(stage.study.folder)))
    assert updated == fresh
    assert "leaving out 50" in updated["reward.result"].text


def test_the_reward_is_drawn_along_the_clip_that_is_asked_for(stage, latest, unvalidated):
    stage.study.change_settings({"analysis.objectives": 1})
    stage.visit(people=2)
    live = RewardAnalysis(stage.study.folder)
    before, key = latest(live.update()), "reward.along.nut_assembly"
    other = next(clip.id for clip in stage.clips if clip.id != before[key].video.clip)
    live.follow(other)
    live.follow("no such clip")
    after = latest(live.update())
    assert after.pop(key).video.clip == other
    assert after.items() <= before.items()


def test_a_live_update_shows_new_answers_first_and_leaves_its_checks_for_later(stage, latest):
    stage.study.change_settings({"analysis.objectives": 1})
    stage.visit(answers=8, people=5)
    live = RewardAnalysis(stage.study.folder)
    found = latest(live.update())
    assert {"reward.weights", UNFINISHED.key} <= found.keys()
    assert "reward.held_out" not in found
    assert "reward.held_out" in latest(finished(live))


def test_shares_of_outcomes_leave_out_actively_chosen_pairs(stage, latest, unvalidated):
    stage.visit(answers=10, outcome="left", chosen_by=PairSource.RANDOM)
    stage.visit(answers=30, outcome="equal", chosen_by=PairSource.ACTIVE)
    found = latest(whole(stage).update())
    assert found["mobt.shares"].rows[0] == ["left", "10", "100.0%"]
    assert found["mobt.shares"].rows[2] == ["equal", "30", "0.0%"]
    assert "30 of the 40" in found["reward.departure.active"].text
    assert "Nobody answered “incomparable”" in found["reward.form"].text


def test_three_objectives_are_never_shown_as_a_finding(stage, latest, unvalidated):
    stage.study.change_settings({"analysis.objectives": 3})
    stage.visit(people=2)
    found = latest(whole(stage).update())
    for key in "reward.weights", "reward.along.nut_assembly":
        assert "a choice, not a finding" in found[key].reading
    assert "depends on the chosen orientation" in found["reward.front"].reading


def test_clips_without_features_get_a_utility_each(featureless_stage, latest, unvalidated):
    stage = featureless_stage
    stage.visit(people=12)
    figure = latest(RewardAnalysis(stage.study.folder).update())["reward.weights"]
    assert list(figure.x.categories) == [clip.name for clip in stage.clips]
    quality = (stage.totals @ stage.weights.T).mean(axis=1)
    assert np.corrcoef(heights(figure, Mark.BARS).mean(axis=0), quality)[0, 1] > 0.9


def test_imported_rows_of_features_are_not_drawn_as_clips(stage, latest, unvalidated, tmp_path):
    left, right = stage.rng.normal(size=(2, 30))
    outcomes = np.where(left > right, "left", "right")
    table = pd.DataFrame({"left_x": left, "right_x": right, "outcome": outcomes})
    table.to_csv(tmp_path / "votes.csv", index=False)
    import_table("comparisons", tmp_path / "votes.csv", stage.study.folder)
    found = latest(RewardAnalysis(stage.study.folder).update())
    assert found["reward.weights"].series[0].y[0] > 1
    assert not [key for key in found if key.startswith(("reward.front", "reward.along"))]


def test_a_reward_from_raw_steps_is_drawn_along_a_clip(featureless_stage, latest, unvalidated):
    stage = featureless_stage
    for folder, totals in zip(clip_folders(stage.study.clips_folder), stage.totals, strict=True):
        observations = totals / 10 + stage.rng.normal(0, 0.1, (10, 2))
        steps = StepData(observations={"observation": observations})
        (folder / STEPS_FILE).write_bytes(steps.to_bytes())
    stage.clips = stage.study.clips()
    with stage.study.open_store() as store:
        for clip in stage.clips:
            store.add_clip(clip)
    stage.study.change_settings({"analysis.objectives": 1})
    stage.visit(people=6)
    found = latest(RewardAnalysis(stage.study.folder).update())
    quality = (stage.totals @ stage.weights.T).mean(axis=1)
    worst = found["reward.found"].text.partition("highest")[2]
    assert stage.clips[quality.argmin()].name in worst
    assert "raw steps" in found["reward.form"].text
    assert {"reward.along.nut_assembly", "reward.people", "reward.front"} <= found.keys()
