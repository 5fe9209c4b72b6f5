"""Passes over X that learn nothing, in NumPy: the columns' statistics and limits, and the rows' lengths."""

import numpy as np

from ..arithmetic import running_total
from ..rows import entries
from ..types import FEWEST_VALUES, Array, Csr, Floats, Indices, Matrix
from .scoring import chunks


def _without_wild_values(values: Floats, typical: Floats, reach: Floats) -> Floats:
    return np.where((reach > 0) & (np.abs(values - typical) > reach) & np.isfinite(values), typical, values)


def _non_zeros(X: Matrix, rows: Indices | None) -> tuple[Array, Array, Floats]:
    """The visit, the column and the value of each non-zero, in order."""
    if isinstance(X, Csr):
        visits, columns, values = entries(X, rows)
        return visits[values != 0], columns[values != 0], values[values != 0]
    picked = X if rows is None else X[rows]
    visits, columns = np.nonzero(picked)
    return visits, columns, picked[visits, columns].astype(np.float64)


@np.errstate(all="ignore")
def add_statistics(X: Matrix, rows: Indices | None, statistics: Floats, limits: Floats | None = None) -> None:
    count, first, total, squares = statistics
    if isinstance(X, Csr):
        _, columns, values = _non_zeros(X, rows)
        if limits is not None:
            values = _without_wild_values(values, *limits[:, columns])
        unseen = count[columns] == 0
        new, places = np.unique(columns[unseen], return_index=True)
        first[new] = values[unseen][places]
        offsets = values - first[columns]
        np.add.at(count, columns, 1.0)
        np.add.at(total, columns, offsets)
        np.add.at(squares, columns, offsets * offsets)
        return
    for _, chunk in chunks(X, rows):
        present = chunk != 0
        if limits is not None:
            chunk = _without_wild_values(chunk, *limits)
        new = np.flatnonzero((count == 0) & present.any(axis=0))
        first[new] = chunk[present[:, new].argmax(axis=0), new]
        offsets = np.where(present, chunk - first, 0.0)
        count += present.sum(axis=0)
        total[:] = running_total(np.vstack([total, offsets]))
        squares[:] = running_total(np.vstack([squares, offsets * offsets]))


@np.errstate(all="ignore")
def column_limits(X: Matrix, rows: Indices | None, reach_factor: float, limits: Floats) -> None:
    _, columns, values = _non_zeros(X, rows)
    order = np.lexsort((values, columns))
    used, starts, counts = np.unique(columns[order], return_index=True, return_counts=True)
    used, starts, counts = (array[counts >= FEWEST_VALUES] for array in (used, starts, counts))
    rank = np.minimum(4, 1 + counts // 32)
    low, high = values[order[starts + rank]], values[order[starts + counts - 1 - rank]]
    limits[:, used] = low * 0.5 + high * 0.5, reach_factor * np.where(high > low, high - low, np.abs(high))


@np.errstate(all="ignore")
def squared_lengths(X: Matrix, rows: Indices | None, lengths: Floats) -> None:
    visits, _, values = _non_zeros(X, rows)
    lengths[:] = np.bincount(visits, values * values, len(lengths))  # bincount adds in order
