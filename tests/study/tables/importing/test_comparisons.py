import pytest

from study.errors import StudyError
from study.frames import fitted
from study.tables.importing.comparisons import feature_names, read_comparisons


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_comparisons(tmp_path / "t.csv", **options)

    return read


def test_labels_and_winners_become_outcomes_in_the_files_order(read):
    said = ["TIE", "Left is better", "better in different ways", "b", "Can’t tell", ""]
    table = read("Left,Right,Outcome\n" + "".join(f"A,B,{cell}\n" for cell in said))
    assert fitted(table)["outcome"].tolist() == ["equal", "left", "incomparable", "right"]
    assert table["left_out"].tolist()[4:] == ["cant_tell", "timed_out"]
    assert "the first being row 7" in table.attrs["notes"][0]


def test_features_are_paired_by_name_and_ids_are_not_features(read):
    table = read(
        "Right Speed,left_id,left_cost,Left Speed,right_cost,right_id\n1,7,2,3,4,8\n",
        need_outcome=False,
    )
    assert feature_names(table) == ["cost", "speed"]
    row = table.loc[0, ["left", "right", "left_speed", "right_speed", "count"]]
    assert row.tolist() == ["7", "8", 3, 1, 1]
    assert len(fitted(table)) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right\na,b\n", "no column is named outcome"),
        ("outcome,speed\nleft,1\n", "needs item names"),
        ("left,right,outcome\n", "no rows"),
        ("left,right,outcome\na,,left\n", "row 2, column 'right': the cell is empty"),
        ("left,right,outcome\n1,2,1\n", "'1' should be one of left, right"),
        ("left,right,outcome,count\na,b,left,-1\n", "whole number from 0"),
        ("left,right,outcome,count\na,b,left,1.5\n", "whole number from 0"),
        ("left\tright\toutcome\tcount\na\tb\tleft\t1.000\n", "could be 1 or 1000"),
        ("left_x,right_x,left_y,outcome\n1,2,3,left\n", "needs a partner, right_y"),
        ("left_x,right_x,outcome\n1,2,left\nNaN,2,left\n", "row 3, column 'left_x'"),
        ("left_x,right_x,left_y,right_y,outcome\n1,2,,3,left\n", "column 'left_y'"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(read, text, message):
    with pytest.raises(StudyError, match=message):
        read(text)


def test_the_arena_has_its_published_totals(public_data):
    table = read_comparisons(public_data / "arena.csv")
    assert table["count"].sum() == 1_670_250
    assert len({*table["left"], *table["right"]}) == 129


def test_among_winners_names_a_letter_is_an_item_and_not_a_side(read):
    table = read("left,right,winner\nA,B,B\nK,L,L\nR,S,R\n")
    assert table["outcome"].tolist() == ["right", "right", "left"]


def test_items_may_be_named_like_columns_or_summaries(read):
    table = read("left,right,winner\nleft_arm,right_arm,left\nmean,max,right\n")
    assert table["left"].tolist() == ["left_arm", "mean"]


def test_a_fit_hears_of_columns_that_were_not_read(read):
    notes = read("left,right,speed_left,speed_right,outcome\na,b,1,2,left\n").attrs["notes"]
    assert notes == ("These columns were not read: 'speed_left', 'speed_right'.",)
