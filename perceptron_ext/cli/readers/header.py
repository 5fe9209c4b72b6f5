"""Finding where a table begins, below any titles, and whether its first row is a header."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..._table.spelling import folded, is_no_number, to_number
from ...exceptions import InputError
from ..wording import counted
from . import Options
from .cells import Record


class Start(NamedTuple):
    names: list[str] | None
    row: int  # the first row of data
    doubtful: bool = False  # whether the row that gave the names could just as well be data


def is_number(cell: str) -> bool:
    return to_number(cell) is not None


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_no_number(cell)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether these are whole numbers that count up by one."""
    whole = all(cell.isdecimal() and len(cell) < 19 for cell in cells)
    return whole and len(cells) > 1 and all(int(b) - int(a) == 1 for a, b in itertools.pairwise(cells))


def fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


class Row:
    """One of the first rows, held against the columns below it."""

    def __init__(self, rows: list[Record], at: int, width: int) -> None:
        self.line, self.written = rows[at]
        below = [row.cells for row in rows[at + 1 :] if len(row.cells) == width]
        self.columns: list[Sequence[str]] = list(zip(*below, strict=True)) or [()] * width
        aligned = self._aligned(width)
        self.cells = fitted(aligned, width)
        self.fits = not any(aligned[width:]) and not any(map(any, self.columns[len(aligned) :]))
        self.numbers = [cell for cell in self.cells if is_number(cell)]
        self.words = [j for j, cell in enumerate(self.cells) if is_word(cell)]
        self.above_numbers = [j for j in self.words if _mostly_numbers(self.columns[j])]
        #: For each word above a column of words, how often each of those occurs.
        self.counts = {j: _count_words(self.columns[j]) for j in set(self.words).difference(self.above_numbers)}
        self.n_recurring = sum(_gist(self.cells[j]) in counts for j, counts in self.counts.items())

    def _aligned(self, width: int) -> list[str]:
        cells = self.written
        if cells[0].startswith("# ") or (cells[0] == "#" and len(cells) > width):  # as NumPy's savetxt writes it
            return [cells[0][2:], *cells[1:]] if cells[0] != "#" else cells[1:]
        if len(cells) == width - 1 and any(self.columns[-1]) and _name_rows(self.columns[0], may_be_words=width > 2):
            return ["", *cells] if all(map(is_word, cells)) else cells  # R gives its row names no heading
        return cells

    @property
    def n_names(self) -> int:
        return len(set(self.cells) - {"", "-"})

    @property
    def spans_table(self) -> bool:
        """Whether it has a cell for most columns, as a header has and a title has not."""
        n_used = sum(map(any, self.columns))
        return self.fits and (2 * sum(map(bool, self.cells)) > n_used or (n_used == 2 and not self.cells[0]))

    @property
    def holds_data(self) -> bool:
        return bool(self.numbers or self.n_recurring)

    @property
    def heads_numbers(self) -> bool:
        return self.fits and bool(self.above_numbers) and not self.holds_data

    @property
    def categories(self) -> list[Counter[str]]:
        """The counts of those columns below its words whose values recur."""
        return [counts for counts in self.counts.values() if 2 * len(counts) <= len(self.columns[0])]

    @property
    def stands_alone(self) -> bool:
        """Whether its words are the only ones that occur just once in columns of categories."""
        all_recur = self.categories and all(min(counts.values(), default=0) > 2 for counts in self.categories)
        return bool(all_recur) and len(self.columns[0]) >= 10 and not self.n_recurring

    @property
    def could_be_header(self) -> bool:
        only_words = not self.numbers and not any(map(_mostly_numbers, self.columns))
        return self.heads_numbers or (only_words and self.spans_table and self.stands_alone)

    @property
    def gives_units(self) -> bool:
        """Whether it says something above the columns of numbers, and nothing above the others."""
        return self.heads_numbers and len(self.cells) > 1 and not self.counts


def find_start(rows: list[Record], width: int, options: Options, known: frozenset[str] | None, file: str) -> Start:
    """`known` holds a model's headings, if the rows are meant for one."""
    at = None if options.header is False or not known else _row_of_known_names(rows, known)
    has_header = options.header if at is None else True
    if at is None:
        at = 0 if options.skip is not None else _first_candidate(rows, width, options, file)
    top = Row(rows, at, width)
    if has_header is None:
        has_header = _is_header(top, known)
    if has_header is False:
        return Start(None, next((i for i in range(at) if not _is_title(Row(rows, i, width), options)), at))
    if not top.fits:
        raise InputError(
            f"{file}, line {top.line}: the header has {counted(len(top.written), 'cell')}, and the rows below it have "
            f"{width}. Correct it, or pass --skip {top.line} if it is a title."
        )
    units = at + 2 < len(rows) and Row(rows, at + 1, width).gives_units
    return Start(top.cells, at + 1 + units, doubtful=has_header is None)


def _first_candidate(rows: list[Record], width: int, options: Options, file: str) -> int:
    """The row that is the header, if any is."""
    at = _below_titles(rows, width)
    if options.header and at and Row(rows, at, width).holds_data and not _is_title(Row(rows, at - 1, width), options):
        return at - 1  # a header of the wrong width, which is then reported
    return at if options.header is False else _better_header(rows, at, width, file)


