"""A file's raw rows of text: each sheet of a workbook, or a text file under each separator."""

import csv
import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from study.errors import StudyError

MAX_BYTES = 512 * 2**20
_SEPARATORS = ",;\t|"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BROKEN_WORKBOOK = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, ValueError)


@dataclass(frozen=True)
class Sheet:
    """One way to read a file. A workbook's sheet has a `name`, and a text file a `separator`.

    A text file with no quotes also has `lines`: its rows before they are split.
    """

    rows: Callable[[], Iterator[list[str]]]
    name: str = ""
    separator: str = ""
    lines: Callable[[], Iterator[str]] | None = None


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Sheet]]:
    """The content says what the file is, since extensions often lie."""
    try:
        _refuse_large(path, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise StudyError(f"{path}: cannot be read: {error.strerror}.") from error
    if content.startswith(_OLD_EXCEL):
        raise StudyError(f"{path}: an old or password-protected workbook. Save it as xlsx or CSV.")
    if content.startswith(_ZIP):
        with closing(_workbook(path, content)) as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            yield [Sheet(partial(_sheet_rows, path, sheet), name=sheet.title) for sheet in shown]
        return
    text = _decode(path, content)
    content = text.replace("\0", "").rstrip("\x1a").encode()
    del text
    lines = None if b'"' in content else lambda: io.TextIOWrapper(io.BytesIO(content), "utf-8")
    yield [Sheet(partial(_text_rows, path, content, s), "", s, lines) for s in _SEPARATORS]


def _decode(path: Path, content: bytes) -> str:
    # Tables are not prose: scored as prose, sound ones are refused and UTF-8 loses to cp1252.
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    match = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    if match is None or len(_CONTROL.findall(str(match)[:4096])) > 16:
        raise StudyError(f"{path}: not a table. Save it as xlsx, or as CSV in UTF-8.")
    return str(match)


def _refuse_large(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise StudyError(f"{path}: holds more than the limit of {MAX_BYTES // 2**20} MiB.")


def _text_rows(path: Path, content: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise StudyError(
            f"{path}: line {reader.line_num}: a cell is too long. Is a closing quote missing above?"
        ) from error


@contextmanager
def _reading_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_BROKEN_WORKBOOK, OSError) as error:
        raise StudyError(
            f"{path}: damaged, or not an xlsx workbook. Save it again as xlsx or CSV."
        ) from error


def _workbook(path: Path, content: bytes) -> Any:
    import openpyxl  # Slow to load, and most tables are text.

    with _reading_workbook(path), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _refuse_large(path, sum(member.file_size for member in archive.infolist()))
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)


def _sheet_rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table.
    with _reading_workbook(path):
        for row in sheet.iter_rows(values_only=True):
            yield ["" if cell is None else str(cell).removesuffix(_whole(cell)) for cell in row]


def _whole(cell: object) -> str:
    """What to cut from a number's text so that participant 7.0 is participant 7."""
    return ".0" if isinstance(cell, float) else ""
