import csv
import io
import math

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from study.tables.spreadsheet import unguarded, write_csv, write_rows


def written(rows, header=("a", "b")):
    stream = io.StringIO(newline="")
    write_rows(header, rows, stream)
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


def test_a_formula_stays_text_and_a_negative_number_stays_a_number():
    rows = [("=1+1", -2), ("@SUM(A1)", -0.5), ("-cmd", None), (" +x", math.nan), ("-2", True)]
    assert written(rows, ("=h", "b")) == [
        ["'=h", "b"],
        ["'=1+1", "-2"],
        ["'@SUM(A1)", "-0.5"],
        ["'-cmd", ""],
        ["' +x", ""],
        ["-2", "TRUE"],
    ]


@given(st.text(st.sampled_from("'=+-@\t\r\n\",; a1é")))
def test_any_text_reads_back_and_never_starts_a_formula(text):
    cell = written([(text, 1)])[1][0]
    assert unguarded(cell) == text
    assert not cell.lstrip().startswith(("=", "@"))


def test_a_frame_keeps_accents_every_digit_and_its_gaps(tmp_path):
    frame = pd.DataFrame(
        {
            "name": ["Éva", "=x", None],
            "value": pd.array([-2, None, 1], dtype="Int64"),
            "delay_s": [0.1 + 0.2, math.nan, 1e-9],
            "mixed": [True, 1, None],
        }
    )
    write_csv(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().decode() == (
        "\ufeffname,value,delay_s,mixed\nÉva,-2,0.30000000000000004,TRUE\n'=x,,,1\n,1,1e-09,\n"
    )


def test_a_lone_missing_value_is_still_a_row():
    assert written([(None,), (1,)], ("a",)) == [["a"], [""], ["1"]]
