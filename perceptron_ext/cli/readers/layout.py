"""Finding the separator, the width and the decimal marks from the first rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence

from ..._table.spelling import decimal_mark, folded, to_number
from ...exceptions import InputError
from ..wording import quoted
from . import SEPARATORS, Expected
from .cells import Record, records
from .header import is_number, is_word
from .source import Block

NO_SEPARATOR = "\x1f"  # no text holds it, so each line is one cell
_MARKS = re.compile(r"[\t;|,]")


def first_rows(head: Block, separator: str, most: int = 1000, most_cells: int = 30_000) -> list[Record]:
    """The first rows that have any cell, with their cells trimmed."""
    rows: list[Record] = []
    for line, cells in records(head, separator):
        if any(cells := [cell.strip() for cell in cells]):
            rows.append(Record(line, cells))
            most_cells -= len(cells)
        if len(rows) == most or (most_cells < 0 and len(rows) >= 12):
            break
    return rows


def usual_width(rows: list[Record]) -> int:
    if len(rows) == 2 and len(rows[0].cells) > len(rows[1].cells):
        return len(rows[0].cells)
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def find_separator(head: Block, expected: Expected) -> str:
    """The best separator gives rows of one width, many numbers, and few cells that hold another separator."""
    head = Block(head.line, head.text[: head.text.find(b"\n", 2**17) + 1 or None])
    evenness, merit, one_column = {}, {}, expected.one_column
    for separator in SEPARATORS.values():
        rows = first_rows(head, separator, 100, 2000) if separator.encode() in head.text else []
        if rows and (width := usual_width(rows)) > 1:
            evenness[separator] = sum(len(row.cells) == width for row in rows) / len(rows)
            merit[separator] = evenness[separator] - _wordiness([row for row in rows if len(row.cells) == width])
    if " " in merit and (one_column or _spaces_part_words(evenness, merit)):
        del merit[" "]
    best = max(merit, key=merit.__getitem__, default=",")
    return NO_SEPARATOR if one_column and (evenness.get(best, 0) < 0.6 or _is_prose(head, best, expected)) else best


def _is_prose(head: Block, separator: str, expected: Expected) -> bool:
    """Whether the separators are a text's punctuation: a space follows each, and they set off no heading or label."""
    mark = separator.encode()
    if expected.labels is None or separator not in ",;" or head.text.count(mark) != head.text.count(mark + b" "):
        return False
    known = expected.labels | (expected.names or frozenset())
    cells = [cell for row in first_rows(head, separator, 1) for cell in row.cells]
    return not any(folded(cell) in known or cell.isdecimal() for cell in cells)


def _wordiness(rows: list[Record]) -> float:
    """The share of cells that are words. One that holds a separator counts twice."""
    cells = [cell for row in rows for cell in row.cells[:200]]
    return sum(1 + bool(_MARKS.search(cell)) for cell in cells if is_word(cell)) / len(cells)


def _spaces_part_words(evenness: dict[str, float], merit: dict[str, float]) -> bool:
    """Whether another separator explains the rows at least as well as spaces do."""
    others = [share for separator, share in evenness.items() if separator != " "]
    return evenness[" "] <= evenness.get("\t", 0) or (evenness[" "] < 0.5 and bool(others))


def decimal_marks(columns: Sequence[Sequence[str]], separator: str, usual: str | None, file: str) -> list[str | None]:
    """The mark that settles 1,234 and 1.234 in each column, or None where nothing shows it.

    The column's other numbers come first, then those of the other columns if they agree, then the `usual` mark.
    """
    own = [_own_mark(column) for column in columns]
    found = set(own) - {None}
    shared = found.pop() if len(found) == 1 else None if found else usual
    return [
        mark or shared or _mark_by_custom(column, separator, f"{file}, column {position}")
        for position, (column, mark) in enumerate(zip(columns, own, strict=True), 1)
    ]


def _own_mark(column: Sequence[str]) -> str | None:
    """Where a column has no comma, its first telling number is enough."""
    text = "".join(column)
    if "," in text:
        return decimal_mark(column)
    return next(filter(None, (decimal_mark([cell]) for cell in column)), None) if "." in text else None


def _mark_by_custom(column: Sequence[str], separator: str, where: str) -> str | None:
    """Semicolons are used where the comma marks decimals. Unless commas separate, 1.500 beside 750 is in doubt."""
    if separator == ";" and any("," in cell and is_number(cell) for cell in column):
        return ","
    dotted = [cell for cell in column if "." in cell and to_number(cell, ".") != to_number(cell, ",")]
    if separator != "," and dotted and any(cell.isdecimal() and len(cell) == 3 for cell in column):
        raise doubt_about_mark(dotted[0], where)
    return None


def doubt_about_mark(cell: str, where: str) -> InputError:
    return InputError(
        f"{where}: the {'comma' if ',' in cell else 'point'} in {quoted(cell)} could mark decimals or thousands. "
        "Pass --decimal point or --decimal comma."
    )
