import json
import shutil

import pytest

from app.analysis.charm import import_charm
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from tests.inputs.planted_ratings import write_checkout

ROLLOUT = "data/exp_02/nut_assembly_d0/agent_dummy"


@pytest.fixture
def checkout(tmp_path):
    return write_checkout(tmp_path / "checkout")


def imported(source, study):
    return list(import_charm(source, study.folder))[-1].text


def dump(study):
    with study.open_store() as store:
        return list(store.connection.iterdump())


def test_answers_timeouts_and_short_windows_are_stored_in_the_order_watched(checkout, study):
    assert "3 participants, 12 answers and 6 timeouts. The 6 answers" in imported(checkout, study)
    with read_frames(study) as frames:
        assert frames.participants["label"].tolist() == ["exp_01", "exp_02", "exp_03"]
        assert frames.questionnaire()["Q28"].tolist() == [1, 2, 3]
        first, used = frames.ratings.head(6), fitted(frames.ratings)
    assert first["agent"].tolist() == ["well"] * 3 + ["minimal"] * 3
    assert first["left_out"].fillna("").tolist() == ["", "timed_out", "short_window"] * 2
    assert first[["start", "stop"]].head(3).to_numpy().tolist() == [[0, 30], [30, 60], [60, 61]]
    assert used["value"].tolist() == [-1, -1, 0, 0, 1, 1]
    assert set(used["task"]) == {"nut_assembly"}
    rewards = used.groupby("agent")["reward"]
    assert rewards.min()["well"] > rewards.max()["minimal"]


def test_a_second_import_changes_nothing_and_no_personal_column_is_kept(checkout, study):
    imported(checkout, study)
    before = dump(study)
    assert "Nothing was added" in imported(checkout.parent, study)
    assert dump(study) == before
    stored = b"".join(path.read_bytes() for path in study.folder.glob("answers.*"))
    assert b"192.0.2.7" not in stored and b"example.org" not in stored


def test_a_deleted_participant_does_not_come_back(checkout, study):
    imported(checkout, study)
    with study.open_store() as store:
        store.delete_visit(store.scalar("SELECT id FROM visits"))
    assert "Nothing was added" in imported(checkout, study)


def test_a_rollout_that_arrives_later_takes_its_place_in_the_order(checkout, study, tmp_path):
    first = checkout / "data/exp_02/nut_assembly_d0/agent_optimal"
    shutil.move(first, tmp_path / "aside")
    imported(checkout, study)
    shutil.move(tmp_path / "aside", first)
    assert "0 participants, 2 answers" in imported(checkout, study)
    with read_frames(study) as frames:
        assert frames.ratings["agent"].tolist() == (["well"] * 3 + ["minimal"] * 3) * 3


def test_an_empty_answer_file_means_unknown_and_not_timed_out(checkout, study):
    (checkout / ROLLOUT / "hf.json").write_text("")
    assert "10 answers and 5 timeouts" in imported(checkout, study)


def test_another_task_with_other_objects_and_no_successes_imports_without_a_reward(tmp_path, study):
    assert "stack_d1 have no reward" in imported(
        write_checkout(tmp_path / "other", 1, "stack_d1", 23), study
    )
    with read_frames(study) as frames:
        assert len(frames.ratings) == 6 and frames.ratings["reward"].isna().all()


def edited(change):
    def edit(text):
        rows = json.loads(text)
        change(rows)
        return json.dumps(rows)

    return edit


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("hf.json", lambda text: text[:40]),
        ("hf.json", lambda text: "{}"),
        ("hf.json", edited(lambda rows: rows[0].update(value=7))),
        ("hf.json", edited(lambda rows: rows[0].update(delay=-1))),
        ("hf.json", edited(lambda rows: rows.append(rows[0]))),
        ("hf.json", edited(lambda rows: rows[0]["header"].update(seq=9))),
        ("env_stat.json", lambda text: "\0" * 99),
        ("env_stat.json", edited(lambda rows: rows[3].pop("action"))),
        ("env_stat.json", edited(lambda rows: rows[3].update(reward=None))),
        ("env_stat.json", edited(lambda rows: rows.reverse())),
        ("low_dimension_obs.json", edited(lambda rows: rows.pop())),
        ("low_dimension_obs.json", edited(lambda rows: rows[3]["object"].pop())),
        ("low_dimension_obs.json", None),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_left_behind(checkout, tmp_path, name, damage):
    path = checkout / ROLLOUT / name
    path.write_text(damage(path.read_text())) if damage else path.unlink()
    with pytest.raises(StudyError) as error:
        imported(checkout, Study(tmp_path / "new"))
    assert str(error.value).startswith(f"{path}: ")
    assert [child.name for child in tmp_path.iterdir()] == ["checkout"]


def test_a_questionnaire_that_lacks_someone_leaves_the_study_as_it_was(checkout, study):
    path, before = checkout / "questionnaire_response.csv", dump(study)
    path.write_text(path.read_text().rsplit("\n", 2)[0])
    with pytest.raises(StudyError, match="has 2 rows, so none for exp_03"):
        imported(checkout, study)
    assert dump(study) == before
