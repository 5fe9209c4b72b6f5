"""Columns of numbers, whether they are stored as numbers or spelled out."""

from typing import NamedTuple

import numpy as np

from .._core.types import Array, Floats
from .arrow import pa, to_numpy, with_nan
from .cells import BOOLEANS, NUMBERS, STRINGS, Cells, Words, words_of
from .errors import ColumnError, quoted
from .spelling import decimal_mark, is_no_number, to_number

_TRUTH = {"true": 1.0, "false": 0.0}


class NumberColumn(NamedTuple):
    decimal: str | None = None  # the decimal mark, if training saw numbers that were spelled with one

    def read(self, cells: Cells) -> list[Array]:
        if cells.kind in (NUMBERS, BOOLEANS):
            return [cells.values]
        if cells.kind != STRINGS:
            cells.refuse_unless_blank(NUMBERS)
        words = words_of(cells)
        return [parse_numbers(words, self.decimal).of_rows(words, remedy="Correct the cell.")]


class Parsed(NamedTuple):
    """The distinct cells of a column, read as numbers."""

    values: Floats  # NaN for a cell that is missing or is a word
    strays: list[int]  # the places of the words
    decimal: str | None

    def of_rows(self, words: Words, remedy: str) -> Floats:
        """Each row's number. A word among them is an error."""
        if not self.strays:
            return self.values.take(words.codes)
        word, row = words.distinct[self.strays[0]].as_py().strip(), words.first_row(self.strays[0])
        if to_number(word) is None:
            raise ColumnError(f"{quoted(word)} is not a number, in a column of numbers.", remedy, row)
        problem = f"the comma in {quoted(word)} could mark decimals or thousands."
        raise ColumnError(problem, "Convert the column to numbers.", row, "decimal")


def parse_numbers(words: Words, decimal: str | None = None) -> Parsed:
    """Without a known decimal mark, the cells that have only one reading settle those such as 1,234."""
    if decimal != ",":
        try:
            return Parsed(with_nan(to_numpy(words.distinct, np.float64), words.distinct), [], decimal)
        except pa.ArrowInvalid:
            pass
    cells = [(cell or "").strip() for cell in words.distinct.to_pylist()]
    decimal = decimal or decimal_mark(cells)
    values = [_TRUTH.get(cell.lower()) if (value := to_number(cell, decimal)) is None else value for cell in cells]
    strays = [place for place, value in enumerate(values) if value is None and not is_no_number(cells[place])]
    return Parsed(np.array(values, np.float64), strays, decimal)
