import pytest

from study.errors import StudyError
from study.tables.importing.ratings import read_ratings


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_ratings(tmp_path / "t.csv")

    return read


def test_labels_and_any_spelling_of_a_number_are_ratings(read):
    said = ["Very Satisfied", "very_dissatisfied", "−1", "+1", "0,0", "-0", "2.0"]
    table = read("Participant;Rating\n" + "".join(f"p;{cell}\n" for cell in said))
    assert table["value"].tolist() == [2, -2, -1, 1, 0, 0, 2]


def test_a_timeout_is_never_a_zero(read):
    table = read("participant,value,timed_out\np,,TRUE\np,NA,yes\np,0,false\n")
    assert table["value"].isna().tolist() == table["timed_out"].tolist() == [True, True, False]


def test_milliseconds_become_seconds(read):
    assert read("participant,value,Delay (ms)\np,1,1500\n")["delay_s"].tolist() == [1.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,value\np,1\np,5\n", "row 3, column 'value': '5' should be a whole number"),
        ("participant,value\np,0.5\n", "should be a whole number from -2 to 2"),
        ("participant,value\n,1\n", "column 'participant': the cell is empty"),
        ("value\n1\n", "no column is named participant"),
        ("participant,value,timed_out\np,0,true\n", "an answer in a row marked as having none"),
        ("participant,value,timed_out\np,,false\n", "did not time out"),
        ("participant,value,delay\np,1,-1\n", "negative time"),
        ("participant,value,delay\np,1,1500\n", "may be in milliseconds"),
        ("participant,value,start,stop\np,1,30,30\n", "should be above start"),
        ("subject,pid,value\na,b,1\n", "could each be participant"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(read, text, message):
    with pytest.raises(StudyError, match=message):
        read(text)
