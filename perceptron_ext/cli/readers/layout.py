"""Finding the separator, the title and the header from the first rows of a table."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...exceptions import InputError
from . import SEPARATORS
from .records import Record, records
from .source import Block, Options, Source
from .spelling import decimal_mark, folded, is_no_number, to_number
from .wording import quoted

MAX_TABLE_COLUMNS = 100_000
SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?")  # the heading that pandas and R give it
_MARKS = re.compile(r"[\t;|,]")


class Layout(NamedTuple):
    separator: str
    decimal: str | None
    names: list[str] | None  # None without a header; "" for a column that the header does not name
    width: int
    filled: list[int]  # the columns that have a name or, in the sample, a value
    titles: int  # rows skipped above the table
    first_line: int  # of the data
    sample: list[list[str]]  # the first rows of data


def find_layout(source: Source, options: Options, known: Collection[str] | None, labels: bool) -> Layout:
    """`known` holds a trained model's column names, if there is a model. A file of `labels` may have one column."""
    if re.match(rb'\s*(\[?\s*\{\s*"|<\?xml|<!DOCTYPE|<html)', source.head, re.IGNORECASE):
        raise InputError(f"{source.name} is JSON, XML or HTML. Save it as CSV or xlsx.")
    separator = "," if source.sheet else options.separator or _find_separator(source.head, labels)
    rows = _first_rows(source.head, separator, 1000, 30_000)
    if not rows:
        raise InputError(f"{source.name} has no rows.")
    width = _usual_width(rows)
    if width > MAX_TABLE_COLUMNS:
        raise InputError(
            f"{source.name} has {width:,} columns, and the limit for a table is {MAX_TABLE_COLUMNS:,}. "
            "Use the LIBSVM format for wider data."
        )
    start, names = _find_start(rows, width, separator, options.header, known, source.name, labels)
    data = rows[start + (names is not None) :]
    if not data:
        raise InputError(f"{source.name} has a header and no rows below it. If that line is data, pass --no-header.")
    sample = [_fitted(row.cells, width) for row in data]
    filled = [j for j in range(width) if (names and names[j]) or any(cells[j] for cells in sample)]
    decimal = "." if source.sheet else options.decimal or _find_decimal(sample, separator, source.name)
    return Layout(separator, decimal, names and _unique(names), width, filled, start, data[0].line, sample)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether these are whole numbers that count up by one."""
    whole = all(cell.isdecimal() and len(cell) < 19 for cell in cells)
    return whole and len(cells) > 1 and all(int(b) - int(a) == 1 for a, b in itertools.pairwise(cells))


def _first_rows(head: bytes, separator: str, most: int, most_cells: int) -> list[Record]:
    rows: list[Record] = []
    for row in records(Block(1, head), separator):
        rows.append(row)
        most_cells -= len(row.cells)
        if len(rows) == most or (most_cells < 0 and len(rows) >= 6):
            break
    return rows


def _usual_width(rows: list[Record]) -> int:
    if len(rows) == 2 and len(rows[0].cells) > len(rows[1].cells):
        return len(rows[0].cells)
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _is_number(cell: str) -> bool:
    return to_number(cell) is not None


def _is_word(cell: str) -> bool:
    return not _is_number(cell) and not is_no_number(cell)


def _find_separator(head: bytes, labels: bool) -> str:
    """The best separator gives rows of one width, many numbers, and few cells that hold another separator."""
    head = head[: head.find(b"\n", 2**18) + 1 or None]
    even: dict[str, float] = {}
    merit: dict[str, float] = {}
    for separator in SEPARATORS.values():
        rows = _first_rows(head, separator, 100, 2000) if separator.encode() in head else []
        if not rows or (width := _usual_width(rows)) == 1:
            continue
        cells = [cell for row in rows if len(row.cells) == width for cell in row.cells[:200]]
        words = [cell for cell in cells if _is_word(cell)]
        even[separator] = sum(len(row.cells) == width for row in rows) / len(rows)
        merit[separator] = even[separator] - (len(words) + sum(bool(_MARKS.search(w)) for w in words)) / len(cells)
    if " " in merit and (labels or even[" "] <= even.get("\t", 0) or (even[" "] < 0.5 and len(merit) > 1)):
        del merit[" "]
    return max(merit, key=merit.__getitem__, default=",")


def _find_decimal(sample: list[list[str]], separator: str, file: str) -> str | None:
    """Semicolons suggest a decimal comma, so among them 1.500 in a column that also has 750 is in doubt."""
    cells = [cell for row in sample for cell in row]
    if (mark := decimal_mark(cells)) or separator != ";":
        return mark
    if any("," in cell and _is_number(cell) for cell in cells):
        return ","
    for position, column in enumerate(zip(*sample, strict=True), 1):
        dotted = [cell for cell in column if "." in cell and to_number(cell, ".") != to_number(cell, ",")]
        if dotted and any(cell.isdecimal() and len(cell) == 3 for cell in column):
            raise InputError(
                f"{file}, column {position}: the point in {quoted(dotted[0])} could mark decimals or thousands. "
                "Pass --decimal point or --decimal comma."
            )
    return None


def _find_start(
    rows: list[Record],
    width: int,
    separator: str,
    header: bool | None,
    known: Collection[str] | None,
    file: str,
    labels: bool,
) -> tuple[int, list[str] | None]:
    """The first row of the table, which is below any titles, and the names in it if it is a header."""
    body = [row.cells for row in rows[len(rows) > 1 : 200] if len(row.cells) == width] or [[""] * width]
    columns = [[cell for cell in column if not is_no_number(cell)] for column in zip(*body, strict=True)]
    numeric = [bool(column) and 2 * sum(map(_is_number, column[-21:])) >= len(column[-21:]) for column in columns]
    used = sum(map(bool, columns))

    def above_numbers(cells: list[str]) -> int:
        return sum(number and _is_word(cell) for cell, number in zip(cells, numeric, strict=False))

    def as_header(at: int) -> list[str] | None:
        """The row's cells in their columns, unless it is too slight, or of the wrong width, to be the first row."""
        line, cells = rows[at]
        following = rows[at + 1] if at + 1 < len(rows) else Record(line, [])
        crowned = len(following.cells) == width and 2 * above_numbers(following.cells) > sum(numeric)
        if crowned and (cells[0].startswith("#") or following.line > line + 1 or not all(_fitted(cells, width)[1:])):
            return None
        if cells[0].startswith("# ") or (cells[0] == "#" and len(cells) > width):  # as NumPy's savetxt writes it
            cells = [cells[0][2:], *cells[1:]] if cells[0] != "#" else cells[1:]
        if len(cells) == width - 1 > 1 and columns[-1] and counts_up([row[0] for row in body]):
            cells = ["", *cells]  # R gives its row numbers no heading
        if any(cells[width:]) or any(columns[len(cells) :]):
            return None
        present = sum(map(bool, cells))
        return _fitted(cells, width) if 2 * present > used or (used == 2 and not cells[0]) else None

    start, top = next(((at, cells) for at in range(min(len(rows), 100)) if (cells := as_header(at))), (0, None))
    top = top or _fitted(rows[0].cells, width)
    if header is None:
        below = [row.cells for row in rows[start + 1 :] if len(row.cells) == width]
        header = _is_header(top, below, numeric, known)
        if header is None and (width > 1 or known is not None) and not labels:
            raise InputError(
                f"{file}, line {rows[start].line}: this could be a header or data. Pass --header or --no-header."
            )
    if header is not False:
        return start, top

    def is_title(cells: list[str]) -> bool:
        """With no header to mark the start, whatever might be a damaged row is read, and so is reported."""
        if len(cells) == width:
            return above_numbers(cells) > 0
        return _is_word(cells[0]) and (separator == " " or cells[0].startswith("#") or len(cells) <= max(width // 2, 1))

    return next((at for at in range(start) if not is_title(rows[at].cells)), start), None


def _is_header(
    top: list[str], below: list[list[str]], numeric: list[bool], known: Collection[str] | None
) -> bool | None:
    """Whether `top` names the columns, or None if it could be either."""
    numbers = [cell for cell in top if _is_number(cell)]
    words = [j for j, cell in enumerate(top) if _is_word(cell)]
    if not below:
        numeric = [False] * len(top)
    texts = {j: Counter(folded(row[j]) for row in below) for j in words if not numeric[j]}
    repeated = sum(folded(top[j]) in texts[j] for j in texts)
    misplaced = [j for j in words if numeric[j]]
    first_column = [row[0] for row in below]
    counting = counts_up(numbers) and not repeated and not counts_up([top[0], *first_column, *[""] * (len(below) < 3)])

    if not top[0] and numbers == top[1:] == ["0"] and all(map(str.isdecimal, first_column)):
        return True  # a pandas Series with its index
    if known is not None:
        names = {folded(name) for name in known if name}
        matches = [cell for cell in top if folded(cell) in names]
        if 2 * len(matches) > sum(map(bool, top)) and (counting or not all(map(_is_number, matches))):
            return True
        if not misplaced:
            fractions = len(below) > 2 and any(
                all("." in cell for cell in column) for column in zip(*below, strict=True)
            )
            if counting and numbers[0] == "0" and (fractions or not top[0]):
                return True
            return not numbers and any(map(_is_word, matches)) and not repeated
    if counting:
        return True
    values = [to_number(cell) or 0 for cell in numbers]
    ordered = values in (sorted(set(values)), sorted(set(values), reverse=True))  # as years and wavelengths are
    if misplaced:
        if len(misplaced) > 1 or not numbers:
            return True
        if repeated:
            return False  # a row of data with a stray word, which is then reported
        return True if len(numbers) < len(words) or (ordered and misplaced[0] in (0, len(top) - 1)) else None
    # Only a word that is never seen again, above a few that recur, still hints at a header.
    categories = [seen for seen in texts.values() if 2 * len(seen) <= len(below)]
    if any(_is_number(cell) for cell in top):
        alone = categories and len(below) >= 10 and all(min(seen.values()) > 2 for seen in categories)
        return None if alone and ordered and len(numbers) > 2 and not repeated else False
    if not words or 2 * repeated > len(categories):
        return False
    return True if not repeated and (categories or not below) else None


def _unique(names: list[str]) -> list[str]:
    """A name that recurs becomes name.1, name.2 and so on, as in pandas."""
    seen: Counter[str] = Counter()
    result = []
    for name in (" ".join(name.split()) for name in names):
        while name and seen[name]:
            seen[name] += 1
            name = f"{name}.{seen[name] - 1}"
        seen[name] += 1
        result.append(name)
    return result
