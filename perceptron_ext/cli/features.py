"""A file's columns as a model takes them, and the model's complaints as places in the file."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._table.arrow import from_numpy, pa
from .._table.cells import as_cells
from .._table.dates import parse_dates
from .._table.errors import ColumnError, Key
from .._table.numbers import NumberColumn
from .._table.spelling import is_no_number
from ..exceptions import InputError
from .readers.table import Table

_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?([-/.])\d\d?\1\d\d")
_REMEDIES = {
    "decimal": "Pass --decimal comma or --decimal point.",
    "date order": "Pass --date-order dmy or --date-order mdy.",
}


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Some rows of a dict of Arrow columns, or of a matrix."""
    if not isinstance(X, dict):
        return X[rows]
    indices = from_numpy(rows)
    return {key: column.take(indices) for key, column in X.items()}


def joined(parts: Sequence[Any]) -> Any:
    """The chunks of a column as one. If words turn up after chunks of numbers, all of it becomes text."""
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.large_string()) for part in parts]
    return pa.chunked_array(parts)


def with_dates(key: Key, column: Any, sample: Sequence[str], order: str | None) -> Any:
    """Read a column of dates such as 03/04/2021 in the order that the user has given."""
    cells = [cell for cell in sample if not is_no_number(cell)]
    if order is None or column.type != pa.large_string() or not cells or not all(map(_DAY_OR_MONTH_FIRST.match, cells)):
        return column
    try:
        return parse_dates(as_cells(column).in_arrow(), order == "dmy")
    except ColumnError as error:
        raise error.of(key) from None


def as_matrix(columns: dict[Key, Any]) -> np.ndarray:
    """The input of a plain Perceptron, which has nothing to put in the place of a missing number."""
    numbers = []
    for key, column in columns.items():
        try:
            numbers += NumberColumn().read(as_cells(column))
        except ColumnError as error:
            raise error.of(key) from None
    X = np.stack(numbers, dtype=np.float64).T
    if not (finite := np.isfinite(X)).all():
        row, j = np.argwhere(~finite)[0]
        problem = "the number is missing or infinite, and this model has no median to put in its place."
        raise ColumnError(problem, row=row).of(list(columns)[j])
    return X


@contextlib.contextmanager
def locating(table: Table | None, positions: dict[Key, int], lines: np.ndarray, training: bool) -> Iterator[None]:
    """Give an error about a column its file, its line and the option that settles it."""
    try:
        yield
    except ColumnError as error:
        if table is None:
            raise
        if error.column not in positions:
            raise InputError(f"{table.name}: {error.problem} Name one in --numbers, --categories or --text.") from None
        line = "" if error.row is None else f", line {lines[error.row]}"
        remedy = "Correct the file" + ", or name the column in --categories, --text or --drop" * training + "."
        raise InputError(
            f"{table.name}{line}, {table.title(positions[error.column])}: "
            f"{error.problem} {_REMEDIES.get(error.kind, remedy)}"
        ) from None
