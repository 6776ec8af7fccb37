import pytest

from study.clips.videos.step_tables import Role, read_step_table
from study.errors import StudyError
from study.tables.reading.options import TableOptions
from tests.inputs.videos import table

FROM_A_DATA_SET = """\
timestamp,frame_index,episode_index,index,task_index,next.reward,next.done,action,comfort_index
7.0,140,3,940,2,0.5,False,[0.1 0.2],4
7.05,141,3,941,2,0.25,False,[0.3 0.2],2
7.1,142,3,942,2,1,True,[0.1 0.4],5
"""


def read(tmp_path, text, **options):
    return read_step_table(table(tmp_path, text), TableOptions(**options))


def test_counters_and_the_true_reward_are_never_features(tmp_path):
    steps = read(tmp_path, FROM_A_DATA_SET)
    assert {name: list(values) for name, values in steps.columns.items()} == {
        "reward": [0.5, 0.25, 1],
        "comfort_index": [4, 2, 5],
    }
    assert list(steps.roles) == FROM_A_DATA_SET.split("\n")[0].split(",")


def test_a_second_reward_and_a_running_total_are_left_out(tmp_path):
    steps = read(tmp_path, "reward,true_reward,return,reward_ctrl\n1,1,1,0\n1,2,2,-1\n")
    assert list(steps.columns) == ["reward", "reward_ctrl"]


def test_two_columns_that_could_be_the_reward_are_not_guessed_between(tmp_path):
    text = "env_reward,true_reward\n1,2\n"
    with pytest.raises(StudyError, match="--column reward=true_reward"):
        read(tmp_path, text)
    assert read(tmp_path, text, columns={"reward": "true_reward"}).columns == {"reward": [2]}


def test_a_column_can_be_given_any_role_or_none(tmp_path):
    columns = {"reward": "score", "height": "row", "noise": ""}
    steps = read(tmp_path, "score,row,noise\n5,1,9\n6,2,3\n", columns=columns)
    assert steps.roles == {"score": Role.REWARD, "row": Role.FEATURE, "noise": Role.IGNORED}
    assert list(steps.columns) == ["reward", "height"]


def test_a_table_of_several_episodes_says_how_to_pick_one(tmp_path):
    text = "episode,step,reward,terminated\n0,0,1,0\n0,1,2,1\n1,0,3,0\n1,1,4,0\n"
    with pytest.raises(StudyError, match="--where episode=0"):
        read(tmp_path, text)
    first, second = (read(tmp_path, text, where={"episode": number}) for number in "01")
    assert (first.terminated, second.terminated) == (True, False)
    assert list(second.columns["reward"]) == [3, 4]


def test_a_named_encoding_is_used(tmp_path):
    (tmp_path / "t.csv").write_bytes("úsilí,příkon\n1,2\n".encode("cp1250"))
    steps = read_step_table(tmp_path / "t.csv", TableOptions(encoding="cp1250"))
    assert list(steps.columns) == ["úsilí", "příkon"]


def test_t_is_a_time_unless_it_counts_by_ones(tmp_path):
    assert read(tmp_path, "t,reward\n0,1\n1,1\n2,1\n").times_s is None
    assert list(read(tmp_path, "t,reward\n0,1\n0.5,1\n").times_s) == [0, 0.5]
