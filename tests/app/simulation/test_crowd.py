import shutil

import numpy as np
import pandas as pd
import pytest

from app.simulation import PlantedDifference, simulate
from modeling.mobt.likelihood import OUTCOMES, probabilities
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.store.store import PLANTED_TRUTH
from tests.inputs.designs import write_every_kind
from tests.inputs.films import write_clip


def crowd(study, participants, **options):
    list(simulate(study, participants, **options))
    return study


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return crowd(Study.create(tmp_path_factory.mktemp("crowd")), 60, traits_matter=True)


def test_each_participant_finishes_the_whole_protocol(simulated):
    with read_frames(simulated) as frames:
        assert frames.simulated
        assert frames.participants["status"].tolist() == ["completed"] * 60
        assert frames.questionnaire().notna().all(axis=None)
        assert (frames.comparisons.groupby("participant").size() == 1 + 15).all()
        assert set(fitted(frames.ratings)["value"]) == {-2, -1, 0, 1, 2}
        assert frames.ratings["timed_out"].any()


def test_comparisons_follow_the_planted_reward(simulated):
    with read_frames(simulated) as frames:
        truth = frames.store.note(PLANTED_TRUTH)
        features = {clip: frames.steps(clip).features for clip in frames.clips["clip"]}
        rows = fitted(frames.comparisons)

    def utility(side):
        segments = rows[[f"{side}_clip", f"{side}_start", f"{side}_stop"]].to_numpy()
        sums = [
            [features[c][name][a:b].sum() for name in truth["features"]] for c, a, b in segments
        ]
        return np.array(sums) @ np.transpose(truth["weights"])

    expected = probabilities(utility("left") - utility("right"), truth["alpha"], truth["beta"])
    seen = rows["outcome"].to_numpy()[:, None] == np.array(OUTCOMES)
    assert seen.mean(axis=0).min() > 0.1
    assert expected[seen].mean() == pytest.approx((expected**2).sum(axis=1).mean(), abs=0.03)


def test_ratings_follow_the_planted_reward_by_each_persons_own_weights(simulated):
    with read_frames(simulated) as frames:
        truth = frames.store.note(PLANTED_TRUTH)
        features = {clip: frames.steps(clip).features for clip in frames.clips["clip"]}
        rows = fitted(frames.ratings)
    windows = rows[["clip", "start", "stop"]].to_numpy()
    sums = np.array([[features[c][n][a:b].sum() for n in truth["features"]] for c, a, b in windows])
    rows = rows.assign(
        quality=sums @ np.mean(truth["weights"], axis=0),
        speed=sums[:, truth["features"].index("speed")],
    )
    within = rows[["value", "quality", "speed"]].astype(float)
    within -= within.groupby(rows["participant"]).transform("mean")
    assert within["value"].corr(within["quality"]) > 0.5

    def residual(design):
        return np.linalg.lstsq(design, within["value"])[1][0]

    own_speed = pd.get_dummies(rows["participant"]).to_numpy() * within[["speed"]].to_numpy()
    shared, own = residual(within[["quality", "speed"]]), residual(np.c_[within.quality, own_speed])
    f_ratio = (shared - own) / 59 / (own / (len(rows) - 121))
    assert f_ratio > 3  # About 1 if everyone weighed speed alike.


def test_where_traits_matter_trusting_people_rate_higher(simulated):
    with read_frames(simulated) as frames:
        trust = frames.questionnaire("score")[["Q1", "Q2", "Q3"]].mean(axis=1)
        leniency = fitted(frames.ratings).groupby("participant")["value"].mean()
    assert trust.corr(leniency.astype(float)) > 0.5


def test_a_seed_fixes_the_answers_and_a_second_run_brings_new_people(tmp_path):
    def delays(study):
        with read_frames(study) as frames:
            return fitted(frames.ratings)["delay_s"].round(6).tolist()

    first, second = (crowd(Study.create(tmp_path / n, "quick"), 2, seed=7) for n in "ab")
    assert delays(first) == delays(second)
    assert delays(crowd(first, 2, seed=7)) != delays(second) * 2


def test_videos_with_no_step_data_can_be_simulated(study):
    shutil.rmtree(study.clips_folder)
    for index in range(3):
        write_clip(study.clips_folder / f"own-{index}", steps=100 + index)
    study.change_settings({"ratings.conditions": ["paused", "unpaused"]})
    with read_frames(crowd(study, 4)) as frames:
        assert len(fitted(frames.comparisons)) == 4 * 3
        assert frames.participants["condition"].value_counts().tolist() == [2, 2]


def test_a_study_of_real_people_is_refused_untouched(study, add_visit):
    add_visit(study)
    with pytest.raises(StudyError, match="real people"):
        crowd(study, 1)
    with study.open_store() as store:
        assert (len(store.visits()), store.note(PLANTED_TRUTH)) == (1, None)


def test_with_active_choice_one_pair_in_five_stays_random(tmp_path):
    study = Study.create(tmp_path / "s", "mobt")
    shutil.rmtree(study.clips_folder)
    for index in range(16):
        write_clip(study.clips_folder / f"own-{index}", steps=90 + index)
    with read_frames(crowd(study, 2)) as frames:
        assert fitted(frames.comparisons)["chosen_by"].tail(40).value_counts()["random"] == 8


def test_simulated_people_finish_however_impatient_the_kiosk(study):
    times = ("idle_s", "consent_idle_s", "still_there_s")
    study.change_settings({f"kiosk.{name}": 0.3 for name in times} | {"ratings.timeout_s": 0.01})
    list(simulate(study, 1))
    with read_frames(study) as frames:
        assert frames.participants["status"].tolist() == ["completed"]


def test_simulated_people_answer_every_kind_of_question(study):
    write_every_kind(study)
    list(simulate(study, 4))
    with read_frames(study) as frames:
        answers = frames.responses.groupby("kind")["answer"].count()
    assert answers.to_dict() == {
        **{"scale": 12, "ends": 8, "choice": 8, "slider": 8},
        **{"choices": 4, "number": 4, "text": 4},
    }


@pytest.mark.parametrize(
    ("column", "name", "points"),
    [("agent", "hasty", 1.0), ("agent", "hasty", 0.0), ("condition", "alone", 1.0)],
)
def test_a_planted_difference_is_that_of_the_mean_ratings(tmp_path, column, name, points):
    study = Study.create(tmp_path / "museum", "compare")
    list(simulate(study, 80, planted=PlantedDifference(name, points)))
    with read_frames(study) as frames:
        ratings = fitted(frames.ratings)
    means = ratings.groupby(ratings[column] == name)["value"].mean()
    assert means[True] - means[False] == pytest.approx(
        points, abs=0.2 if column == "agent" else 0.4
    )
    # The clips differ as the plan supposes, or a crowd would miss what the plan says it finds.
    of_clips = ratings.groupby(["task", "agent", "clip"])["value"].mean()
    assert of_clips.groupby(["task", "agent"]).var().mean() ** 0.5 == pytest.approx(0.3, abs=0.15)


def test_a_difference_for_an_unknown_name_is_refused_with_the_known_ones(study):
    with pytest.raises(StudyError, match=r"'Well' names none of .*well"):
        list(simulate(study, 1, planted=PlantedDifference("Well", 1)))


def test_a_large_crowd_is_stored_in_groups_before_each_is_counted(tmp_path):
    study = Study.create(tmp_path / "study", "quick")
    with study.read_store() as store:
        stored = [len(store.visits()) for _ in simulate(study, 115)]
    assert stored == [*range(1, 101), *[111] * 11, *[115] * 4]
