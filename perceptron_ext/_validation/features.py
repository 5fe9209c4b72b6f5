"""Turns whatever a caller passes as X into rows that the inner loops can read."""

import mmap
import reprlib
import sys
from collections.abc import Mapping
from typing import Any, Literal, NoReturn, overload

import numpy as np

from .._core import compiled_if_allowed
from .._core.types import Array, Csr, Indices, Matrix
from .._threads import for_each, thread_count
from ..exceptions import InputError, InputTypeError
from .frames import are_numbered, column_arrays, column_names, frame_library, numbers_at_once
from .limits import MAX_ROWS
from .sparse import as_csr

#: The types that are read in place.
NATIVE = frozenset(map(np.dtype, (np.float64, np.float32, np.uint8)))
#: A table with up to this many values is copied whole, since the copy stays in the cache.
SMALL_TABLE = 2**18
_USE_TABLE = "TablePerceptron takes texts, categories, dates and gaps as they are."


class Columns:
    """A table's numeric columns, left where they lie. A slice of its rows is a new array in Fortran order."""

    def __init__(self, arrays: list[Array]) -> None:
        self.arrays, self.shape = arrays, (len(arrays[0]), len(arrays))
        self.dtype = np.result_type(*{_native_type(dtype) for dtype in {array.dtype for array in arrays}})

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        with np.errstate(over="ignore"):
            joined = np.concatenate([array[rows] for array in self.arrays], dtype=self.dtype)
        return joined.reshape(self.shape[1], -1).T


