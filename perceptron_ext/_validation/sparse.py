"""SciPy's sparse matrices as `Csr` rows. The caller's matrix is never changed, and never trusted."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.types import Array, Csr, Matrix
from ..exceptions import InputError, InputTypeError
from .limits import check_model_size

if TYPE_CHECKING:
    from .._core.interface import Backend


def as_csr(X: Any) -> Csr:
    """The arrays of X, in place if it is CSR in a type that the loops read. `canonical` checks their contents."""
    if X.format != "csr":
        X = _convert(X)
    values, columns, starts = X.data, X.indices, X.indptr
    if values.dtype.kind not in "fiub":
        raise InputTypeError(f"Complex data not supported: a sparse X must hold real numbers, not {values.dtype}.")
    if starts.shape != (X.shape[0] + 1,) or values.ndim != 1 or columns.shape != values.shape or starts[0] != 0:
        raise _broken("indptr must start at 0 and have one more entry than there are rows, and data as many as indices")
    if columns.dtype.kind not in "iu" or starts.dtype.kind not in "iu":
        raise _broken("indices and indptr must be whole numbers")
    index_type = np.int32 if columns.dtype == starts.dtype == np.int32 else np.int64
    values = _plain(values, np.float32 if values.dtype == np.float32 else np.float64)
    return Csr(values, _plain(columns, index_type), _plain(starts, index_type), X.shape)


def _plain(array: Array, dtype: type) -> Array:
    return array if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned else array.astype(dtype)


def _convert(X: Any) -> Any:
    """SciPy's conversions trust the indices, so they are checked first."""
    if X.format == "coo":
        if not len(X.row) == len(X.col) == len(X.data):
            raise _broken("row, col and data must have the same length")
        _check_range(X.row, X.shape[0], "row")
        _check_range(X.col, X.shape[1], "column")
    elif X.format in ("csc", "bsr"):
        by_column = X.format == "csc"
        major, minor = X.shape[::-1] if by_column else (X.shape[0] // X.blocksize[0], X.shape[1] // X.blocksize[1])
        _check_starts(X.indptr, major, min(len(X.indices), len(X.data)))
        _check_range(X.indices[: X.indptr[-1]], minor, "row" if by_column else "block")
    return X.tocsr()


def canonical(X: Matrix, loops: "Backend") -> Matrix:
    """X itself if each row's columns strictly increase, else a copy with them sorted and duplicates added in order."""
    if not isinstance(X, Csr) or loops.is_canonical(X):
        return X
    _check_starts(X.starts, X.shape[0], len(X.columns))
    _check_range(X.columns[: X.starts[-1]], X.shape[1], "column")
    check_model_size(1, X.shape[1])
    values, columns = (np.empty(X.starts[-1], array.dtype) for array in (X.values, X.columns))
    size = max(1, 2**21 * int(X.shape[0]) // len(values))  # in chunks, so that Ctrl-C is noticed
    for start in range(0, X.shape[0], size):
        starts = X.starts[start : start + size + 1]
        loops.sort_rows(Csr(X.values, X.columns, starts, (len(starts) - 1, X.shape[1])), values, columns)
    X = Csr(values, columns, X.starts, X.shape)
    if loops.is_canonical(X):
        return X
    is_first = np.ones(len(columns) + 1, bool)
    is_first[1:-1] = columns[1:] != columns[:-1]
    is_first[X.starts] = True
    places = np.cumsum(is_first, dtype=np.int64) - 1
    merged = np.zeros(places[-1], values.dtype)
    with np.errstate(all="ignore"):
        np.add.at(merged, places[:-1], values)
    return Csr(merged, columns[is_first[:-1]], places[X.starts].astype(columns.dtype), X.shape)


def _check_starts(starts: Array, n: int, n_values: int) -> None:
    if len(starts) != n + 1 or starts[0] != 0 or starts[-1] > n_values or (starts[1:] < starts[:-1]).any():
        raise _broken(f"indptr must rise from 0 to at most {n_values}, in {n} steps, and never fall")


def _check_range(indices: Array, size: int, what: str) -> None:
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        index = indices[(indices < 0) | (indices >= size)][0]
        raise _broken(f"the {what} index {index} is out of range for {size} {what}s")


def _broken(cause: str) -> InputError:
    return InputError(f"The sparse matrix X is broken: {cause}.")
