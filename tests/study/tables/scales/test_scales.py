import pytest

from study.design.questions import Item
from study.errors import StudyError
from study.tables.scales.rows import Layout, ScaleRow, pasted_rows, scale_items
from study.tables.scales.table import read_scale


def table(tmp_path, text):
    (tmp_path / "scale.csv").write_text(text, encoding="utf-8")
    return read_scale(tmp_path / "scale.csv")[0]


def test_pasted_statements_keep_their_commas_and_lose_their_reversal_mark():
    rows = pasted_rows('"Useful", I say\r\n\r\nThey scare me. (R)\r\n', Layout.STATEMENT)
    assert rows == [ScaleRow('"Useful", I say'), ScaleRow("They scare me.", reversed=True)]


@pytest.mark.parametrize("line", ["Safe | Risky (r)", "Safe\t\t\tRisky\t(R)"])
def test_opposite_words_typed_or_copied_make_a_scale_with_its_ends_labelled(line):
    (values,) = scale_items(pasted_rows(line, Layout.OPPOSITES), "safety", (), 7)
    item = Item(id="a", **values)
    assert (item.ends, item.score(7), item.domain) == (("Safe", "Risky"), 1, "safety")


def test_a_line_that_holds_something_else_than_was_said_is_refused_by_number():
    with pytest.raises(StudyError, match="Line 2 has 2 parts"):
        pasted_rows("One\nQ2\tTwo", Layout.STATEMENT)


def test_a_table_gives_each_question_its_own_id_scale_and_answers(tmp_path):
    rows = table(
        tmp_path,
        "Item;Statement;Subscale;Reverse;Answers;Left;Right\n"
        "t1;I trust it;trust;;No|Maybe|Yes;;\n"
        "l1;It is;liking;R;;Nice;Awful\n",
    )
    assert rows == [
        ScaleRow("I trust it", id="t1", scale="trust", options=("No", "Maybe", "Yes")),
        ScaleRow("It is", ("Nice", "Awful"), True, "l1", "liking"),
    ]


def test_a_lone_column_called_item_holds_the_wording(tmp_path):
    assert table(tmp_path, "item,reversed\nI trust it,no\n") == [ScaleRow("I trust it")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "needs a column named question"),
        ("low,high\nFake,\n", "row 2: has a word for only one end"),
        ("question,reversed\nFine,perhaps\n", "'perhaps' should be yes or no"),
        ("question,scale\nA,trust\nB,Trust\n", "'Trust' is spelt another way"),
        ("question,id\n" + "Fine,a\n" * 201, "200 at most"),
    ],
)
def test_a_table_that_cannot_be_a_scale_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(StudyError, match=cause):
        table(tmp_path, text)
