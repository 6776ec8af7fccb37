import pickle

import numpy as np
import pandas as pd
import pytest

from app.analysis.findings import Mark, Role
from app.analysis.mobt import MobtAnalysis, analysis
from study.tables.importing.importing import import_table
from study.trials.comparisons import PairSource


@pytest.fixture
def unvalidated(monkeypatch):
    """Skips the baselines, which take most of an update's time."""
    monkeypatch.setattr(analysis, "validate", lambda *_: ())


def heights(figure, mark):
    return np.array([series.y for series in figure.series if series.mark is mark])


def test_with_too_few_answers_it_says_how_many_it_needs(stage):
    stage.visit(answers=3)
    statement, outcomes = MobtAnalysis(stage.study.folder).update()
    assert statement.role is Role.SHORTFALL
    assert "needs 7 more" in statement.text
    assert sum(int(count) for _, count, _ in outcomes.rows) == 3


def test_the_reward_converges_on_the_planted_truth_and_holds_still(stage, latest):
    stage.visit(people=20)
    live = MobtAnalysis(stage.study.folder)
    findings = list(live.update())
    first = latest(pickle.loads(pickle.dumps(findings)))
    assert "2 objectives to 500 answers from 20 simulated" in first["mobt.result"].text
    assert "with care on one side and speed on the other" in first["mobt.found"].text
    bars = heights(first["mobt.weights"], Mark.BARS)
    assert bars == pytest.approx(heights(first["mobt.weights"], Mark.POINTS), abs=0.7)
    distances = first["mobt.convergence"].series[0].y
    assert distances[-1] < min(0.02, distances[0] / 2)
    assert sum(getattr(finding, "key", "") == "mobt.loss" for finding in findings) > 3
    assert first["mobt.along.nut_assembly"].video.clip in {clip.id for clip in stage.clips}
    assert {"mobt.held_out", "mobt.held_out_rollouts", "mobt.regions"} <= first.keys()

    points = [s for s in first["mobt.front"].series if s.segments]
    assert sum(len(series.segments) for series in points) == 8
    best = {stage.clips[i].id for i in (stage.totals @ stage.weights.T).argmax(axis=0)}
    assert best <= {segment.clip for segment in points[0].segments}

    stage.visit(answers=1)
    second = latest(live.update())
    assert second.keys() == first.keys()
    assert heights(second["mobt.weights"], Mark.BARS) == pytest.approx(bars, abs=0.1)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_an_excluded_visit_leaves_no_trace(stage, latest, unvalidated, is_dropped):
    stage.study.change_settings({"analysis.objectives": 1})
    stage.visit(people=2)
    careless = stage.visit(answers=50, outcome="equal")
    live = MobtAnalysis(stage.study.folder)
    list(live.update())
    with stage.study.open_store() as store:
        store.exclude(careless, "one button only")
    stage.visit(people=2)
    if is_dropped:
        next(live.update())
    updated, fresh = latest(live.update()), latest(MobtAnalysis(stage.study.folder).update())
    assert updated == fresh
    assert "leaving out 50" in updated["mobt.result"].text


def test_the_reward_is_drawn_along_the_clip_that_is_asked_for(stage, latest, unvalidated):
    stage.study.change_settings({"analysis.objectives": 1})
    stage.visit(people=2)
    live = MobtAnalysis(stage.study.folder)
    before, key = latest(live.update()), "mobt.along.nut_assembly"
    other = next(clip.id for clip in stage.clips if clip.id != before[key].video.clip)
    live.follow(other)
    live.follow("no such clip")
    after = latest(live.update())
    assert after.pop(key).video.clip == other
    assert after.items() <= before.items()


def test_an_unsettled_number_of_objectives_is_chosen_again_in_each_fold(stage, latest):
    stage.visit(answers=8, people=5)
    found = latest(MobtAnalysis(stage.study.folder).update())
    assert "cannot settle" in found["mobt.result"].text
    for key in "mobt.held_out_table", "mobt.held_out_rollouts":
        assert "training answers alone chose" in found[key].reading


def test_shares_of_outcomes_leave_out_actively_chosen_pairs(stage, latest, unvalidated):
    stage.visit(answers=10, outcome="left", chosen_by=PairSource.RANDOM)
    stage.visit(answers=30, outcome="equal", chosen_by=PairSource.ACTIVE)
    found = latest(MobtAnalysis(stage.study.folder).update())
    assert found["mobt.shares"].rows[0] == ["left", "10", "100.0%"]
    assert found["mobt.shares"].rows[2] == ["equal", "30", "0.0%"]
    assert "30 of the 40" in found["mobt.departure.active"].text
    assert "Nobody answered “incomparable”" in found["mobt.result"].text


def test_three_objectives_are_never_shown_as_a_finding(stage, latest, unvalidated):
    stage.study.change_settings({"analysis.objectives": 3})
    stage.visit(people=2)
    found = latest(MobtAnalysis(stage.study.folder).update())
    for key in "mobt.weights", "mobt.along.nut_assembly", "mobt.weights_table":
        assert "a choice, not a finding" in found[key].reading
    assert "depends on the chosen orientation" in found["mobt.front"].reading


def test_clips_without_features_get_a_utility_each(featureless_stage, latest, unvalidated):
    stage = featureless_stage
    stage.visit(people=12)
    figure = latest(MobtAnalysis(stage.study.folder).update())["mobt.identified"]
    assert list(figure.x.categories) == [clip.name for clip in stage.clips]
    quality = (stage.totals @ stage.weights.T).mean(axis=1)
    assert np.corrcoef(figure.series[0].y, quality)[0, 1] > 0.9


def test_imported_rows_of_features_are_not_drawn_as_clips(stage, latest, unvalidated, tmp_path):
    left, right = stage.rng.normal(size=(2, 30))
    outcomes = np.where(left > right, "left", "right")
    table = pd.DataFrame({"left_x": left, "right_x": right, "outcome": outcomes})
    table.to_csv(tmp_path / "votes.csv", index=False)
    import_table("comparisons", tmp_path / "votes.csv", stage.study.folder)
    found = latest(MobtAnalysis(stage.study.folder).update())
    assert found["mobt.weights"].series[0].y[0] > 1
    assert not [key for key in found if key.startswith(("mobt.front", "mobt.along"))]
