"""Scores for many rows, in NumPy. `predict` takes quick ones from BLAS wherever they leave no doubt."""

from collections.abc import Iterator

import numpy as np

from ..arithmetic import finite, running_total, winners
from ..rows import entries, is_canonical
from ..types import Array, Csr, Floats, Indices, Matrix, NotCanonical

CHUNK_VALUES = 2**16


def row_length_bound(X: Floats) -> float:
    """No less than the length of any row with a 1 for the bias."""
    values = X.ravel("K")
    return (float(values.dot(values)) + 1) ** 0.5


def error_per_length(X: Floats, row_length: float) -> float:
    """Times the length of a classifier with its bias, this bounds the error of any row's quick score.

    compiled/fast/quick_score.pxd derives it. By Cauchy and Schwarz, the product of the lengths bounds its M.
    """
    return 5 * (X.shape[1] + 2) * 2.0**-53 * row_length


def length_bound(weights: Floats) -> float:
    """No less than the length of any classifier, even if its squares underflow."""
    values = weights.ravel()
    return float(values.dot(values)) ** 0.5 + 1e-150


def chunks(X: Array, rows: Indices | None) -> Iterator[tuple[slice, Floats]]:
    """Dense rows, a few at a time, as float64, each with its place among the visits."""
    size = max(64, CHUNK_VALUES // X.shape[1])
    for start in range(0, len(X if rows is None else rows), size):
        place = slice(start, start + size)
        yield place, np.asarray(X[place] if rows is None else X.take(rows[place], axis=0), np.float64)


def _dense_scores(X: Floats, weights: Floats) -> Floats:
    if len(X) * weights.shape[1] < 256:
        return running_total(X.T[:, :, None] * weights[:-1, None, :]) + weights[-1]
    scores = np.zeros((weights.shape[1], len(X)))
    for column, weight in zip(X.T, weights[:-1, :, None], strict=True):
        scores += weight * column
    return scores.T + weights[-1]


class Scorer:
    def __init__(self, weights: Floats, sums: Floats | None, labels: Array) -> None:
        self.weights, self.sums, self.labels = weights, sums, labels

    def _weights_at(self, per_step: float, rows: Array | slice | int = slice(None)) -> Floats:
        return self.weights[rows] if self.sums is None else self.weights[rows] - self.sums[rows] * per_step

    def _sparse_scores(self, X: Csr, rows: Indices | None, per_step: float) -> Floats:
        if rows is None and not is_canonical(X):
            raise NotCanonical
        visits, columns, values = entries(X, rows)
        n = X.shape[0] if rows is None else len(rows)
        # bincount adds its weights one by one, in order.
        dots = [np.bincount(visits, values * weights, n) for weights in self._weights_at(per_step, columns).T]
        return finite(np.stack(dots, axis=1) + self._weights_at(per_step, -1))

    @np.errstate(all="ignore")
    def scores(self, X: Matrix, rows: Indices | None, per_step: float, out: Floats) -> None:
        out = out.reshape(len(out), self.weights.shape[1])
        if isinstance(X, Csr):
            out[:] = self._sparse_scores(X, rows, per_step)
            return
        weights = self._weights_at(per_step)
        for place, chunk in chunks(X, rows):
            out[place] = finite(_dense_scores(chunk, weights))

    @np.errstate(all="ignore")
    def classify(self, X: Matrix, rows: Indices | None, per_step: float, out: Array) -> None:
        out = out.view(np.int64)
        if isinstance(X, Csr):
            out[:] = self.labels[winners(self._sparse_scores(X, rows, per_step))]
            return
        weights = self._weights_at(per_step)
        length = length_bound(weights)
        for place, chunk in chunks(X, rows):
            scores, bound = (
                chunk @ weights[:-1] + weights[-1],
                error_per_length(chunk, row_length_bound(chunk)) * length,
            )
            if weights.shape[1] == 1:
                doubtful = ~(np.abs(scores[:, 0]) > bound)
            else:
                doubtful = (scores.max(axis=1, keepdims=True) - scores > bound).sum(axis=1) != weights.shape[1] - 1
            if doubtful.any():
                scores[doubtful] = finite(_dense_scores(chunk[doubtful], weights))
            out[place] = self.labels[winners(scores)]
