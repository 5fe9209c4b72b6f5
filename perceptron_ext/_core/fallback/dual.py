"""The dual form's inner loops in NumPy."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..arithmetic import running_total
from ..kernels import BATCH_ROWS, BATCH_VALUES, GROUP, LONGEST, SupportRows, kernel_values
from ..rows import entries
from ..types import Array, Csr, Examples, Floats, Indices, Matrix

if TYPE_CHECKING:
    from .training import Learner


class KernelBlock:
    FEWEST_ROWS = 2048  # the rows that make a call worth its overhead

    def __init__(self, X: Matrix, rows: Indices | None, support: SupportRows, keep: bool, cache: Floats | None) -> None:
        self.X, self.support, self.picked = X, support, rows is not None
        self.n_slots = 0 if cache is None else len(cache)
        self.rows = np.arange(X.shape[0], dtype=np.int32) if rows is None else rows
        self.cache: dict[int, Floats] = {}
        self.layout = self._lay_out(self.rows) if keep and support.kernel != "precomputed" else None

    @np.errstate(all="ignore")
    def _lay_out(self, rows: Indices) -> tuple[Array, Floats, Floats]:
        """The columns that these rows use, the rows' values in each, and their squared lengths."""
        if isinstance(self.X, Csr):
            visits, columns, values = entries(self.X, rows)
            used = np.unique(columns)
            places = used.searchsorted(columns)
            laid_out = np.zeros((len(used), len(rows)))
            laid_out[places, visits] = values
        else:
            used, laid_out = np.arange(self.X.shape[1]), np.ascontiguousarray(self.X[rows].T)
        lengths = running_total(laid_out * laid_out)
        if not (lengths <= LONGEST).all():
            raise FloatingPointError
        return np.concatenate([used, [self.X.shape[1]]]), laid_out, lengths

    def _values(self, row: int, layout: tuple[Array, Floats, Floats] | None) -> Floats:
        """The kernel of one support row with the laid-out rows."""
        if layout is None:
            if not isinstance(self.X, Csr):
                return self.X[row].astype(np.float64)
            _, columns, values = entries(self.X, np.array([row], np.int32))
            return np.bincount(columns, values, len(self.rows)).astype(np.float64)
        (used, laid_out, lengths), (values, columns, starts, _) = layout, self.support.rows
        own = slice(starts.item(row), starts.item(row + 1))
        places = used.searchsorted(columns[own])
        shared = used[places] == columns[own]
        places, values = places[shared], values[own][shared]
        if len(lengths) < 256:
            dots = running_total(laid_out[places] * values[:, None])
        else:
            dots = np.zeros(len(lengths))
            for place, value in zip(places.tolist(), values.tolist(), strict=True):
                dots += laid_out[place] * value
        return kernel_values(self.support, dots, lengths, self.support.lengths[row])

    @np.errstate(all="ignore")
    def add(self, terms: Array, scores: Floats) -> None:
        listed, n = terms.tolist(), len(self.rows)
        if self.layout or self.support.kernel == "precomputed":
            self._add(listed, self.layout, scores[:, :n], self.n_slots)
            return
        size = max(GROUP, min(BATCH_ROWS, BATCH_VALUES // self.X.shape[1]))
        if isinstance(self.X, Csr):  # few columns of a wide matrix are in use at a time
            size = max(size, math.isqrt(BATCH_VALUES * n // max(1, int(np.diff(self.X.starts)[self.rows].sum()))))
        for start in range(0, n, size):
            self._add(
                listed, self._lay_out(self.rows[start : start + size]), scores[:, start : min(start + size, n)], 0
            )

    def _add(
        self,
        terms: list[tuple[int, int, float]],
        layout: tuple[Array, Floats, Floats] | None,
        scores: Floats,
        room: int,
    ) -> None:
        previous = None
        for row, k, coefficient in terms:
            if row != previous:
                previous, values = row, self.cache[row] if row in self.cache else self._values(row, layout)
                if len(self.cache) < room:
                    self.cache[row] = values
            scores[k] += coefficient * values

    @np.errstate(all="ignore")
    def train(self, learner: "Learner", examples: Examples, step: int, scores: Floats, log: Array) -> tuple[int, ...]:
        _, labels, weights, rows = examples
        bias, one, logged = learner.parameters.weights[-1], np.ones(1), 0
        learner.mistakes = learner.updates = 0
        assert rows is not None
        for visit, (i, label) in enumerate(zip(rows.tolist(), labels[rows].tolist(), strict=True)):
            own = (scores[:, visit if self.picked else i] + bias).tolist()
            if not all(map(math.isfinite, own)):
                raise FloatingPointError
            weight = 1.0 if weights is None else weights.item(i)
            rates = learner.learn(one, rows[visit : visit + 1], own, label, weight, step + visit)
            if terms := [(i, k, rate) for k, rate in rates]:
                self._add(terms, self.layout, scores[:, : len(self.rows)], self.n_slots)
                if self.picked:
                    log[logged : logged + len(terms)] = terms
                    logged += len(terms)
        return learner.mistakes, learner.updates, logged
