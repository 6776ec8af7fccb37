import numpy as np
import pytest

from app.api import Study, StudyError, fitted

LEVELS = np.linspace(-1, 1, 6)


def against_the_reward(observations, actions):
    return -observations[:, 0]


@pytest.fixture
def study(tmp_path):
    """Clip i has the reward `LEVELS[i]` at each step, and the feature `noise` has its negative."""
    study = Study.new(tmp_path / "study", "train")
    settings = study.folder / "study.toml"
    text = settings.read_text().replace("active = true", "active = false")
    settings.write_text(text.replace("rollouts = 0", "rollouts = 4"))
    for i, level in enumerate(LEVELS):
        steps = np.full(30, level)
        study.add_clip(
            str(i),
            task="t",
            agent="a",
            frames=np.full((30, 16, 16, 3), i, np.uint8),
            observations=steps[:, None],
            features={"noise": -steps},
            reward=steps,
        )
    return study


@pytest.mark.parametrize(
    ("teacher", "sign"),
    [(None, 1), ({"noise": 2}, -1), ("noise=-1", 1), (against_the_reward, -1)],
)
def test_both_kinds_of_answer_follow_the_teacher(study, teacher, sign):
    study.simulate(12, teacher=teacher)
    pairs = fitted(study.comparisons()).query("outcome in ('left', 'right')")
    left_is_better = sign * (pairs["left"].astype(int) - pairs["right"].astype(int)) > 0
    assert (left_is_better == (pairs["outcome"] == "left")).mean() > 0.85
    rated = fitted(study.ratings())
    numbers = rated["clip"].map(study.clips().set_index("clip")["name"].astype(int))
    assert sign * np.corrcoef(numbers, rated["value"].astype(int))[0, 1] > 0.5


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        ("speed=1", "no feature 'speed'. Its features are: noise"),
        ("noise=much", "cannot be used"),
        ("noise=0", "not all 0"),
        ("no_such_module:f", "No module named"),
        ("rewards", "not 'rewards'"),
        (lambda *_: 1.0, "each of the 30 steps"),
        (lambda seen, _: seen * np.nan, "not finite"),
    ],
)
def test_a_teacher_that_cannot_judge_is_refused_before_anybody_answers(study, teacher, message):
    with pytest.raises(StudyError, match=message):
        study.simulate(1, teacher=teacher)
    assert study.participants().empty
