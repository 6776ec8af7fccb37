import io
import json

import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

from app.analysis.live_reward.analysis import RewardAnalysis
from app.api import Study, predict
from app.cli.main import root
from modeling.errors import ModelError
from modeling.mobt.wrapper import LearnedReward
from study.errors import StudyError


def atrium(*arguments):
    return CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def camps(tmp_path):
    """Twelve simulated people, of whom those in one condition like speed and the others do not."""
    rng = np.random.default_rng(0)
    sided = [f"{side}_{name}" for side in ("left", "right") for name in ("speed", "size", "reward")]
    table = pd.DataFrame(rng.normal(size=(240, 6)), columns=sided)
    person = np.arange(240) % 12
    lead = np.where(person % 2, 3, -3) * (table["left_speed"] - table["right_speed"])
    outcomes = np.where(rng.random(240) < expit(lead), "left", "right")
    table = table.assign(
        participant=[f"P{i}" for i in person], condition=person % 2, outcome=outcomes
    )
    table.to_csv(tmp_path / "camps.csv", index=False)
    return tmp_path / "camps.csv", outcomes


def test_people_who_disagree_are_fitted_saved_and_predicted_one_by_one(camps, tmp_path):
    (path, outcomes), saved = camps, tmp_path / "reward.npz"
    found = json.loads(
        atrium("fit", "reward", path, "--without", "size", "--json", "--save", saved)
    )
    assert (found["features"], found["comparisons"], found["ratings"]) == (["speed"], 240, 0)
    assert found["held_out_log_loss"] < 0.45 < 0.6 < found["held_out_log_loss_pooled"]
    assert (found["verdicts"]["condition"]["answer"], found["flagged"]) == ("helps", [])
    for flags, (low, high) in ((), (0.35, 0.65)), (["--personal"], (0.8, 1)):
        predicted = pd.read_csv(io.StringIO(atrium("predict", saved, path, *flags)))
        assert low < ((predicted["p_left"] > 0.5) == (outcomes == "left")).mean() < high


def test_inputs_that_a_table_lacks_are_refused(camps):
    with pytest.raises(StudyError, match="a table has no raw steps"):
        atrium("fit", "reward", camps[0], "--from", "steps")
    with pytest.raises(StudyError, match="Cannot leave out 'sped'"):
        atrium("fit", "reward", camps[0], "--without", "sped")


def test_a_study_of_raw_steps_learns_the_reward_and_what_an_ending_is_worth(tmp_path):
    rng, study, returns = np.random.default_rng(0), Study.new(tmp_path / "study"), []
    for i in range(30):
        seen, ends = rng.normal(size=2) + 0.3 * rng.normal(size=(8, 2)), bool(i % 2)
        returns.append(-(seen[:, 0] ** 2).sum() / 4 + 3 * ends)
        study.add_clip(f"run-{i}", task="reach", agent="ppo", observations=seen, terminated=ends)
    left, right = rng.integers(30, size=(2, 200))
    won = rng.random(200) < expit(np.take(returns, left) - np.take(returns, right))
    table = pd.DataFrame({"left": left, "right": right}).map("run-{}".format)
    table.assign(outcome=np.where(won, "left", "right")).to_csv(tmp_path / "a.csv", index=False)
    study.import_table("comparisons", tmp_path / "a.csv")
    reward, seen = study.fit_reward(), rng.normal(size=(200, 2))
    assert np.corrcoef(reward.of_steps(observations=seen)[:, 0], -(seen[:, 0] ** 2))[0, 1] > 0.85
    assert reward.ending_weights == pytest.approx([3], abs=1.2)
    assert ((predict(reward, study)["p_left"] > 0.5) == won).mean() > 0.75
    assert study.fit_reward(inputs="clips").features[:2] == ("run-0", "run-1")


def test_a_studys_ratings_and_comparisons_are_fitted_together(tmp_path):
    study = Study.new(tmp_path / "study")
    study.simulate(5)
    printed = atrium("fit", "reward", study.folder, "--objectives", 1)
    assert "75 comparisons and" in printed and "5 simulated participants" in printed
    assert "the rewards behind them correlate at" in " ".join(printed.split())
    motion = study.fit_reward(1, inputs="motion")
    assert "motion: path" in motion.features and "motion: reward" not in motion.features
    assert len(predict(motion, study)) == len(predict(motion, study, personal=True)) == 75


def test_items_that_were_rated_and_then_compared_are_the_same_items(tmp_path):
    (tmp_path / "r.csv").write_text("participant,clip,value\nP1,tea,2\nP1,jam,-2\nP1,egg,0\n")
    (tmp_path / "c.csv").write_text("participant,left,right,outcome\nP1,tea,jam,left\n")
    study = Study.new(tmp_path / "study")
    study.import_table("ratings", tmp_path / "r.csv")
    study.import_table("comparisons", tmp_path / "c.csv")
    reward = study.fit_reward()
    assert reward.features == ("egg", "jam", "tea")
    assert reward.weights[0].argsort().tolist() == [1, 0, 2]


def test_rated_clips_of_an_arm_with_no_features_are_fitted_from_motion(tmp_path):
    """Simulated people dislike every window in which the hand is lower than it has been."""
    rng, study, rows = np.random.default_rng(0), Study.new(tmp_path / "study"), []
    for i in range(12):
        heights = rng.choice([0.0, 0.1, 0.2], 6) + rng.uniform(0, 1)
        hand = np.outer(heights.repeat(10), [0, 0, 1.0])
        study.add_clip(f"run-{i}", task="lift", agent="a", observations={"robot0_eef_pos": hand})
        values = np.where(heights < np.maximum.accumulate(heights), -2, 2)
        rows += [("P1", f"run-{i}", 10 * w, 10 * w + 10, v) for w, v in enumerate(values)]
    table = pd.DataFrame(rows, columns=["participant", "clip", "start", "stop", "value"])
    table.to_csv(tmp_path / "r.csv", index=False)
    study.import_table("ratings", tmp_path / "r.csv")
    reward = study.fit_reward()
    assert reward.features[reward.weights[0].argmin()].startswith("motion: setback in")
    with pytest.raises(ModelError, match="--from steps"):
        reward.of_steps({"robot0_eef_pos": hand})
    with pytest.raises(ModelError, match="--from steps"):
        LearnedReward(gymnasium.make("CartPole-v1"), reward)
    assert study.fit_reward(inputs="steps").of_steps({"robot0_eef_pos": hand}).shape == (60, 1)
    shown = RewardAnalysis(study.folder, live=False).update()
    assert "reward.along.lift" in [getattr(finding, "key", "") for finding in shown]
