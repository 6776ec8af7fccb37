import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.errors import StudyError
from study.tables.reading import reader, sheets
from study.tables.reading.options import TableOptions
from study.tables.reading.reader import read_table
from study.tables.spreadsheet import write_rows

CLEAN = "name,delay_s\nÉva,1.5\nBo,-2000.25\n"
QUALTRICS = (
    'name,delay_s\n"Your\nname",How long?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    "Éva,1.5\nBo,-2000.25\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, expected=""):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, expected)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("expected", ["", "name|delay_s"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("É", "E\u0301"),
        "name;delay_s\r\nÉva;1,5\r\nBo;-2.000,25\r\n",
        "sep=;\nname;delay_s\nÉva;1,5\nBo;−2\u00a0000,25\n",
        'name,delay_s\nÉva,1.5\nBo,"-2,000.25"\n',
        'name,delay_s\nÉva,"1,5"\nBo,"-2000,25"\n',
        "Pilot study\n\n NAME , Delay (s) ,\n\n Éva , 1.5 ,\n,,\nBo,-2.00025e3,\n  \n",
        '"","name","delayS"\n"1","Éva",1.5\n"2","Bo",-2000.25',
        "name,delay_s\nÉva,1.5\nname,delay_s\nBo,-2000.25\n",
        QUALTRICS,
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content, expected):
    table = read(content, expected)
    assert table.text("name").tolist() == ["Éva", "Bo"]
    assert table.numbers("delay_s").tolist() == [1.5, -2000.25]


@pytest.mark.parametrize("name", ["Éva", "−2", "€", "鬼钩", "Сеза", "👩‍🔧"])
def test_short_utf8_is_never_taken_for_the_windows_encoding(read, name):
    assert read(f"participant,value\n{name},1\n").text("participant").tolist() == [name]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\na,x\n\np,fast\n", r"row 4, column 'x': 'fast' is not a number"),
        ("a,x\np,#DIV/0!\n", "is not a number"),
        ("a,x\np,inf\n", "is not a number"),
        ("a,x\np,1e999\n", "is too large"),
        ("a,x\np,1-2\n", "is not a number"),
        ("a,x\np,1.2.3\n", "is not a number"),
        ("a,x\np,1_0\n", "is not a number"),
        ("a,x\np,2²\n", "is not a number"),
        ("a;x\np;1.250\n", r"row 2, column 'x': '1.250' could be 1.25 or 1250"),
        ('a,x\np,"1,250"\n', "could be 1250 or 1.25"),
        ("a,x\np,1,5\n", "row 2: has 3 cells, but the header in row 1 has 2"),
        ("a,x\np,1\nq", "row 3, column 'x': the row ends before this column"),
        ('x,a\n1,"p\n2,q\n3,r\n', "row 2, column 'a': a quote opens here"),
        ("a,x,X\np,1,2\n", "'x' and 'X' have the same name"),
        ("a,x\np,1\nq,2\nTotal,3\n", "row 4, column 'a': 'Total' looks like a summary"),
        ("", "empty"),
        ("1,2\n3,4\n", "no row of column names"),
        (bytes(range(256)) * 9, "not a table"),
        (b"PK\x03\x04 cut short", "not an xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(StudyError, match=message):
        read(content).numbers("x")


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("x;y\n1.250;a\n0.5;b\n", [1.25, 0.5]),
        ("x;y\n1.250;0,5\n", [1250]),
        ("x;y\n1,250;a\n", [1.25]),
        ("x;y\n1,250;0.5\n", [1250]),
        ('x,y\n"1,250",0.5\n', [1250]),
        ("x\ty\n1.250\ta\n", [1.25]),
    ],
)
def test_the_rest_of_the_table_settles_a_decimal_mark(read, content, values):
    assert read(content).numbers("x").tolist() == values


def test_rows_keep_their_numbers_however_far_down(read):
    lines = ["" if row % 7 == 0 else f" p ,{row}" for row in range(2, 1300)]
    numbers = read("\n".join(["name,x", *lines])).numbers("x")
    assert numbers.to_dict() == {row: row for row in range(2, 1300) if row % 7}


