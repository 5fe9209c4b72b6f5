"""Rows of features from numbers and category codes, and each column's share of a score."""

import numpy as np

from ...table_types import Layout
from ...types import Array, Floats, Indices


def encode(cells: Floats, layout: Layout, values: Array, columns: Indices) -> None:
    """Write the entries of each row. `cells` has a row for each part, and a column for each row of the table."""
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
    for entry, (features, unscaled) in enumerate(entries):
        values[:, entry], columns[:, entry] = unscaled * layout.heights[features], features


def scatter(values: Array, columns: Indices, out: Array) -> None:
    """Write each row's entries into a dense matrix of zeros."""
    np.put_along_axis(out, columns, values, axis=1)


def add_shares(values: Array, columns: Array, starts: Array, owners: Indices, weights: Floats, shares: Floats) -> None:
    """Add each entry of sparse rows, times its weights, to the shares of the column that owns its feature."""
    rows = np.repeat(np.arange(len(shares)), np.diff(starts))
    values, columns = values[: len(rows)], columns[: len(rows)]
    for k in range(weights.shape[1]):
        np.add.at(shares[:, :, k], (rows, owners[columns]), values * weights[columns, k])
