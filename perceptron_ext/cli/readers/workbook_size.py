"""Measuring a workbook before it is opened.

The reader allocates each sheet's whole rectangle, which one stray cell in a far corner makes enormous. The size that an
xlsx sheet declares may be absent or wrong, and an ods sheet declares none, so their rows are looked at.
"""

import io
import re
import struct
from collections.abc import Iterable, Iterator

from ...exceptions import InputError
from .packing import ZIP, check_expansion

MAX_SHEET_CELLS = 50_000_000
MAX_NEARLY_EMPTY_CELLS = 5_000_000  # for a sheet with more cells in its rectangle than bytes that describe it

_ROW_NUMBER = re.compile(rb"""[^>]*?\sr=["'](\d+)""")
_CELL_LETTERS = re.compile(rb"""[^>]*?\sr=["']([A-Z]+)""")
#: The record that each xls sheet must have: its type and length, the first and last row, the first and last column.
_XLS_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00..\0\0(..[\0\1]\0).\0(.[\0\1])\0\0", re.DOTALL)
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")
_ODS_REPEATS = re.compile(rb"""[^>]*?-repeated=["'](\d+)""")


def check_workbook_size(content: bytes, file: str) -> None:
    if content.startswith(ZIP):
        _check_archive(content, file)
    else:
        for rows, columns in _XLS_DIMENSIONS.findall(content):
            _check_rectangle([struct.unpack("<IH", rows + columns)], len(content), file)


def _check_archive(content: bytes, file: str) -> None:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_expansion(file, sum(member.file_size for member in archive.infolist()), len(content))
        if not {"xl/workbook.xml", "content.xml"}.intersection(archive.namelist()):
            raise InputError(f"{file} is an xlsb workbook or another Office file. Save the table as xlsx or CSV.")
        for name in archive.namelist():
            if name == "content.xml":
                for sheet in re.split(rb"<table:table[\s>]", archive.read(name))[1:]:
                    _check_rectangle(_ods_row_ends(sheet), len(sheet), file)
            elif name.lower().endswith(".xml") and b"sheetData" in (sheet := archive.read(name)):
                _check_rectangle(_xlsx_row_ends(sheet), len(sheet), file)


def _check_rectangle(row_ends: Iterable[tuple[int, int]], n_bytes: int, file: str) -> None:
    limit = min(MAX_SHEET_CELLS, max(MAX_NEARLY_EMPTY_CELLS, n_bytes))
    height = width = 0
    for row, column in row_ends:
        height, width = max(height, row), max(width, column)
        if height * width > limit:
            raise InputError(
                f"{file}: a sheet reaches to row {height:,} and column {width:,}. The limit is {MAX_SHEET_CELLS:,} "
                f"cells, or {MAX_NEARLY_EMPTY_CELLS:,} if nearly all are empty. "
                "Delete the stray cells, or save the table as CSV."
            )


def _xlsx_row_ends(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The row and column of the last value in each row. A row or cell with no address follows the one before it."""
    prefix = found[1] if (found := re.search(rb"<(\w+:)sheetData", sheet[: 2**16])) else b""
    number = 0
    for row in sheet.split(b"<%brow" % prefix)[1:]:
        number = int(found[1]) if (found := _ROW_NUMBER.match(row)) else number + 1
        if (end := row.rfind(b"</%bc>" % prefix)) >= 0:
            letters = _CELL_LETTERS.match(row, row.rfind(b"<%bc" % prefix, 0, end))
            yield number, _column_number(letters[1]) if letters else row.count(b"<%bc" % prefix, 0, end)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _ods_row_ends(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The row and column of each value. An element may stand for many equal rows or cells."""
    number = 0
    for row in re.split(rb"<table:table-row(?=[\s/>])", sheet)[1:]:
        number, column = number + _repeats(row), 0
        for attributes in _ODS_CELL.findall(row):
            column += _repeats(attributes)
            if b"value" in attributes or b"formula" in attributes:
                yield number, column


def _repeats(attributes: bytes) -> int:
    return int(found[1]) if (found := _ODS_REPEATS.match(attributes)) else 1
