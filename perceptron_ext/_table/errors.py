"""The error for a column that cannot be used."""

import reprlib
from typing import Any

from ..exceptions import InputError

#: A column's name, or its position in a table that has no names.
Key = str | int


class ColumnError(InputError):
    """A fault in a column's cells. The parts stay apart, so that a reader of files can name the line instead.

    In `remedy`, COLUMN stands for the column's key.
    """

    column: Key | None = None  # set by the caller that knows it

    def __init__(self, problem: str, remedy: str = "", row: int | None = None, kind: str = "cell") -> None:
        super().__init__(problem)
        self.problem, self.remedy, self.row = problem, remedy, row
        self.kind = kind  # "decimal", "date order" or "no column" where an option could settle it

    def of(self, column: Key) -> "ColumnError":
        self.column = column
        return self

    def __str__(self) -> str:
        row = "" if self.row is None else f", row {self.row} (counting from 0)"
        remedy = self.remedy.replace("COLUMN", repr(self.column))
        place = "" if self.column is None else f"Column {self.column!r}{row}: "
        return f"{place}{self.problem} {remedy}".rstrip()


def quoted(cell: Any) -> str:
    """A cell for a message, cut short if it is long."""
    return reprlib.repr(cell)
