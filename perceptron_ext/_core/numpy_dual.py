"""The dual form's inner loops in NumPy, and the values that they share with the compiled ones."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .numpy_rows import entries, running_total
from .numpy_rule import judge
from .seam import Array, Csr, Examples, Floats, Indices, Matrix

if TYPE_CHECKING:
    from .numpy_loops import Learner

KERNELS = ("linear", "poly", "rbf", "precomputed")
#: A term adds `coefficient` times the kernel with one row of the basis to one classifier's score.
TERM = np.dtype([("row", np.int32), ("classifier", np.int32), ("coefficient", np.float64)])
#: A panel reads and writes scores in whole groups of this many.
GROUP = 32
#: A row's squared length is at most this, so that no squared distance overflows.
LONGEST = 2.0**1000
#: The most rows that are laid out at a time, and the most values.
BATCH_ROWS, BATCH_VALUES = 2**14, 2**20

LOG2_E, LN2_HIGH, LN2_LOW = 1.4426950408889634, 0.6931471803691238, 1.9082149292705877e-10
#: Adding this rounds a small number to a whole one, k, and leaves the exponent bits of 2 ** k at the low end.
ROUNDER = 1.5 * 2**52 + 1023
TAYLOR = tuple(1 / math.factorial(n) for n in range(14))


class Basis(NamedTuple):
    """A kernel, and the scaled rows that terms refer to: float64 values, int32 indices, and their squared lengths."""

    kernel: str
    gamma: float
    degree: int
    coef0: float
    rows: Csr
    lengths: Floats


def exp(x: Floats) -> Floats:
    """e ** x for x ≤ 0, as 2 ** k times Taylor's series at r = x - k ln 2. Below -708.75 it is 0.

    The even and the odd powers are two chains, which a CPU works on side by side.
    """
    x = np.maximum(x, -709.0)
    rounded = x * LOG2_E + ROUNDER
    k = rounded - ROUNDER
    r = (x - k * LN2_HIGH) - k * LN2_LOW
    square = r * r
    even, odd = TAYLOR[12] * square, TAYLOR[13] * square
    for n in (10, 8, 6, 4):
        even, odd = (even + TAYLOR[n]) * square, (odd + TAYLOR[n + 1]) * square
    series = (((odd + TAYLOR[3]) * r + (even + TAYLOR[2])) * square + r) + 1
    return series * (rounded.view(np.uint64) << np.uint64(52)).view(np.float64)


def kernel_values(basis: Basis, dots: Floats, lengths: Floats, other_lengths: Floats) -> Floats:
    """The kernel of pairs of rows, from their dot products and squared lengths."""
    if basis.kernel == "rbf":
        return exp(np.maximum((lengths + other_lengths) - (dots + dots), 0) * -basis.gamma)
    if basis.kernel == "poly":
        base = dots = dots * basis.gamma + basis.coef0
        for _ in range(basis.degree - 1):
            dots = dots * base
    return dots


def squared_lengths(rows: Csr) -> Floats:
    values, _, starts, (n, _) = rows
    lengths, size = np.empty(n), 1 + BATCH_VALUES * n // (len(values) + 1)
    for first in range(0, n, size):
        ends = starts[first : first + size + 1]
        some, visits = values[ends[0] : ends[-1]], np.arange(len(ends) - 1).repeat(ends[1:] - ends[:-1])
        lengths[first : first + size] = np.bincount(visits, some * some, len(ends) - 1)  # bincount adds in order
    return lengths


class Panel:
    FEWEST_ROWS = 2048  # the rows that make a call worth its overhead

    def __init__(self, X: Matrix, rows: Indices | None, basis: Basis, keep: bool, cache: Floats | None) -> None:
        self.X, self.basis, self.picked = X, basis, rows is not None
        self.n_slots = 0 if cache is None else len(cache)
        self.rows = np.arange(X.shape[0], dtype=np.int32) if rows is None else rows
        self.cache: dict[int, Floats] = {}
        self.layout = self._lay_out(self.rows) if keep and basis.kernel != "precomputed" else None

    @np.errstate(all="ignore")
    def _lay_out(self, rows: Indices) -> tuple[Array, Floats, Floats]:
        """The columns that these rows use, the rows' values in each, and their squared lengths."""
        if isinstance(self.X, Csr):
            visits, columns, values = entries(self.X, rows)
            used, places = np.unique(columns, return_inverse=True)
            table = np.zeros((len(used), len(rows)))
            table[places, visits] = values
        else:
            used, table = np.arange(self.X.shape[1]), np.ascontiguousarray(self.X[rows].T)
        lengths = running_total(table * table)
        if not (lengths <= LONGEST).all():
            raise FloatingPointError
        return np.concatenate([used, [self.X.shape[1]]]), table, lengths

    def _values(self, row: int, layout: tuple[Array, Floats, Floats] | None) -> Floats:
        """The kernel of one row of the basis with the laid-out rows."""
        if layout is None:
            if not isinstance(self.X, Csr):
                return self.X[row].astype(np.float64)
            _, columns, values = entries(self.X, np.array([row], np.int32))
            return np.bincount(columns, values, len(self.rows)).astype(np.float64)
        (used, table, lengths), (values, columns, starts, _) = layout, self.basis.rows
        own = slice(starts.item(row), starts.item(row + 1))
        places = used.searchsorted(columns[own])
        shared = used[places] == columns[own]
        places, values = places[shared], values[own][shared]
        if len(lengths) < 256:
            dots = running_total(table[places] * values[:, None])
        else:
            dots = np.zeros(len(lengths))
            for place, value in zip(places.tolist(), values.tolist(), strict=True):
                dots += table[place] * value
        return kernel_values(self.basis, dots, lengths, self.basis.lengths[row])

    @np.errstate(all="ignore")
    def add(self, terms: Array, scores: Floats) -> None:
        listed, n = terms.tolist(), len(self.rows)
        if self.layout or self.basis.kernel == "precomputed":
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
        rule, bias, one, tally, logged = learner.rule, learner.tables.weights[-1], np.ones(1), [0, 0], 0
        assert rows is not None
        for visit, (i, label) in enumerate(zip(rows.tolist(), labels[rows].tolist(), strict=True)):
            own = (scores[:, visit if self.picked else i] + bias).tolist()
            if not all(map(math.isfinite, own)):
                raise FloatingPointError
            verdict = judge(rule, own, label, 0.0)
            assert verdict is not None
            if verdict[1]:
                rate = rule.eta0 if weights is None else rule.eta0 * weights.item(i)
                learner._update(one, rows[visit : visit + 1], verdict, rate, step + visit, tally)
                terms = [(i, k, sign * rate) for k, sign in verdict[1]]
                self._add(terms, self.layout, scores[:, : len(self.rows)], self.n_slots)
                if self.picked:
                    log[logged : logged + len(terms)] = terms
                    logged += len(terms)
        return tally[0], tally[1], logged
