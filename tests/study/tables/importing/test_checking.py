"""Other people's tables of ratings and comparisons, from the file to checked answers."""

import re
import shlex
from itertools import pairwise

import pytest

from study.clips.clip import Clip
from study.design.questionnaire import Questionnaire
from study.errors import StudyError
from study.tables.importing.checking import check, read
from study.tables.reading.options import TableOptions

CLIPS = {"c1": Clip("my_walk", "stroll", "ppo", 20, id="c1")}
JSPSYCH = (
    "trial_type,trial_index,time_elapsed,rt,stimulus,response\n"
    "preload,0,20,,,\n"
    "html-button-response,1,900,880,<p>Welcome</p>,0\n"
    'video-button-response,2,4000,90,"[""videos/my walk.mp4""]",2\n'
    'video-button-response,3,9000,null,"[""videos/run.mp4""]",null\n'
)


def options_in(text):
    """The options of a command line, or those that a sentence of a message offers."""
    words = shlex.split(text.rstrip("."))
    column, label, where = (
        [value for name, value in pairwise(words) if name == f"--{option}"]
        for option in ("column", "label", "where")
    )
    return TableOptions.from_flags(column, label, None, where)


@pytest.fixture
def checked(tmp_path):
    def checked(kind, text, flags="", encoding=None):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        options = TableOptions(encoding=encoding) if encoding else options_in(flags)
        return check(kind, read(kind, tmp_path / "t.csv", options), CLIPS, Questionnaire(), 30)

    return checked


@pytest.fixture
def refusal(checked):
    def refusal(*arguments):
        with pytest.raises(StudyError) as error:
            checked(*arguments)
        return str(error.value)

    return refusal


def cells(result, *columns):
    return result.rows[list(columns)].astype(object).fillna("").values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser,tie\nx,y,no\nz,y,no\nx,z,yes\n",
        "Rejected,Chosen,draw\ny,x,0\ny,z,0\nz,x,1\n",
        "model_a,model_b,winner\nx,y,model_a\nz,y,model_a\nx,z,tie (bothbad)\n",
        "Video A,Video B,Choice\nx,y,A\nz,y,Video A\nx,z,tie\n",
    ],
)
def test_a_layout_that_leaves_no_doubt_needs_no_flag(checked, text):
    assert cells(checked("comparisons", text), "left", "right", "outcome") == [
        ["x", "y", "left"],
        ["z", "y", "left"],
        ["x", "z", "equal"],
    ]


def test_an_item_called_b_is_not_taken_for_the_side_b(checked):
    result = checked("comparisons", "model_a,model_b,winner\nB,A,B\nC,B,C\n")
    assert cells(result, "outcome") == [["left"], ["left"]]


def test_winners_may_be_named_by_number_when_they_are_too_many_to_be_codes(checked):
    result = checked("comparisons", "left,right,winner\n1,2,2\n3,1,3\n4,1,1\n4,5,4\n6,5,5\n")
    assert result.rows["outcome"].tolist() == ["right", "left", "right", "left", "right"]


@pytest.mark.parametrize(
    ("codes", "if_left"),
    [
        (("1", "0.5", "0"), ["right", "equal", "left"]),
        (("1.0", "0", "-1"), ["right", "equal", "left"]),
        (("f", "j", "f"), ["left", "right", "left"]),
    ],
)
def test_codes_for_outcomes_stop_with_flags_for_both_readings(checked, refusal, codes, if_left):
    text = "left,right,outcome\n" + "".join(f"x,y,{code}\n" for code in codes)
    first, second = re.findall(r"add (--.*?)\.(?: |$)", refusal("comparisons", text))
    turned = [{"left": "right", "right": "left"}.get(side, side) for side in if_left]
    assert checked("comparisons", text, first).rows["outcome"].tolist() == if_left
    assert checked("comparisons", text, second).rows["outcome"].tolist() == turned


def test_a_scale_from_one_to_five_stops_with_the_flags_that_read_it(checked, refusal):
    text = "participant,value\np,1\np,2\np,5\np,3.0\n"
    offered = refusal("ratings", text).partition("add ")[2]
    assert checked("ratings", text, offered).rows["value"].tolist() == [-2, -1, 2, 0]


def test_a_scale_that_is_only_half_relabelled_is_refused(refusal):
    flags = "--label 3=0 --label 4=1 --label 5=2"
    assert "'2' has no --label" in refusal("ratings", "participant,value\np,2\np,5\n", flags)


def test_every_bad_cell_is_counted_whatever_it_says(refusal):
    assert "3 more" in refusal("ratings", "participant,value\np,9\np,1\np,-7\np,good\np,9\n")
    assert "1 more" in refusal("ratings", "participant,value,reward\np,1,x\np,1,2\np,1,y\n")


def test_any_columns_can_be_mapped_and_each_ones_role_is_told(checked):
    result = checked(
        "comparisons",
        "who,first,second,v1,v2,said,count\nAda,x,y,1.5,2,1,many\n",
        "--column participant=who --column left=first --column right=second --column count= "
        "--column left_speed=v1 --column right_speed=v2 --column outcome=said --label 1=right",
    )
    assert cells(result, "participant", "left", "outcome", "count") == [["Ada", "x", "right", 1]]
    assert result.content[["left_speed", "right_speed"]].values.tolist() == [[1.5, 2]]
    assert result.table.notes[-2:] == [
        "Columns read: 'who' as participant, 'first' as left, 'second' as right, 'v1' as "
        "left_speed (a feature), 'v2' as right_speed (a feature), 'said' as outcome.",
        "These columns were not read: 'count'.",
    ]


