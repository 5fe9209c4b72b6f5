"""Rows as a kernel sees them: centred and scaled."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from .._core.rows import entries
from .._core.types import Csr, Examples, Floats, Indices, Matrix, Scaling
from .._training.chunks import CONVERTED, chunks, n_visits, readable
from .._training.sampling import sample
from .._training.scaling import Moments
from .._training.survey import SAMPLE_ROWS, find_limits, statistics_of
from .._validation.features import row_width
from .._validation.settings import Settings
from ..exceptions import InputError

if TYPE_CHECKING:
    from .._core.interface import Backend

MAX_VALUES = 2**31 - 1


def as_scaling(centre: Floats, factor: Floats) -> Scaling:
    return Scaling(centre, factor, np.flatnonzero(centre != 0).astype(np.int32))


@np.errstate(all="ignore")
def learn_scaling(
    examples: Examples, settings: Settings, kernel: str, robust: bool, backend: "Backend"
) -> tuple[Scaling, float | None]:
    """`Perceptron`'s scaling and, if it is `robust` against wild values, the mean squared length of a row without them.

    The Gaussian kernel is the same after any shift, so its rows are always centred. That keeps the digits of a
    distance, which is found from lengths and a dot product.
    """
    n, d = n_visits(examples), examples.X.shape[1]
    centre, factor = np.zeros(d), np.zeros(d) if settings.scale else np.ones(d)
    if settings.scale:
        limits = find_limits(readable(sample(examples, SAMPLE_ROWS)), n, backend) if robust else None
        moments = Moments(statistics_of(examples, limits, backend), n)
        scales = moments.scaled(settings.fit_intercept or kernel == "rbf", robust, strict=True)
        centre[scales.columns], factor[scales.columns] = scales.centre, scales.factor
        return as_scaling(centre, factor), scales.squared_length if robust else None
    if kernel == "rbf":
        count, first, total, _ = statistics_of(examples, None, backend)
        dense = np.flatnonzero(count > n / 2)
        centre[dense] = first[dense] + total[dense] / count[dense]
    return as_scaling(centre, factor), None


@np.errstate(all="ignore")
def scaled(X: Matrix, rows: Indices | None, scaling: Scaling) -> Matrix:
    """(x - centre) * factor, in new arrays of the types that a kernel block reads. Sparse rows are never blown up."""
    centre, factor, centred = scaling
    if not isinstance(X, Csr):
        result = np.subtract(X if rows is None else X[rows], centre, dtype=np.float64, order="C")
        result *= factor
        return result
    n = X.shape[0] if rows is None else len(rows)
    visits, columns, values = entries(X, rows)
    if n * X.shape[1] <= 3 * len(values):  # as small dense as sparse
        dense = np.zeros((n, X.shape[1]))
        dense[visits, columns] = values
        return scaled(dense, None, scaling)
    if len(centred):  # a row that has no value in such a column gets one
        block, found = np.zeros((n, len(centred))), centre[columns] != 0
        block[visits[found], centred.searchsorted(columns[found])] = values[found]
        visits = np.append(visits[~found], np.arange(n).repeat(len(centred)))
        columns, values = np.append(columns[~found], np.tile(centred, n)), np.append(values[~found], block)
        order = np.argsort(visits.astype(np.int64) * X.shape[1] + columns, kind="stable")
        visits, columns, values = visits[order], columns[order], values[order]
    values = (values - centre[columns]) * factor[columns]
    kept = values != 0
    starts = visits[kept].searchsorted(np.arange(n + 1))
    return Csr(values[kept], columns[kept].astype(np.int32), starts.astype(np.int32), (n, X.shape[1]))


def _non_zeros(X: Matrix) -> Csr:
    if isinstance(X, Csr):
        return X
    (n, d), places = X.shape, np.flatnonzero(X != 0)
    starts = places.searchsorted(np.arange(0, n * d + 1, d, dtype=np.int64))
    columns = np.tile(np.arange(d, dtype=np.int32), n)
    if len(places) == n * d:
        return Csr(X.ravel(), columns, starts.astype(np.int32), (n, d))
    return Csr(X.take(places), columns.take(places), starts.astype(np.int32), (n, d))


def scaled_non_zeros(examples: Examples, scaling: Scaling) -> Csr:
    """The scaled examples as sparse rows, made a chunk at a time."""
    size = 1 + CONVERTED // (row_width(examples.X) + len(scaling.centred))
    pieces = [_non_zeros(scaled(piece.X, piece.rows, scaling)) for piece in chunks(examples, 1, size)]
    if len(pieces) == 1:
        return pieces[0]
    ends = list(itertools.accumulate((len(piece.values) for piece in pieces), initial=0))
    if ends[-1] > MAX_VALUES:
        raise InputError(
            f"X has {ends[-1]:,} non-zeros, and the limit with a kernel is {MAX_VALUES:,}. Use Perceptron."
        )
    values, columns, starts = np.empty(ends[-1]), np.empty(ends[-1], np.int32), [np.zeros(1, np.int32)]
    for piece, start, stop in zip(pieces, ends, ends[1:], strict=False):
        values[start:stop], columns[start:stop] = piece.values, piece.columns
        starts.append(piece.starts[1:] + np.int32(start))
    return Csr(values, columns, np.concatenate(starts), (sum(piece.shape[0] for piece in pieces), pieces[0].shape[1]))


def picked(X: Csr, rows: Indices) -> Csr:
    """A copy of some rows, given in increasing order."""
    kept, counts = np.zeros(X.shape[0], bool), X.starts[1:] - X.starts[:-1]
    kept[rows] = True
    places, starts = kept.repeat(counts), np.zeros(len(rows) + 1, np.int32)
    starts[1:] = counts[rows].cumsum()
    return Csr(X.values[places], X.columns[places], starts, (len(rows), X.shape[1]))
