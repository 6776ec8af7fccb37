"""Writing data frames as the sheets of an Excel workbook.

The XML is written here, a column at a time, because libraries write a cell at a time and take
minutes on a large study. Text is always stored as text, so nothing in it can run as a formula.
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd

from study.tables.spreadsheet import plain_texts

# Excel's limits. A table that is past one goes on in further sheets.
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_DIGITS = 15
_ROWS_AT_ONCE = 20_000
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_EMPTY = "<c/>"
# Style 1 is the header's. Style 2 keeps text that starts like a formula text, even once edited.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts count="2">'
    '<font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="3"><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1" quotePrefix="1"/>'
    '<xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    '</sheetView></sheetViews><sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/>'
)
# What XML cannot hold is written _x0001_, and so is the first character of text like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@contextmanager
def new_workbook(path: Path) -> Iterator["Workbook"]:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        workbook = Workbook(archive)
        yield workbook
        workbook.finish()


class Workbook:
    """A workbook that is being written. Its bytes depend on its content alone."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._sheets: list[tuple[str, int]] = []

    def add(self, name: str, table: pd.DataFrame) -> None:
        """`name` is short and plain. Further sheets are "NAME 2" and so on."""
        rows = MAX_ROWS - 1
        parts = [
            table.iloc[top : top + rows, left : left + MAX_COLUMNS]
            for left in range(0, table.shape[1], MAX_COLUMNS)
            for top in range(0, max(len(table), 1), rows)
        ]
        for index, part in enumerate(parts):
            number = len(self._sheets) + 1
            with self._archive.open(f"xl/worksheets/sheet{number}.xml", "w") as file:
                for text in _sheet(part):
                    file.write(text.encode())
            title = f"{name} {index + 1}" if index else name
            self._sheets.append((title, number))

    def finish(self) -> None:
        sheets = "".join(
            f'<sheet name={quoteattr(title)} sheetId="{number}" r:id="rId{number}"/>'
            for title, number in self._sheets
        )
        parts = [("worksheet", f"worksheets/sheet{n + 1}.xml") for n in range(len(self._sheets))]
        parts.append(("styles", "styles.xml"))
        types = "".join(
            f'<Override PartName="/xl/{part}" ContentType="{_TYPE}.{kind}+xml"/>'
            for kind, part in [("sheet.main", "workbook.xml"), *parts]
        )
        for name, text in {
            "xl/styles.xml": _STYLES,
            "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}">'
            f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": _relationships(parts),
            "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
            "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        }.items():
            with self._archive.open(name, "w") as file:
                file.write((_XML + text).encode())


def _relationships(parts: list[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{part}"/>'
        for number, (kind, part) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'


def _sheet(table: pd.DataFrame) -> Iterator[str]:
    from openpyxl.utils import get_column_letter  # Slow to load.

    corner = f"{get_column_letter(table.shape[1])}{len(table) + 1}"
    header = "".join(_text_cell(str(name), ' s="1"') for name in table.columns)
    yield f'{_XML}<worksheet xmlns="{_MAIN}"><dimension ref="A1:{corner}"/>{_FROZEN_HEADER}'
    yield f'<sheetData><row r="1">{header}</row>'
    for first in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[first : first + _ROWS_AT_ONCE]
        cells = np.empty((len(part), part.shape[1] + 2), dtype=object)
        cells[:, 0] = [f'<row r="{first + 2 + row}">' for row in range(len(part))]
        for place, (_, column) in enumerate(part.items(), 1):
            cells[:, place] = _cells(column)
        cells[:, -1] = "</row>"
        yield "".join(cells.ravel().tolist())
    yield "</sheetData></worksheet>"


def _cells(column: pd.Series) -> np.ndarray:
    """Each distinct value is spelt once."""
    if column.dtype == object:  # Mixed types cannot be pooled: True equals 1.
        return np.array([_EMPTY if pd.isna(v) else _cell(v) for v in column], dtype=object)
    codes, distinct = column.factorize()
    if texts := plain_texts(column, distinct.tolist()):
        spelt = [f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in texts]
    else:
        spelt = list(map(_cell, distinct.tolist()))
    return np.array([*spelt, _EMPTY], dtype=object)[codes]


def _cell(value: object) -> str:
    if isinstance(value, float) and isfinite(value):
        return f"<c><v>{value}</v></c>"
    if isinstance(value, bool | np.bool_):
        return f'<c t="b"><v>{int(value)}</v></c>'
    if isinstance(value, int) and abs(value) < 10**_EXACT_DIGITS:  # Excel would round a seed.
        return f"<c><v>{value}</v></c>"
    text = str(value)
    return _text_cell(text, ' s="2"' * text.lstrip().startswith(("=", "+", "-", "@")))


def _text_cell(text: str, style: str) -> str:
    if not text:
        return _EMPTY
    text = text.encode("utf-16-le", "replace")[: 2 * MAX_CHARACTERS].decode("utf-16-le", "ignore")
    written = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text))
    spaces = ' xml:space="preserve"' * (text != text.strip() or "\n" in text)
    return f'<c t="inlineStr"{style}><is><t{spaces}>{written}</t></is></c>'