def _row_of_known_names(rows: list[Record], known: frozenset[str]) -> int | None:
    """The first row in which most cells are headings of the model, or that has all of them."""
    for at, (_, cells) in enumerate(rows[:100]):
        matches = {cell for cell in cells if folded(cell) in known}
        if any(map(is_word, matches)) and (2 * len(matches) > sum(map(bool, cells)) or len(matches) >= len(known)):
            return at if len(cells) >= len(rows[-1].cells) - 1 else None
        if all(map(is_number, cells)):
            return None
    return None


def _below_titles(rows: list[Record], width: int) -> int:
    """The first row that spans the table and is no comment."""
    for at in range(min(len(rows) - 1, 100)):
        row = Row(rows, at, width)
        if row.spans_table and not (row.written[0].startswith("#") and _is_comment(row, Row(rows, at + 1, width))):
            return at
    return len(rows) - 1 if len(rows) == 2 and len(rows[0].cells) < width - 1 else 0


def _is_comment(row: Row, following: Row) -> bool:
    return not row.n_recurring and not following.holds_data


def _better_header(rows: list[Record], at: int, width: int, file: str) -> int:
    """Of two headers, the lower counts if it has more names or a blank line sets it apart."""
    while at + 2 < len(rows) and (lower := Row(rows, at + 1, width)).could_be_header:
        upper = Row(rows, at, width)
        set_apart = lower.line - upper.line > rows[at + 2].line - lower.line
        if not set_apart and (upper.holds_data or upper.n_names > lower.n_names):
            break
        if not set_apart and upper.n_names == lower.n_names:
            raise InputError(
                f"{file}: line {upper.line} or line {lower.line} could be the header. "
                f"Pass --skip {lower.line - 1} to take the second, or --skip {upper.line - 1} the first."
            )
        at += 1
    return at


def _is_title(row: Row, options: Options) -> bool:
    """With no header to mark the start, whatever might be a damaged row is read, and so is reported."""
    if len(row.written) == len(row.cells):
        return bool(row.above_numbers)
    is_short = len(row.written) <= max(len(row.cells) // 2, 1)
    return is_word(row.written[0]) and (is_short or options.separator == " " or row.written[0].startswith("#"))


def _is_header(top: Row, known: frozenset[str] | None) -> bool | None:
    """Whether `top` names the columns, or None if it could be either."""
    if _numbers_the_columns(top, known):
        return True
    if top.above_numbers:
        return _words_above_numbers(top)
    if known is not None:  # rows for a model are few, and are data unless they use its headings
        return not top.holds_data and any(folded(cell) in known for cell in top.cells if cell)
    return _words_above_words(top)


def _numbers_the_columns(top: Row, known: frozenset[str] | None) -> bool:
    """Whether it reads 0, 1, 2 and so on, as pandas heads a table that has no names."""
    first_column = top.columns[0]
    if top.cells == ["", "0"] and all(map(str.isdecimal, first_column)):
        return True
    starts_a_count = len(first_column) > 2 and counts_up([top.cells[0], *first_column])
    if not counts_up(top.numbers) or top.n_recurring or starts_a_count:
        return False
    if known is None or top.above_numbers or known.issuperset(top.numbers):
        return True
    fractions = len(first_column) > 2 and any(all("." in cell for cell in column) for column in top.columns)
    return top.numbers[0] == "0" and (fractions or not top.cells[0])


def _words_above_numbers(top: Row) -> bool | None:
    """Words above numbers are headings, but one such word in a row of numbers may be a slip."""
    if len(top.above_numbers) > 1 or not top.numbers:
        return True
    if top.n_recurring:
        return False
    at_an_end = top.above_numbers[0] in (0, len(top.cells) - 1)
    return len(top.numbers) < len(top.words) or (at_an_end and _in_order(top.numbers)) or None


def _words_above_words(top: Row) -> bool | None:
    """A word that is never seen again, above a few that recur, is a heading."""
    if top.numbers:
        return None if top.stands_alone and len(top.numbers) > 2 and _in_order(top.numbers) else False
    if not top.words or 2 * top.n_recurring > len(top.categories):
        return False
    return (not top.n_recurring and bool(top.categories or not top.columns[0])) or None


def _mostly_numbers(column: Sequence[str]) -> bool:
    last = list(itertools.islice(itertools.filterfalse(is_no_number, reversed(column)), 11))
    return bool(last) and (all(map(is_number, last[:2])) or 2 * sum(map(is_number, last)) >= len(last))


def _name_rows(column: Sequence[str], may_be_words: bool) -> bool:
    """Whether the cells all differ, and are whole numbers or words."""
    return len(set(column)) == len(column) and all(
        cell.isdecimal() or (may_be_words and is_word(cell)) for cell in column
    )


def _in_order(numbers: list[str]) -> bool:
    """Whether they rise or fall throughout, as years and wavelengths do."""
    values = [to_number(cell) or 0 for cell in numbers]
    return values in (sorted(set(values)), sorted(set(values), reverse=True))


def _count_words(column: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cell, count in Counter(column).items():
        counts[_gist(cell)] += count
    return counts


def _gist(cell: str) -> str:
    return folded(cell[:100])