@given(st.text("a1,, \n\n\r'é\x0b", max_size=40))
def test_text_reads_the_same_with_and_without_a_quote_in_it(tmp_path_factory, body):
    path = tmp_path_factory.mktemp("quoted") / "t.csv"

    def outcome(header):
        path.write_bytes((header + body).encode())
        try:
            table = read_table(path, "x|y")
        except StudyError as error:
            return str(error)
        return [table.cells(column).to_dict() for column in "xy"]

    assert outcome("x,y\n") == outcome('"x",y\n')


def test_a_workbook_reads_like_text_and_says_which_sheet(tmp_path):
    rows = [["Pilot"], [], ["Name", "x"], [7.0, -1.5], ["Éva", "2,5"], ["Bo"]]
    path = workbook(tmp_path / "t.XLSX", Notes=[["About", "this", "file"]], Data=rows)
    table = read_table(path, "name|x")
    assert table.text("name").tolist() == ["7", "Éva", "Bo"]
    assert table.numbers("x").fillna(0).to_dict() == {4: -1.5, 5: 2.5, 6: 0}
    assert table.notes[0] == "Only the sheet 'Data' was read."


def test_two_sheets_that_could_be_the_table_are_refused(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Monday=[["x"], [1]], Tuesday=[["x"], [2]])
    with pytest.raises(StudyError, match="'Monday', 'Tuesday' could each be"):
        read_table(path, "x")


@pytest.mark.parametrize(
    ("module", "limit"),
    [(sheets, "MAX_BYTES"), (reader, "MAX_ROWS"), (reader, "MAX_COLUMNS")],
)
def test_a_table_past_a_limit_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(StudyError, match="limit"):
        read(CLEAN)


@given(
    st.lists(
        st.tuples(
            st.text("=+-@'\",;éa 1", min_size=1).map(str.strip).filter(bool),
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=1,
    )
)
def test_whatever_atrium_writes_reads_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("written") / "t.csv"
    write_rows(["name", "x"], rows, path)
    table = read_table(path, "name|x")
    assert list(zip(table.text("name"), table.numbers("x"), strict=True)) == rows


def test_a_zipped_table_is_named_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("survey.csv", CLEAN)
    with pytest.raises(StudyError, match=r"Unzip it, and give 'survey\.csv'"):
        read_table(tmp_path / "t.zip")


@pytest.mark.parametrize(
    ("stored", "values"),
    [("<v/>", None), ("<v>0</v>", None), ("<v>3</v>", [3])],
    ids=["no result", "XlsxWriter's 0", "a result"],
)
def test_a_formula_with_no_result_stops_only_its_own_column(tmp_path, stored, values):
    source = workbook(tmp_path / "a.xlsx", Data=[["x", "y"], [1, "=A2+2"]])
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(r"<v ?/>|<v></v>", stored, old.read(name).decode()))
    table = read_table(tmp_path / "b.xlsx")
    assert table.numbers("x").tolist() == [1]
    if values:
        assert table.numbers("y").tolist() == values
    else:
        with pytest.raises(StudyError, match="row 2, column 'y': holds a formula but not its"):
            table.numbers("y")


def test_an_open_quote_in_a_column_that_is_not_read_still_loses_no_rows(read):
    with pytest.raises(StudyError, match="closing quote"):
        read('x,note,last\n1,"oops\n2,fine\n')


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "no such encoding"), ("ascii", "not in the encoding")]
)
def test_a_wrong_encoding_is_named(tmp_path, encoding, message):
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(StudyError, match=message):
        read_table(tmp_path / "t.csv", options=TableOptions(encoding=encoding))


def test_labels_turn_words_into_numbers_in_a_table_with_no_answers(read):
    table = read("step,hand\n0,Open\n1,grasped\n")
    table.replace_words({"open": "0", "Grasped": "1"})
    assert table.numbers("hand").tolist() == [0, 1]
