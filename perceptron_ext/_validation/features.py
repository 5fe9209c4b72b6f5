"""Turns whatever a caller passes as X into rows that the inner loops can read."""

import mmap
import sys
from typing import Any, NoReturn

import numpy as np

from .._core import compiled_if_allowed
from .._core.types import Array, Csr, Indices, Matrix
from .._threads import for_each, thread_count
from ..exceptions import InputError, InputTypeError
from .limits import MAX_ROWS
from .sparse import as_csr

#: The types that are read in place.
NATIVE = frozenset(map(np.dtype, (np.float64, np.float32, np.uint8)))


def as_matrix(X: Any) -> tuple[Matrix, Array | None]:
    """X as sparse rows or a 2-D array of numbers, in any type and layout; and its column names, if it has any."""
    names = None
    if type(X) is not np.ndarray:
        if type(X) is Csr:
            return X, None
        sparse = sys.modules.get("scipy.sparse")  # whoever holds a sparse matrix has imported SciPy
        if sparse and sparse.issparse(X):
            _check_shape(X.shape)
            return as_csr(X), None
        names = _column_names(X)
        X = _to_array(X)
    _check_shape(X.shape)
    return X if X.dtype.kind in "fiub" else _to_numbers(X, names), names


def _column_names(X: Any) -> Array | None:
    columns = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)  # Arrow's, or others'
    if columns is None:
        return None
    names = columns.tolist() if hasattr(columns, "tolist") else list(columns)
    return np.array(names, dtype=object) if all(isinstance(name, str) for name in names) else None


def _to_array(X: Any) -> Array:
    if type(X) is list and len(X) > 8 and (loops := compiled_if_allowed()) and (values := loops.read_lists(X)):
        return np.ndarray((len(X), len(X[0])), np.float64, values)
    if hasattr(X, "iloc") and X.ndim == 2:
        first = X.iloc[:1].to_numpy() if X.size > 1000 else X.to_numpy()
        if first.dtype != object:
            return first if len(first) == len(X) else X.to_numpy()
        if all(dtype.kind in "fiub" for dtype in X.dtypes):  # booleans or nullable columns beside others
            return X.to_numpy(np.float64, na_value=np.nan)
    if type(X).__name__ == "MaskedArray":
        return np.where(np.ma.getmaskarray(X), np.nan, X.data) if np.ma.is_masked(X) else X.data
    try:
        return np.asarray(X)
    except ValueError as error:
        raise InputError(f"X's rows must all have the same length ({error})") from None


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


def _to_numbers(X: Array, names: Array | None) -> Array:
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers.")
    if X.dtype.kind not in "OUST":
        raise InputTypeError(f"X must hold numbers, not {X.dtype}. Convert dates and durations to numbers first.")
    try:
        return X.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        for (row, column), value in np.ndenumerate(X.astype(object)):
            try:
                float(value)
            except (TypeError, ValueError, OverflowError) as cause:
                raise InputTypeError(
                    f"X holds {value!r} at {_place(row, column, names)}, where a number must stand ({cause}). "
                    "Encode categories as numbers, and fill in missing values."
                ) from None
        raise InputTypeError(f"X must hold numbers ({error}).") from None


def is_native(X: Matrix) -> bool:
    """Whether the loops can train on X in place: a type that they read, and each row in one piece."""
    return not isinstance(X, np.ndarray) or (
        X.dtype in NATIVE and X.flags.aligned and (X.strides[1] == X.itemsize or X.shape[1] == 1)
    )


def to_native(X: Matrix, n_jobs: int | None = 1) -> Matrix:
    """X itself if it is native, else a copy in the narrowest native type that holds its values."""
    if isinstance(X, Csr) or is_native(X):
        return X
    dtype = np.uint8 if X.dtype.char in "?B" else np.float32 if np.can_cast(X.dtype, np.float32) else np.float64
    out = np.empty(X.shape, dtype)
    size = max(1, 2**18 // X.shape[1])  # a block of rows stays in the cache while it is turned

    def convert(start: int) -> None:
        with np.errstate(over="ignore"):  # a long double that is too large becomes infinity, and is reported as that
            out[start : start + size] = X[start : start + size]

    if len(X) <= size:
        convert(0)
    else:
        for_each(convert, range(0, len(X), size), thread_count(n_jobs))
    return out


def is_mapped(X: Any) -> bool:
    """Whether X is a view of a file, which may be too large to copy."""
    while isinstance(X, np.ndarray):
        X = X.base
    return isinstance(X, mmap.mmap)


def row_range(X: Matrix, start: int, stop: int) -> Matrix:
    """Some rows of X, with no copy."""
    if start == 0 and stop >= X.shape[0]:
        return X
    if isinstance(X, Csr):
        starts = X.starts[start : stop + 1]
        return Csr(X.values, X.columns, starts, (len(starts) - 1, X.shape[1]))
    return X[start:stop]


def row_width(X: Matrix) -> int:
    """About how many values the loops read in a row."""
    if isinstance(X, Csr):
        return max(0, X.starts.item(-1) - X.starts.item(0)) // max(1, X.shape[0]) + 1
    return int(X.shape[1])


def check_columns(X: Matrix, names: Array | None, n_columns: int, known: Array | None, owner: str) -> None:
    """Refuse rows whose columns are not the ones that the model was trained on."""
    if names is not None and known is not None and names.tolist() != known.tolist():
        missing, unseen = sorted(set(known) - set(names)), sorted(set(names) - set(known))
        faults = [f"{what}: {some[:5]}." for what, some in (("Missing", missing), ("Not seen", unseen)) if some]
        raise InputError(
            "The feature names should match those that were passed during fit. "
            + (" ".join(faults) or "They are in another order: pass X[model.feature_names_in_].")
        )
    if X.shape[1] != n_columns:
        raise InputError(f"X has {X.shape[1]} features, but {owner} is expecting {n_columns} features as input.")


def _place(row: int, column: int, names: Array | None) -> str:
    return f"row {row}, column {column}" + ("" if names is None else f" ({names[column]!r})")


def refuse_not_finite(X: Matrix, names: Array | None, rows: Indices | None = None) -> NoReturn:
    """Say why a number came out NaN or infinite: name the first such value among these rows of X, or else overflow.

    The loops notice one as they go, so no pass over X is spent on looking until then.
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
                f"X contains {'NaN' if np.isnan(value) else 'infinity'} at {_place(start + row, column, names)}, "
                "counting from 0. Fill in the value, or drop the row."
            ) from None
    raise InputError(
        "Floating-point overflow: a score or a weight is too large for float64. "
        "Divide X's largest columns by a constant, or lower eta0 or the sample weights."
    ) from None
