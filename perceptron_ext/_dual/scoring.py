"""Sums of kernel terms for many rows, cut up for threads and for Ctrl-C. The cuts never change a result."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._core.arithmetic import finite
from .._core.kernels import GROUP, TERM, SupportRows
from .._core.types import Array, Floats, Indices, Matrix, Scaling
from .._threads import for_each, threads_worth
from .._training.chunks import CONVERTED
from .._validation.features import row_range, row_width
from .rows import scaled

if TYPE_CHECKING:
    from .._core.interface import Backend

#: The work of one call to the inner loops, in multiplications, and the work that pays for waking a thread.
CHUNK_WORK, THREAD_WORK = 2**27, 2**23


def value_cost(support_rows: SupportRows) -> int:
    """About what one kernel value costs, in multiplications."""
    return row_width(support_rows.rows) + {"rbf": 24, "poly": 4 + support_rows.degree}.get(support_rows.kernel, 4)


def threads_for(work: int, n_jobs: int | None) -> int:
    return threads_worth(work, THREAD_WORK, n_jobs)


def in_groups(n: int) -> int:
    return -(-n // GROUP) * GROUP


def on_cache_line(room: Floats) -> Floats:
    """A view that starts on a cache line, and is 8 values shorter."""
    start = -room.__array_interface__["data"][0] // 8 % 8
    return room[start : start + len(room) - 8]


def zero_scores(n_classifiers: int, n_rows: int) -> Floats:
    """Room for each classifier's scores, spaced so that they do not compete for the same places in a CPU's cache."""
    size = n_classifiers * (in_groups(n_rows) + 8)
    return (np.zeros(size) if n_rows < 256 else on_cache_line(np.zeros(size + 8))).reshape(n_classifiers, -1)


def as_terms(coefficients: Floats) -> Array:
    """The non-zeros of an array that has a row for each support row, row by row."""
    (places,) = (coefficients != 0).ravel().nonzero()
    terms = np.empty(len(places), TERM)
    terms["row"], terms["classifier"] = np.divmod(places, coefficients.shape[1])
    terms["coefficient"] = coefficients.take(places)
    return terms


def term_chunks(terms: Array, cost: int) -> Iterator[Array]:
    """The terms in order, as many at a time as make a chunk if each has this cost. Never nothing at all."""
    size = 1 + CHUNK_WORK // cost
    return (terms[start : start + size] for start in range(0, max(1, len(terms)), size))


def kernel_scores(
    backend: "Backend",
    support_rows: SupportRows,
    terms: Array,
    bias: Floats,
    X: Matrix,
    rows: Indices | None,
    scaling: Scaling | None,
    n_jobs: int | None,
) -> Floats:
    """The defined scores, one row for each of X's: the terms added in order, then the bias.

    X is scaled already if there is no `scaling`. Raises FloatingPointError if a score is not finite.
    """
    n, cost, width = X.shape[0] if rows is None else len(rows), value_cost(support_rows), row_width(X)
    row_cost = min(len(terms), support_rows.rows.shape[0]) * cost + 2 * len(terms) + 32 * width
    n_threads = threads_for(n * row_cost, n_jobs)
    size = min(
        max(CHUNK_WORK // row_cost, backend.KernelBlock.FEWEST_ROWS), -(-n // (2 * n_threads)) if n_threads > 1 else n
    )
    size = in_groups(max(1, min(size, CONVERTED // 8 // (width + len(bias) + len(scaling.centred if scaling else ())))))
    out = np.empty((n, len(bias)))

    def fill(start: int) -> None:
        part = out[start : start + size]
        some, numbers = (row_range(X, start, start + size), None) if rows is None else (X, rows[start : start + size])
        if scaling:
            some, numbers = scaled(some, numbers, scaling), None
        block, sums = backend.KernelBlock(some, numbers, support_rows, False, None), zero_scores(len(bias), len(part))
        for chunk in term_chunks(terms, in_groups(len(part)) * cost // 2):
            block.add(chunk, sums)
        add_bias(sums, bias, part)

    if 0 < n <= size:
        fill(0)
    else:
        for_each(fill, range(0, n, size), n_threads)
    return out


@np.errstate(all="ignore")
def add_bias(sums: Floats, bias: Floats, out: Floats) -> Floats:
    return finite(np.add(sums[:, : len(out)].T, bias, out=out))