@overload
def as_matrix(X: Any) -> tuple[Matrix, Array | None]: ...
@overload
def as_matrix(X: Any, lazy: Literal[True]) -> tuple[Matrix | Columns, Array | None]: ...
def as_matrix(X: Any, lazy: bool = False) -> tuple[Matrix | Columns, Array | None]:
    """X as sparse rows or a 2-D array of numbers, in any type and layout; and its column names, if it has any.

    With `lazy`, a large table that is not one array comes as `Columns`, for `row_range` or `to_native` to convert.
    """
    names = None
    if type(X) is np.ndarray:
        if X.ndim == 2 and X.dtype in NATIVE and 0 < X.size <= MAX_ROWS:
            return X, None
    elif type(X) is Csr:
        return X, None
    elif type(X) is list:
        X = _from_list(X)
    elif (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(X):  # its owner has imported SciPy
        _check_shape(X.shape)
        return as_csr(X), None
    elif library := frame_library(X):
        names = column_names(X)
        return _from_frame(X, library, names, lazy), names
    else:
        names, X = column_names(X), _to_array(X)
    if X.ndim < 2 and X.size:
        _refuse_records_or_texts(X.item(0))
    _check_shape(X.shape)
    return X if X.dtype.kind in "fiub" else _to_numbers(X, names), names


def _from_list(X: list[Any]) -> Array:
    if len(X) > 8 and (loops := compiled_if_allowed()) and (values := loops.read_lists(X)):
        return np.ndarray((len(X), len(X[0])), np.float64, values)
    return _to_array(X)


def _to_array(X: Any) -> Array:
    if isinstance(X, list | tuple) and X:
        _refuse_records_or_texts(X[0])  # before NumPy pads every text to the longest one's length
    elif type(X).__name__ == "MaskedArray":
        return np.where(np.ma.getmaskarray(X), np.nan, X.data) if np.ma.is_masked(X) else X.data
    try:
        return np.asarray(X)
    except ValueError as error:
        raise InputError(f"X's rows must all have the same length ({error})") from None


def _refuse_records_or_texts(row: Any) -> None:
    if type(row) is not list and isinstance(row, str | Mapping):
        what = "texts" if isinstance(row, str) else "dicts"
        raise InputTypeError(
            f"X holds {what} such as {reprlib.repr(row)}, and this estimator takes rows of numbers. "
            f"TablePerceptron takes a list of {what}."
        )


def _from_frame(X: Any, library: str, names: Array | None, lazy: bool) -> Array | Columns:
    _check_shape(X.shape)
    if (numbers := numbers_at_once(X, library, SMALL_TABLE)) is not None:
        return numbers
    arrays = column_arrays(X, library)
    for j, array in enumerate(arrays):
        if array.dtype.kind not in "fiub":
            arrays[j] = _to_numbers(array[:, None], names, j)[:, 0]
    columns = Columns(arrays)
    return columns if lazy and len(columns) * len(arrays) > SMALL_TABLE else columns[:]


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"X must have two dimensions, rows and columns, but its shape is {shape}. Reshape your data: "
            "X.reshape(1, -1) is one row, and X.reshape(-1, 1) is one column."
        )
    if shape[1] == 0:
        raise InputError(f"X has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if shape[0] > MAX_ROWS:
        raise InputError(f"X has {shape[0]:,} rows, and the limit is {MAX_ROWS:,}. Pass them in batches.")


def _to_numbers(X: Array, names: Array | None, table_column: int | None = None) -> Array:
    """Objects and text as float64. X is all the columns, or just this one of a table."""
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers.")
    if X.dtype.kind not in "OUST":
        what = "X" if table_column is None else f"X's {_column(table_column, names)}"
        raise InputTypeError(f"{what} must hold numbers, not {X.dtype}. {_USE_TABLE}")
    if X.dtype.kind != "O" or _TIMES.isdisjoint(map(type, X.flat)):
        try:
            return X.astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            pass
    for (row, column), value in np.ndenumerate(X):
        value = value.item() if X.dtype.kind in "US" else value
        if cause := _why_no_number(value):
            place = f"row {row}, {_column(table_column or column, names)}"
            raise InputTypeError(f"X holds {value!r} at {place}, where a number must stand ({cause}). {_USE_TABLE}")
    raise InputTypeError(f"X must hold numbers, not {X.dtype}. {_USE_TABLE}")


#: NumPy would convert these to their counts of some unit.
_TIMES = frozenset((np.datetime64, np.timedelta64))


def _why_no_number(value: Any) -> str | None:
    if type(value) in _TIMES:
        return "it is a date or a duration"
    try:
        float(np.nan if value is None else value)
    except (TypeError, ValueError, OverflowError) as cause:
        return str(cause)
    return None


def is_native(X: Matrix | Columns) -> bool:
    """Whether the loops can train on X in place: a type that they read, and each row in one piece."""
    if not isinstance(X, np.ndarray):
        return isinstance(X, Csr)
    return X.dtype in NATIVE and X.flags.aligned and (X.strides[1] == X.itemsize or X.shape[1] == 1)


def _native_type(dtype: np.dtype) -> type:
    """The narrowest native type that holds these values."""
    return np.uint8 if dtype.char in "?B" else np.float32 if np.can_cast(dtype, np.float32) else np.float64


def to_native(X: Matrix | Columns, n_jobs: int | None = 1) -> Matrix:
    """X itself if it is native, else a copy in the narrowest native type that holds its values."""
    if not isinstance(X, Columns) and (isinstance(X, Csr) or is_native(X)):
        return X
    out: Array = np.empty(X.shape, _native_type(X.dtype))
    size = max(1, 2**18 // X.shape[1])  # a block of rows stays in the cache while it is transposed
    if isinstance(X, Columns):
        size = max(size, 1024)  # each block slices every column

    def convert(start: int) -> None:
        with np.errstate(over="ignore"):  # a long double that is too large becomes infinity, and is reported as that
            out[start : start + size] = X[start : start + size]

    for_each(convert, range(0, len(X), size), 1 if len(X) <= size else thread_count(n_jobs))
    return out


def is_mapped(X: Any) -> bool:
    """Whether X is a view of a file, which may be too large to copy."""
    while isinstance(X, np.ndarray):
        X = X.base
    return isinstance(X, mmap.mmap)


def row_range(X: Matrix | Columns, start: int, stop: int) -> Matrix:
    """Some rows of X. Only those of `Columns` are a copy."""
    if start == 0 and stop >= X.shape[0] and not isinstance(X, Columns):
        return X
    if isinstance(X, Csr):
        starts = X.starts[start : stop + 1]
        return Csr(X.values, X.columns, starts, (len(starts) - 1, X.shape[1]))
    return X[start:stop]


def row_width(X: Matrix | Columns) -> int:
    """About how many values the loops read in a row."""
    if isinstance(X, Csr):
        return max(0, X.starts.item(-1) - X.starts.item(0)) // max(1, X.shape[0]) + 1
    return int(X.shape[1])


def check_columns(X: Matrix | Columns, names: Array | None, n_columns: int, known: Array | None, owner: str) -> None:
    """Refuse rows whose columns are not the ones that the model was trained on."""
    if names is not None and known is not None and names.tolist() != known.tolist():
        _check_other_names(names, known)
    if X.shape[1] != n_columns:
        raise InputError(f"X has {X.shape[1]} features, but {owner} is expecting {n_columns} features as input.")


def _check_other_names(names: Array, known: Array) -> None:
    """Columns that are only numbered are matched by position, unless they are the same ones in another order."""
    missing, unseen = sorted(set(known) - set(names), key=str), sorted(set(names) - set(known), key=str)
    faults = [f"{what}: {some[:5]}." for what, some in (("Missing", missing), ("Not seen", unseen)) if some]
    if faults and (are_numbered(names) or are_numbered(known)):
        return
    order = reprlib.repr(known.tolist()) if are_numbered(known) else "model.feature_names_in_"
    raise InputError(
        "The feature names should match those that were passed during fit. "
        + (" ".join(faults) or f"They are in another order: pass X[{order}].")
    )


def _column(column: int, names: Array | None) -> str:
    return f"column {column}" + ("" if names is None or names[column] == column else f" ({names[column]!r})")


def refuse_not_finite(X: Matrix | Columns, names: Array | None, rows: Indices | None = None) -> NoReturn:
    """Say why a number came out NaN or infinite: name the first such value among these rows of X, or else overflow.

    The loops notice such a number as they go, so X is searched only after that.
    """
    size = max(1, 2**20 // row_width(X))
    for start in range(0, X.shape[0], size):
        part = to_native(row_range(X, start, start + size))
        if isinstance(part, Csr):
            places = part.starts[0] + np.flatnonzero(~np.isfinite(part.values[part.starts[0] : part.starts[-1]]))
            found = np.searchsorted(part.starts, places, "right") - 1, part.columns[places], part.values[places]
        else:
            bad_rows, bad_columns = np.nonzero(~np.isfinite(part))
            found = bad_rows, bad_columns, part[bad_rows, bad_columns]
        used = np.ones(len(found[0]), bool) if rows is None else np.isin(start + found[0], rows)
        if used.any():
            row, column, value = (array[used][0] for array in found)
            raise InputError(
                f"X contains {'NaN' if np.isnan(value) else 'infinity'} at row {start + row}, "
                f"{_column(column, names)}, counting from 0. Fill in the value, or drop the row."
            ) from None
    raise InputError(
        "Floating-point overflow: a score or a weight is too large for float64. "
        "Divide X's largest columns by a constant, or lower eta0 or the sample weights."
    ) from None
