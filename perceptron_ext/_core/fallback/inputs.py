"""The loops that check and convert a caller's input, in NumPy."""

import numpy as np

from ..types import Array, Csr, Indices, Matrix


def sort_rows(X: Csr, values: Array, columns: Array) -> None:
    part = slice(X.starts[0], X.starts[-1])
    rows = np.repeat(np.arange(X.shape[0], dtype=np.int64), np.diff(X.starts))
    order = np.argsort(rows * X.shape[1] + X.columns[part], kind="stable")
    values[part], columns[part] = X.values[part][order], X.columns[part][order]


def within(X: Matrix, low: float, high: float) -> bool:
    size = np.abs(X.values[X.starts[0] : X.starts[-1]] if isinstance(X, Csr) else X, dtype=np.float64)
    return bool(((size == 0) | ((low <= size) & (size <= high))).all())


def factorize(items: Array, codes: Indices, firsts: Indices) -> int:
    keys = items.view(f"u{items.itemsize}" if items.itemsize in (1, 2, 4, 8) else f"V{items.itemsize}")
    distinct, places = np.unique(keys, return_index=True)
    if len(distinct) > len(firsts):
        return -1
    firsts[: len(places)] = np.sort(places)
    numbers = np.searchsorted(firsts[: len(places)], places)
    for start in range(0, len(keys), 2**14):
        codes[start : start + 2**14] = numbers[np.searchsorted(distinct, keys[start : start + 2**14])]
    return len(places)


def compact_columns(columns: Array, width: int, ranks: Array, used: Indices, counts: Indices) -> int:
    distinct, found = np.unique(columns, return_counts=True)
    ranks[:], used[: len(distinct)], counts[: len(distinct)] = distinct.searchsorted(columns), distinct, found
    return len(distinct)
