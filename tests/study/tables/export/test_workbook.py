import openpyxl
import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from study.tables.export import workbook
from study.tables.export.workbook import new_workbook


def written(path, table):
    with new_workbook(path) as book:
        book.add("t", table)
    return openpyxl.load_workbook(path)


@settings(max_examples=25)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=6))
@example(
    ["=1+1", "@SUM(A1)", " -2", "007", "1E5", "TRUE", "a<b&c", "_x0041_", "a\r\nb\x01", "a\0b"]
)
@example(["a\0b"])
def test_text_stays_the_same_text(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("book") / "t.xlsx"
    cells = [row[0] for row in written(path, pd.DataFrame({"=name": texts}))["t"].iter_rows()]
    assert [unescape(cell.value) for cell in cells] == ["=name", *texts]
    assert {cell.data_type for cell in cells} == {"s"}


def test_numbers_are_numbers_unless_excel_would_round_them(tmp_path):
    table = pd.DataFrame(
        {
            "seed": pd.array([2**62 + 1, 7, None], dtype="Int64"),
            "x": [0.1 + 0.2, None, -1e-9],
            "ok": pd.array([None, True, False], dtype="boolean"),
        }
    )
    assert list(written(tmp_path / "t.xlsx", table)["t"].values)[1:] == [
        ("4611686018427387905", 0.30000000000000004, None),
        (7, None, True),
        (None, -1e-9, False),
    ]


def test_a_table_past_excels_rows_goes_on_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    book = written(tmp_path / "t.xlsx", pd.DataFrame({"n": range(5)}))
    assert {sheet.title: [cell for (cell,) in sheet.values] for sheet in book} == {
        "t": ["n", 0, 1],
        "t 2": ["n", 2, 3],
        "t 3": ["n", 4],
    }
