"""Any table as a list of columns with their names, and the matching of those to a model's columns."""

import itertools
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array
from .._validation.limits import MAX_ROWS
from ..exceptions import InputError, InputTypeError
from .arrow import pa
from .errors import Key, quoted

MAX_TABLE_COLUMNS = 100_000


class Table(NamedTuple):
    """The columns stay in their library's form, so one that the model does not use costs nothing."""

    keys: list[Key]  # all strings, or all integers
    columns: Any  # a list, or a matrix with a row for each column
    n_rows: int
    is_series: bool = False  # X had one dimension, so it is a column of texts

    @property
    def is_matrix_of_numbers(self) -> bool:
        return type(self.columns) is np.ndarray and self.columns.dtype.kind in "fiu"

    def by_columns(self) -> "Table":
        """A table that is quick to read column by column. A matrix of rows is copied, unless it is very large."""
        if not self.is_matrix_of_numbers or self.columns.nbytes > 2**27:
            return self
        return self._replace(columns=transposed(self.columns.T, self.columns.dtype))


def transposed(rows: Array, dtype: Any) -> Array:
    """The transpose in C order. A copy is made a few rows at a time, which then stay in the cache."""
    if rows.flags.f_contiguous:
        return np.asarray(rows.T, dtype)
    out, size = np.empty(rows.shape[::-1], dtype), max(16, 2**13 // rows.shape[1])
    for start in range(0, len(rows), size):
        out[:, start : start + size] = rows[start : start + size].T
    return out


def as_table(X: Any) -> Table:
    """The columns of a DataFrame, an Arrow table, a dict, a list of dicts or of rows, an array or a list of texts."""
    if type(X) is list and X and type(X[0]) is str:
        return Table([0], [X], len(X), True)
    table = _split(X)
    if not table.keys and table.n_rows:
        shape = f"(shape=({table.n_rows}, 0))"
        raise InputError(f"X has no columns: 0 feature(s) {shape} while a minimum of 1 is required.")
    if table.n_rows > MAX_ROWS or len(table.keys) > MAX_TABLE_COLUMNS:
        raise InputError(
            f"X has {table.n_rows:,} rows and {len(table.keys):,} columns, and the limits are {MAX_ROWS:,} and "
            f"{MAX_TABLE_COLUMNS:,}. A matrix that wide is a job for Perceptron."
        )
    return table


def _split(X: Any) -> Table:
    if hasattr(X, "iloc"):
        return _from_pandas(X)
    if isinstance(X, str | bytes):
        raise InputTypeError(f"X is one string, {quoted(X)}. Pass a list of texts, or a table that you have read.")
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(X):
        raise InputTypeError("X is a sparse matrix, whose columns are features already. Train a Perceptron on it.")
    if isinstance(X, Mapping):
        return _from_columns(X)
    if hasattr(X, "__arrow_c_stream__") or hasattr(X, "__arrow_c_array__"):
        return _from_arrow(X)
    if isinstance(X, list | tuple):
        return _from_rows(X)
    return _from_array(X if isinstance(X, np.ndarray) else np.asarray(X))


def _keys(names: Sequence[Any]) -> list[Key]:
    if all(isinstance(name, int | np.integer) for name in names):
        return [int(name) for name in names]
    return [str(name) for name in names]


def _from_pandas(X: Any) -> Table:
    if X.ndim == 1:
        return Table([X.name if isinstance(X.name, str) else 0], [X.array], len(X), True)
    # The public way builds a Series for each column, which takes longer than predicting a small table.
    arrays = X._iter_column_arrays() if hasattr(X, "_iter_column_arrays") else (cells.array for _, cells in X.items())
    return Table(_keys(X.columns.tolist()), list(arrays), len(X))


def _from_arrow(X: Any) -> Table:
    if not hasattr(X, "schema"):
        return Table([getattr(X, "name", None) or 0], [X], len(X), True)
    try:
        table = X if isinstance(X, pa.Table | pa.RecordBatch) else pa.RecordBatchReader.from_stream(X).read_all()
    except pa.ArrowInvalid as error:
        raise InputTypeError(f"X has a column of a type that Arrow lacks ({error}). Cast it, or drop it.") from None
    return Table(table.schema.names, table.columns, table.num_rows)


def _from_columns(X: Mapping[Any, Any]) -> Table:
    for name, cells in X.items():
        if isinstance(cells, str | bytes) or not hasattr(cells, "__len__"):
            raise InputTypeError(
                f"X is a dict, and {name!r} holds {quoted(cells)} rather than a column. Pass one row as [row]."
            )
    lengths = {len(cells): name for name, cells in X.items()}
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {length}" for length, name in list(lengths.items())[:2])
        raise InputError(f"X's columns must all have the same length, but {found}.")
    return Table(_keys(list(X)), list(X.values()), next(iter(lengths), 0))


def _from_rows(rows: Sequence[Any]) -> Table:
    kinds = set(map(type, rows))
    if all(issubclass(kind, Mapping) for kind in kinds):
        names = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
        return Table(_keys(names), [[row.get(name) for row in rows] for name in names], len(rows))
    if not all(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
        return _from_array(np.fromiter(rows, object, len(rows)))
    if len(lengths := set(map(len, rows))) > 1:
        raise InputError(f"X's rows must all have the same length, but they have {min(lengths)} to {max(lengths)}.")
    names = getattr(rows[0], "_fields", list(range(len(rows[0]))))
    return Table(list(names), list(zip(*rows, strict=True)), len(rows))


def _from_array(X: Any) -> Table:
    if X.ndim == 1 and X.dtype.names:
        return Table(list(X.dtype.names), [X[name] for name in X.dtype.names], len(X))
    if X.ndim == 1 and (X.dtype.kind in "UT" or (X.dtype.kind == "O" and _could_be_texts(X))):
        return Table([0], [X], len(X), True)
    if X.ndim != 2:
        raise InputError(
            f"X must be a table or a list of texts, but its shape is {X.shape}. Reshape your data: "
            "X.reshape(1, -1) is one row, and X.reshape(-1, 1) is one column."
        )
    return Table(list(range(X.shape[1])), (np.asarray(X) if type(X) is np.matrix else X).T, len(X))


def _could_be_texts(cells: Any) -> bool:
    return any(isinstance(cell, str) for cell in cells) or all(cell is None for cell in cells)


def refuse_duplicates(keys: Sequence[Key], among: Sequence[Key]) -> None:
    """Refuse any of `keys` that stands more than once `among` a table's."""
    counts = Counter(among)
    if twice := [key for key in keys if counts[key] > 1]:
        raise InputError(f"X has {counts[twice[0]]} columns named {twice[0]!r}. Give each its own name.")


def match(table: Table, keys: list[Key], used: list[int]) -> list[int]:
    """Where the table has each used column of a model with these keys: by name if both have names, else by position."""
    if table.keys == keys:
        return used
    if table.is_series and len(used) == 1:
        return [0]
    both_named = isinstance(keys[0], str) and isinstance(table.keys[0], str)
    if not both_named and Counter(table.keys) != Counter(keys):
        if len(table.keys) != len(keys):
            raise InputError(
                f"X has {len(table.keys)} features, but TablePerceptron is expecting {len(keys)} features as input. "
                "Without names on both sides, columns are matched by position."
            )
        return used
    places, needed = {key: place for place, key in enumerate(table.keys)}, [keys[position] for position in used]
    n_names = len(places)
    if not places.keys() >= set(needed):  # the command line trims headings, and pandas does not
        places = {str(key).strip(): place for key, place in places.items() if key not in keys} | places
    if missing := [key for key in needed if key not in places]:
        raise InputError(
            f"X lacks the column{'s' * (len(missing) > 1)} {', '.join(map(repr, missing[:10]))}, which the model "
            f"needs. X has {quoted(table.keys)}."
        )
    if n_names < len(table.keys):
        refuse_duplicates(needed, table.keys)
    return [places[key] for key in needed]
