"""A sheet of an xlsx, xls or ods workbook as CSV text, so that it is read like any other table."""

import csv
import io
import itertools
from typing import Any, NamedTuple

from ...exceptions import InputError, require
from ..wording import listed, quoted
from . import Options
from .header import is_number
from .layout import decimal_marks, doubt_about_mark
from .packing import ZIP, reporting_damage
from .workbook_size import check_workbook_size

SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
LINE_BREAK = "\v"  # stands for a line break in a cell, so that line n of the text is row n of the sheet


class Sheet(NamedTuple):
    name: str
    text: bytes
    decimal_marks: list[str | None]


def read_sheet(content: bytes, file: str, options: Options) -> Sheet:
    calamine = require("python_calamine", "cli")
    with reporting_damage(file, "workbook"):
        check_workbook_size(content, file)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
        sheet = _first_table(book, visible, file) if options.sheet is None else _named(book, options.sheet, file)
        rows = sheet.to_python(skip_empty_area=False)
    marks = _decimal_marks(rows, options.decimal, file)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row, marks) for row in rows)
    return Sheet(sheet.name, text.getvalue().encode(), marks)


def _named(book: Any, name: str, file: str) -> Any:
    if name not in book.sheet_names:
        names = listed([quoted(each) for each in book.sheet_names])
        raise InputError(f"{file} has no sheet {quoted(name)}. Its sheets are {names}.")
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(book: Any, names: list[str], file: str) -> Any:
    """The first sheet with cells. One that has only words and comes before a larger one may be notes."""
    sheets = (sheet for name in names if (sheet := _named(book, name, file)).height)
    if (first := next(sheets, None)) is None:
        raise InputError(f"{file} has no rows.")
    if not _has_numbers(first) and any(sheet.height * sheet.width > first.height * first.width for sheet in sheets):
        raise InputError(
            f"{file} has the sheets {listed([quoted(name) for name in names])}, and {quoted(first.name)} "
            "may be notes. Name the one with the table with --sheet."
        )
    return first


def _has_numbers(sheet: Any) -> bool:
    """Whether numbers fill most of any column."""
    columns = zip(*sheet.to_python(nrows=200), strict=True)
    return any(2 * sum(is_number(str(cell)) for cell in column) >= len(column) > 1 for column in columns)


def _decimal_marks(rows: list[list[Any]], told: str | None, file: str) -> list[str | None]:
    """Only numbers that were typed as text have a decimal mark, so only they can show it."""
    columns = [_typed_and_whole(column) for column in zip(*rows, strict=True)]
    texts = [[cell for cell in column if isinstance(cell, str)] for column in columns]
    marks = [told] * len(texts) if told else decimal_marks([list(map(str, each)) for each in columns], "\t", None, file)
    for position, (column, mark) in enumerate(zip(texts, marks, strict=True), 1):
        for cell in (cell for cell in column if mark is None and "," in cell and is_number(cell)):
            raise doubt_about_mark(cell, f"{file}, column {position}")
    return [mark if any(map(is_number, column)) else "." for column, mark in zip(texts, marks, strict=True)]


def _typed_and_whole(column: tuple[Any, ...]) -> list[str | int]:
    """The first cells that are text or whole numbers. A true fraction says nothing of a typed one."""
    texts = list(itertools.islice((cell.strip() for cell in column if type(cell) is str and cell), 1000))
    whole = [int(cell) for cell in column[:1000] if type(cell) in (int, float) and cell % 1 == 0]
    return [*texts, *whole]


def _as_text(cell: object, decimal: str | None) -> object:
    """A true number is written with its column's mark, so that it is read back as it is."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else repr(cell).replace(".", decimal or ".")
    return LINE_BREAK.join(cell.splitlines()) if isinstance(cell, str) else cell
