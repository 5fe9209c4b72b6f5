"""Passes over X that learn nothing, in NumPy: checks, column statistics and scores."""

from collections.abc import Iterator

import numpy as np

from ..arithmetic import finite, running_total, winners
from ..rows import entries, is_canonical, non_zeros, with_centred
from ..types import FAR, SMALLEST_SCALE, Array, Csr, Floats, Indices, Matrix, NotCanonical, Scaling

CHUNK_VALUES = 2**16


def row_length_bound(X: Floats) -> float:
    """No less than the length of any row with a 1 for the bias."""
    values = X.ravel("K")
    return (float(values.dot(values)) + 1) ** 0.5


def slack_per_length(X: Floats, row_length: float) -> float:
    """Times the length of a classifier with its bias, this is the slack of any row of X: see quick.pxi.

    By Cauchy and Schwarz, the product of the lengths bounds Σ |x[j] w[j]| + |b|.
    """
    return 5 * (X.shape[1] + 2) * 2.0**-53 * row_length


def length_bound(weights: Floats) -> float:
    """No less than the length of any classifier in the table, even if its squares underflow."""
    values = weights.ravel()
    return float(values.dot(values)) ** 0.5 + 1e-150


def chunks(X: Array, rows: Indices | None) -> Iterator[tuple[slice, Floats]]:
    """Dense rows, a few at a time, as float64, each with its place among the visits."""
    size = max(64, CHUNK_VALUES // X.shape[1])
    for start in range(0, len(X if rows is None else rows), size):
        place = slice(start, start + size)
        yield place, np.asarray(X[place] if rows is None else X.take(rows[place], axis=0), np.float64)


def sort_rows(X: Csr, values: Array, columns: Array) -> None:
    part = slice(X.starts[0], X.starts[-1])
    order = np.argsort(
        np.repeat(np.arange(X.shape[0]) * X.shape[1], np.diff(X.starts)) + X.columns[part], kind="stable"
    )
    values[part], columns[part] = X.values[part][order], X.columns[part][order]


def within(X: Matrix, low: float, high: float) -> bool:
    size = np.abs(X.values[X.starts[0] : X.starts[-1]] if isinstance(X, Csr) else X, dtype=np.float64)
    return bool(((size == 0) | ((low <= size) & (size <= high))).all())


@np.errstate(all="ignore")
def observe(X: Matrix, rows: Indices | None, statistics: Floats) -> None:
    count, first, total, squares = statistics
    if isinstance(X, Csr):
        _, columns, values = entries(X, rows)
        columns, values = columns[values != 0], values[values != 0]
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
        new = np.flatnonzero((count == 0) & present.any(axis=0))
        first[new] = chunk[present[:, new].argmax(axis=0), new]
        offsets = np.where(present, chunk - first, 0.0)
        count += present.sum(axis=0)
        total[:] = running_total(np.vstack([total, offsets]))
        squares[:] = running_total(np.vstack([squares, offsets * offsets]))


@np.errstate(all="ignore")
def follow(X: Matrix, rows: Indices | None, statistics: Floats, scaling: Scaling | None) -> int:
    if scaling is None:
        observe(X, rows, statistics)
        return -1
    count, first, total, squares = statistics
    centre, factor, centred = scaling
    n_far_zeros = np.count_nonzero(np.abs(centre[centred] * factor[centred]) > FAR)
    for visit, i in enumerate(range(X.shape[0]) if rows is None else rows.tolist()):
        columns, values = non_zeros(X, i)
        new = count[columns] == 0
        if new.any():
            first[columns[new]] = values[new]
            usable = new & (np.abs(values) >= SMALLEST_SCALE)
            factor[columns[usable]] = 1 / np.abs(values[usable])
        offsets = values - first[columns]
        count[columns] += 1
        total[columns] += offsets
        squares[columns] += offsets * offsets
        if n_far_zeros:
            columns, values = with_centred(scaling, columns, values)
        if (np.abs((values - centre[columns]) * factor[columns]) > FAR).any():
            return visit
    return -1


def _dense_scores(X: Floats, weights: Floats) -> Floats:
    if len(X) * weights.shape[1] < 256:
        return running_total(X.T[:, :, None] * weights[:-1, None, :]) + weights[-1]
    scores = np.zeros((weights.shape[1], len(X)))
    for column, weight in zip(X.T, weights[:-1, :, None], strict=True):
        scores += weight * column
    return scores.T + weights[-1]


class Scorer:
    def __init__(self, weights: Floats, sums: Floats | None, names: Array) -> None:
        self.weights, self.sums, self.names = weights, sums, names

    def _table(self, per_step: float, rows: Array | slice | int = slice(None)) -> Floats:
        return self.weights[rows] if self.sums is None else self.weights[rows] - self.sums[rows] * per_step

    def _sparse_scores(self, X: Csr, rows: Indices | None, per_step: float) -> Floats:
        if rows is None and not is_canonical(X):
            raise NotCanonical
        visits, columns, values = entries(X, rows)
        n = X.shape[0] if rows is None else len(rows)
        # bincount adds its weights one by one, in order.
        dots = [np.bincount(visits, values * weights, n) for weights in self._table(per_step, columns).T]
        return finite(np.stack(dots, axis=1) + self._table(per_step, -1))

    @np.errstate(all="ignore")
    def scores(self, X: Matrix, rows: Indices | None, per_step: float, out: Floats) -> None:
        out = out.reshape(len(out), self.weights.shape[1])
        if isinstance(X, Csr):
            out[:] = self._sparse_scores(X, rows, per_step)
            return
        weights = self._table(per_step)
        for place, chunk in chunks(X, rows):
            out[place] = finite(_dense_scores(chunk, weights))

    @np.errstate(all="ignore")
    def classify(self, X: Matrix, rows: Indices | None, per_step: float, out: Array) -> None:
        out = out.view(np.int64)
        if isinstance(X, Csr):
            out[:] = self.names[winners(self._sparse_scores(X, rows, per_step))]
            return
        weights = self._table(per_step)
        length = length_bound(weights)
        for place, chunk in chunks(X, rows):
            scores, slack = (
                chunk @ weights[:-1] + weights[-1],
                slack_per_length(chunk, row_length_bound(chunk)) * length,
            )
            if weights.shape[1] == 1:
                doubtful = ~(np.abs(scores[:, 0]) > slack)
            else:
                doubtful = (scores.max(axis=1, keepdims=True) - scores > slack).sum(axis=1) != weights.shape[1] - 1
            if doubtful.any():
                scores[doubtful] = finite(_dense_scores(chunk[doubtful], weights))
            out[place] = self.names[winners(scores)]
