"""Rows of features from numbers and category codes, and each column's share of a score."""

import numpy as np

from ...table_types import Layout
from ...types import Array, Floats, Indices


def _entries(cells: Floats, layout: Layout) -> tuple[Array, Floats]:
    """The features and the values of each row, side by side. A value of zero is no entry."""
    entries: list[tuple[Array, Array]] = []
    for x, (first, n_knots, flag), bounds, knots in zip(cells, *layout[:3], strict=True):
        if n_knots < 0:
            entries.append((first + np.maximum(x, 0).astype(np.int32), x >= 0))
            continue
        low, high, fill, centre = bounds
        is_missing = np.isnan(x)
        x = np.clip(np.where(is_missing, fill, x), low, high)
        entries.append((np.full(len(x), first), x - centre))
        if n_knots:
            k = np.searchsorted(knots[1 : n_knots - 1], x, "right")
            along = (x - knots[k]) / (knots[k + 1] - knots[k])
            entries += [(first + 1 + k, 1 - along), (first + 2 + k, along)]
        if flag >= 0:
            entries.append((np.full(len(x), flag), is_missing))
    features, values = (np.column_stack(side) for side in zip(*entries, strict=True))
    return features, values * layout.heights[features]


def fill_dense(cells: Floats, layout: Layout, out: Array) -> None:
    """Write the features of `cells`, which has a row for each part, into a matrix of zeros."""
    np.put_along_axis(out, *_entries(cells, layout), axis=1)


def fill_sparse(cells: Floats, layout: Layout, values: Array, columns: Indices, starts: Indices) -> None:
    """Write the same features as sparse rows. `values` and `columns` have room for every row's most entries."""
    features, exact = _entries(cells, layout)
    kept = exact.astype(values.dtype) != 0
    starts[0], starts[1:] = 0, np.cumsum(kept.sum(axis=1))
    values[: starts[-1]], columns[: starts[-1]] = exact[kept], features[kept]


def add_shares(values: Array, columns: Array, starts: Array, owners: Indices, weights: Floats, shares: Floats) -> None:
    """Add each entry of sparse rows, times its weights, to the shares of the column that owns its feature."""
    rows = np.repeat(np.arange(len(shares)), np.diff(starts))
    values, columns = values[: len(rows)], columns[: len(rows)]
    for k in range(weights.shape[1]):
        np.add.at(shares[:, :, k], (rows, owners[columns]), values * weights[columns, k])
