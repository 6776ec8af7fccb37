"""A file's raw rows of text: each sheet of a workbook, or a text file under each separator."""

import csv
import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from study.errors import StudyError

MAX_BYTES = 512 * 2**20
# Stand-ins for cells that cannot be read. They stop nothing unless their column is read.
ABSENT, UNCALCULATED = "\x01", "\x02"
_SEPARATORS = ",;\t|"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_GZIP = b"\x1f\x8b"
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BROKEN_WORKBOOK = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, ValueError)


@dataclass(frozen=True)
class Sheet:
    """The rows of a file under one way of reading it.

    A workbook's sheet has a `name`, and a text file a `separator` and an `encoding`. A text file
    with no quotes also has `lines`: its rows before they are split.
    """

    rows: Callable[[], Iterator[list[str]]]
    name: str = ""
    separator: str = ""
    lines: Callable[[], Iterator[str]] | None = None
    encoding: str = ""


@contextmanager
def open_sheets(path: Path, encoding: str | None = None) -> Iterator[list[Sheet]]:
    """The content says what the file is, since extensions often lie."""
    try:
        _refuse_large(path, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise StudyError(f"{path}: cannot be read: {error.strerror}.") from error
    if content.startswith(_OLD_EXCEL):
        raise StudyError(f"{path}: an old or password-protected workbook. Save it as xlsx or CSV.")
    if content.startswith(_GZIP):
        raise StudyError(f"{path}: is compressed. Unzip it, and give the table that it holds.")
    if content.startswith(_ZIP):
        with ExitStack() as books:
            yield _workbook_sheets(path, content, books)
        return
    text, encoding = _decode_as(path, content, encoding) if encoding else _decode(path, content)
    content = text.replace("\0", "").rstrip("\x1a").encode()
    del text
    lines = None if b'"' in content else lambda: io.TextIOWrapper(io.BytesIO(content), "utf-8")
    yield [Sheet(partial(_text_rows, content, s), "", s, lines, encoding) for s in _SEPARATORS]


def _decode(path: Path, content: bytes) -> tuple[str, str]:
    # Tables are not prose: scored as prose, sound ones are refused and UTF-8 loses to cp1252.
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    match = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    if match is None or len(_CONTROL.findall(str(match)[:4096])) > 16:
        raise StudyError(
            f"{path}: not a table, or in an encoding that must be named, as in --encoding "
            "mac-roman or --encoding cp1250. Or save it as xlsx, or as CSV in UTF-8."
        )
    return str(match), match.encoding


def _decode_as(path: Path, content: bytes, encoding: str) -> tuple[str, str]:
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError as error:
        raise StudyError(f"{path}: is not in the encoding {encoding}: {error}.") from error
    except (LookupError, ValueError) as error:
        raise StudyError(
            f"--encoding {encoding}: no such encoding. Common ones are utf-8, cp1252 (Western "
            "Windows), cp1250 (Central European) and mac-roman."
        ) from error


def _refuse_large(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise StudyError(f"{path}: holds more than the limit of {MAX_BYTES // 2**20} MiB.")


def _text_rows(content: bytes, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(2 * MAX_BYTES)  # Experiment software puts whole recordings in a cell.
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@contextmanager
def _reading_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_BROKEN_WORKBOOK, OSError) as error:
        raise StudyError(
            f"{path}: damaged, or not an xlsx workbook. Save it again as xlsx or CSV."
        ) from error


def _workbook_sheets(path: Path, content: bytes, books: ExitStack) -> list[Sheet]:
    import openpyxl  # Slow to load, and most tables are text.

    def load(*, values: bool) -> Any:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values)
        return books.enter_context(closing(book))

    with _reading_workbook(path), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _refuse_large(path, sum(member.file_size for member in archive.infolist()))
            _refuse_archive(path, archive.namelist())
            parts = (name for name in archive.namelist() if "worksheets/" in name)
            has_formulas = any(_FORMULA.search(archive.read(name)) for name in parts)
            settings = (name for name in archive.namelist() if name.endswith("workbook.xml"))
            never_opened = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in settings)
        shown = [sheet for sheet in load(values=True).worksheets if sheet.sheet_state == "visible"]
        formulas = load(values=False) if has_formulas else None
    return [
        Sheet(
            partial(_formula_rows, path, sheet, formulas[sheet.title], never_opened)
            if formulas
            else partial(_value_rows, path, sheet),
            name=sheet.title,
        )
        for sheet in shown
    ]


def _refuse_archive(path: Path, members: list[str]) -> None:
    """Workbooks are zip archives too. The first name marks Excel's, and the second others'."""
    if not {"[Content_Types].xml", "mimetype"} & set(members):
        inside = repr(members[0]) if len(members) == 1 else "the table that it holds"
        raise StudyError(f"{path}: is a zip archive. Unzip it, and give {inside}.")


def _value_rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table.
    with _reading_workbook(path):
        for row in sheet.iter_rows(values_only=True):
            yield list(map(_cell_text, row))


def _formula_rows(
    path: Path, values: Any, formulas: Any, never_opened: bool
) -> Iterator[list[str]]:
    """A program that writes a formula stores no result or, as XlsxWriter does, a 0."""

    def text(cell: Any, written: Any) -> str:
        no_result = cell.value is None and cell.data_type != "str"
        if written.data_type == "f" and (no_result or (never_opened and cell.value == 0)):
            return UNCALCULATED
        return _cell_text(cell.value)

    values.reset_dimensions()
    formulas.reset_dimensions()
    with _reading_workbook(path):
        for cells, written in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
            yield list(map(text, cells, written))


def _cell_text(cell: object) -> str:
    """Participant 7.0 is participant 7."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)
