"""Reading the rows of a matrix in Python, whether it is dense or sparse."""

import numpy as np

from .types import Array, Csr, Floats, Indices, Matrix, Scaling


def entries(X: Csr, rows: Indices | None) -> tuple[Array, Array, Floats]:
    """The visit, the column and the value of each stored entry, in order."""
    starts, stops = (X.starts[:-1], X.starts[1:]) if rows is None else (X.starts[rows], X.starts[rows + 1])
    lengths = stops - starts
    visits = np.repeat(np.arange(len(lengths)), lengths)
    places = np.arange(len(visits)) + (stops - np.cumsum(lengths))[visits]
    return visits, X.columns[places], X.values[places].astype(np.float64)


def is_canonical(X: Matrix) -> bool:
    if not isinstance(X, Csr):
        return True
    starts = X.starts
    if starts[0] < 0 or starts[-1] > min(len(X.columns), len(X.values)) or (starts[1:] < starts[:-1]).any():
        return False
    columns = X.columns[starts[0] : starts[-1]]
    rises = np.ones(len(columns) + 1, bool)
    rises[1:-1] = columns[1:] > columns[:-1]
    rises[starts - starts[0]] = True
    return bool(rises.all() and columns.min(initial=0) >= 0 and columns.max(initial=0) < X.shape[1])


def non_zeros(X: Matrix, i: int) -> tuple[Array, Floats]:
    """The columns and the values of row i's non-zeros."""
    if not isinstance(X, Csr):
        columns = np.flatnonzero(X[i])
        return columns, X[i, columns].astype(np.float64)
    stored = X.starts[i] + np.flatnonzero(X.values[X.starts[i] : X.starts[i + 1]])
    return X.columns[stored], X.values[stored].astype(np.float64)


def with_centred(scaling: Scaling, columns: Array, values: Floats) -> tuple[Array, Floats]:
    """A sparse row's columns and values, with a zero for each centred column that it lacks."""
    covered = np.union1d(columns, scaling.centred)
    filled = np.zeros(len(covered))
    filled[np.searchsorted(covered, columns)] = values
    return covered, filled
