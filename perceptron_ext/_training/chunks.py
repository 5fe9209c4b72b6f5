"""Cuts work on X into chunks short enough for Ctrl-C. Where the cuts fall never changes a result."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from .._core.types import Csr, Examples, Matrix
from .._validation.features import Columns, is_native, row_range, row_width, to_native

if TYPE_CHECKING:
    from .._core.interface import Backend

#: The work of one chunk, in multiplications: some tens of milliseconds at worst. The fallback sees Ctrl-C anyway.
CHUNK_WORK = 2**26
#: The most values that are converted at a time.
CONVERTED = 2**20
#: The fewest dense rows in a chunk of training. The inner loops look for Ctrl-C by themselves if those take long.
FEWEST_TRAINED = 1024


def row_cost(X: Matrix | Columns, n_classifiers: int) -> int:
    """About what a row costs, in multiplications. A sparse value may miss the cache."""
    if isinstance(X, Csr):
        return 32 + 2 * row_width(X) * (8 + n_classifiers)
    return 32 + (X.shape[1] + 8) * n_classifiers


def n_visits(examples: Examples) -> int:
    return len(examples.labels if examples.rows is None else examples.rows)


def total_weight(examples: Examples, start: float = 0.0) -> float:
    """`start` plus the weights of the visited rows, added in order."""
    weights, n = examples.sample_weight, n_visits(examples)
    if not n or (weights is None and start.is_integer()):
        return start + n
    terms = np.ones(n) if weights is None else weights.copy() if examples.rows is None else weights[examples.rows]
    with np.errstate(over="ignore"):
        terms[0] += start
        return np.add.accumulate(terms, out=terms).item(-1)


def visits(examples: Examples, start: int, stop: int) -> Examples:
    """Some of the visits, with no copy."""
    X, labels, weights, rows = examples
    if rows is not None:
        return Examples(X, labels, weights, rows[start:stop])
    return Examples(row_range(X, start, stop), labels[start:stop], None if weights is None else weights[start:stop])


def chunks(
    examples: Examples, n_classifiers: int, longest: int = CHUNK_WORK, training: bool = False
) -> Iterable[Examples]:
    """The examples in order, in chunks that the inner loops can read. Rows of another type are converted."""
    native, n = is_native(examples.X), n_visits(examples)
    size = max(4, CHUNK_WORK // row_cost(examples.X, n_classifiers))
    if training and not isinstance(examples.X, Csr):
        size = max(size, FEWEST_TRAINED)  # each call copies the weights, so it needs enough rows to pay for that
    size = min(longest, size if native else min(size, 1 + CONVERTED // row_width(examples.X)))
    if native and 0 < n <= size:
        return (examples,)
    pieces = (visits(examples, start, start + size) for start in range(0, n, size))
    return pieces if native else map(readable, pieces)


def readable(examples: Examples) -> Examples:
    """The examples themselves if the inner loops can read them, else a converted copy of the visited rows."""
    X, labels, weights, rows = examples
    if isinstance(X, Csr) or is_native(X):
        return examples
    picked = slice(None) if rows is None else rows
    return Examples(to_native(X[picked]), labels[picked], None if weights is None else weights[picked])


def shuffled(examples: Examples, backend: "Backend", seed: int | None, epoch: int) -> Examples:
    """The examples in this epoch's order."""
    if seed is None:
        return examples
    order = np.empty(n_visits(examples), np.int32)
    backend.shuffle(order, examples.rows, seed, epoch)
    return Examples(examples.X, examples.labels, examples.sample_weight, order)