def test_two_columns_can_swap_names(checked):
    flags = "--column left=right --column right=left"
    result = checked("comparisons", "left,right,outcome\nx,y,left\n", flags)
    assert cells(result, "left", "right") == [["y", "x"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--column value=score", "no column is named score"),
        ("--column rewrad=r", "reads no column rewrad"),
        ("--column value", "should have the form --column OURS=THEIRS"),
        ("--label 1=2 --label 1=0", "'1' is given as '2' and as '0'"),
        ("--where r=8", "no row has '8' in the column 'r', which holds '7'"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(refusal, flags, message):
    assert message in refusal("ratings", "participant,value,r\np,1,7\n", flags)


def test_mturks_short_rows_prefixes_and_payment_are_understood(checked):
    result = checked(
        "ratings",
        "HITId,Reward,WorkerId,Input.video,Answer.rating,Approve,Reject\n"
        "h,$0.05,W9,https://example.org/v/my_walk.mp4?x=1,2\n",
    )
    assert cells(result, "participant", "clip", "value", "reward") == [["W9", "c1", 2, ""]]
    assert result.participant_column == "worker_id"


@pytest.mark.parametrize(
    "text",
    [
        "participant,value,note,Note\np,1,a,b\n",
        "participant,value,trace\np,1," + "x" * 200_000 + "\n",
        "participant,value,later\np,1\n",
    ],
    ids=["twins", "a huge cell", "a short row"],
)
def test_nothing_about_a_column_that_is_not_read_blocks_a_file(checked, text):
    assert cells(checked("ratings", text), "value") == [[1]]


def test_a_lone_column_that_starts_with_left_is_no_feature(checked):
    result = checked("comparisons", "left,right,outcome,left_handed\nx,y,left,1\n")
    assert "not read: 'left_handed'" in result.table.notes[-1]


def test_rows_for_instructions_are_no_trials_but_an_unanswered_clip_is(checked):
    result = checked(
        "ratings", "clip,value,intro.rt,participant\n,,2.5,4\nx,1,,4\ny,,,4\n,,,\n,,,4\n"
    )
    assert cells(result, "clip_name", "status") == [["x", "answered"], ["y", "timed_out"]]


def test_psychopys_none_is_no_answer_and_its_onsets_are_no_features(checked):
    result = checked(
        "comparisons",
        "left,right,left_movie.started,right_movie.started,key.keys,psychopyVersion\n"
        ",,,,space,2024\nx,y,3.1,3.1,left,2024\nx,z,9.4,9.4,None,2024\n",
        "--column outcome=key.keys",
    )
    assert cells(result, "outcome", "status") == [["left", "answered"], ["", "timed_out"]]
    assert "left_movie.started" not in result.content


def test_jspsych_asks_which_screens_are_trials_and_what_its_buttons_mean(checked, refusal):
    flags = "--column participant= --column value=response --column clip=stimulus"
    assert "--where trial_type=video-button-response" in refusal("ratings", JSPSYCH, flags)
    flags += " --where trial_type=video-button-response"
    flags += " " + refusal("ratings", JSPSYCH, flags).partition("add ")[2]
    result = checked("ratings", JSPSYCH, flags)
    assert cells(result, "value", "delay_s") == [[0, 0.09], ["", ""]]
    assert result.rows["clip"].iloc[0] == "c1"


def test_a_videos_file_name_finds_its_clip_and_other_names_are_listed(checked):
    result = checked("ratings", "participant,clip,value\np,C:\\v\\My Walk.MP4,1\np,wlak.mp4,1\n")
    assert cells(result, "task", "stop") == [["stroll", 20], ["unknown", 30]]
    assert "These match no clip, so are items with no video: 'wlak.mp4'." in result.table.notes


def test_two_files_of_one_name_are_not_taken_for_one_clip(refusal):
    text = "participant,clip,value\np,a/my_walk.mp4,1\nq,b/my_walk.mp4,1\n"
    assert "could each be the clip my_walk" in refusal("ratings", text)


@pytest.mark.parametrize("times", ["1700000000000,1700000001500", "1700000000,1700000002"])
def test_clock_times_are_not_taken_for_steps(checked, refusal, times):
    text = f"participant,value,start,stop\np,1,{times}\n"
    offered = refusal("ratings", text).partition("add ")[2]
    assert cells(checked("ratings", text, offered), "start", "stop") == [[0, 30]]


def test_a_window_number_that_no_clip_could_have_is_refused(refusal):
    assert "past the limit" in refusal("ratings", "participant,value,window\np,1,1700000000\n")


def test_items_keep_their_names_tasks_and_agents_beside_their_features(checked):
    result = checked(
        "comparisons",
        "task,left,right,left_agent,right_agent,left_home,right_home,outcome\n"
        "pour,x,y,ppo,sac,1,0,left\nstack,y,x,sac,ppo,1,0,left\n",
    )
    items = [result.clips[key][0] for key in result.rows["left_clip"]]
    assert [(i.name, i.task, i.agent) for i in items] == [
        ("x", "pour", "ppo"),
        ("y", "stack", "sac"),
    ]
    assert len(result.clips) == 4
    assert result.content["left_home"].tolist() == [1, 1]


@pytest.mark.parametrize(("name", "encoding"), [("Zoë Müller", "mac-roman"), ("Łukasz", "cp1250")])
def test_a_named_encoding_is_used_and_the_names_are_shown(checked, name, encoding):
    content = f"participant,value\nAl,1\n{name},1\n".encode(encoding)
    result = checked("ratings", content, encoding=encoding)
    assert result.rows["participant"].tolist() == ["Al", name]
    assert f"{name!r}, 'Al'" in result.table.notes[-1]
    assert "--encoding" in checked("ratings", content).table.notes[-1]
