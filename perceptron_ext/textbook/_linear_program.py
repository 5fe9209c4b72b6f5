"""The linear program behind `is_separable`.

Write z = y (x, 1) for each row. The program maximises t, subject to z · w >= t for every row and |w[j]| <= 1. If t is
positive, w is a separating line. If t is zero, the dual solution gives each row a share such that the z add up to
nothing, which says that a weighted mean of one class equals a weighted mean of the other (Gordan's theorem).

Neither a change of coordinates nor a positive factor on a row changes the answer, so both are used to keep the
solver's numbers near 1.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

from .._core.types import Floats

FIRST_ROWS = 500
TOLERANCE = 1e-9
MAX_RETRIES = 4
MAX_WHITENED_COLUMNS = 2000  # whitening makes the rows dense


class Candidate(NamedTuple):
    """Both certificates as the solver suggests them. At most one of them is valid."""

    weights: Floats
    bias: float
    rows: NDArray[np.intp]
    shares: Floats


def candidates(X: Any, signs: Floats) -> Iterator[Candidate]:
    """The solutions with each column divided by its range, and then by its typical size, which no outlier decides."""
    columns, centre, spread, Z = _standardised(X, signs)
    yield from _magnifying(Z, columns, centre, spread, X.shape[1])
    stored = sparse.csr_array(Z)
    stored.eliminate_zeros()
    typical = np.exp(np.bincount(stored.indices, np.log(np.abs(stored.data))) / np.bincount(stored.indices))
    yield from _magnifying(Z @ sparse.diags(1 / typical), columns, centre, spread * typical[:-1], X.shape[1])


def _magnifying(Z: Any, columns: NDArray[np.intp], centre: Floats, spread: Floats, width: int) -> Iterator[Candidate]:
    """Solve the program, and then again in coordinates that magnify what the solver could not resolve.

    The first retry whitens all the rows in use, which helps where columns nearly depend on each other. The later ones
    whiten the rows that hold the solution, which widens a narrow gap between them.
    """
    used = np.unique(np.linspace(0, Z.shape[0] - 1, max(FIRST_ROWS, 2 * len(columns))).astype(np.intp))
    transforms: list[Floats] = []
    for retry in range(MAX_RETRIES + 1):
        lengths = _dense(abs(Z).max(axis=1)).ravel()
        solution = _solve_on_few_rows(Z, lengths, used) if np.isfinite(lengths).all() else None
        if solution is None:
            return
        line, duals, used = solution
        for transform in reversed(transforms):
            line = transform @ line
        weights, support = np.zeros(width), duals > TOLERANCE / 1000
        weights[columns] = line[:-1] / spread
        rows = used[support]
        yield Candidate(weights, float(line[-1] - weights[columns] @ centre), rows, duals[support] / lengths[rows])
        if len(columns) > MAX_WHITENED_COLUMNS:
            return
        rows = rows if retry else used
        transforms.append(_whitening(_dense(Z[rows]) / lengths[rows, None]))
        Z = Z @ transforms[-1]


def _dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _standardised(X: Any, signs: Floats) -> tuple[NDArray[np.intp], Floats, Floats, Any]:
    """The columns that vary, the centre and the spread of each, and the rows z made from them.

    The centre is the point of a column's range that is nearest to zero, so a sparse column stays sparse.
    """
    low, high = _dense(X.min(axis=0)).ravel(), _dense(X.max(axis=0)).ravel()
    columns = np.flatnonzero(low < high)
    low, high = low[columns], high[columns]
    centre = np.clip(0.0, low, high)
    spread = np.maximum(high - centre, centre - low)
    if not sparse.issparse(X):
        return columns, centre, spread, np.column_stack([(X[:, columns] - centre) / spread * signs[:, None], signs])
    Z = X[:, columns]
    Z.data = (Z.data - centre[Z.indices]) / spread[Z.indices] * signs.repeat(np.diff(Z.indptr))
    return columns, centre, spread, sparse.csr_array(sparse.hstack([Z, signs[:, None]]))


def _solve_on_few_rows(Z: Any, lengths: Floats, used: NDArray[np.intp]) -> tuple[Floats, Floats, Any] | None:
    """The line, the dual solution and the rows that it is for; or None if the solver fails.

    A few rows decide the answer. So the solver gets the `used` rows, and then also those on which its line does worst.
    """
    while True:
        rows = sparse.diags(1 / lengths[used]) @ sparse.csr_array(Z[used])
        result = linprog(
            c=np.append(np.zeros(Z.shape[1]), -1),
            A_ub=sparse.hstack([-rows, np.ones((len(used), 1))]),
            b_ub=np.zeros(len(used)),
            bounds=[(-1, 1)] * Z.shape[1] + [(None, None)],
            method="highs",
            options={"primal_feasibility_tolerance": TOLERANCE, "dual_feasibility_tolerance": TOLERANCE},
        )
        if not result.success:
            return None
        line, least = result.x[:-1], result.x[-1]
        margins = Z @ line / lengths
        close = np.setdiff1d(np.flatnonzero(margins < least / 2), used)
        if least <= TOLERANCE or not len(close):
            return line, -result.ineqlin.marginals, used
        used = np.union1d(used, close[np.argsort(margins[close], kind="stable")[: len(used) // 2]])


def _whitening(rows: Floats) -> Floats:
    """The matrix that makes `rows` equally wide in each direction that they span."""
    _, widths, directions = np.linalg.svd(rows, full_matrices=False)
    stretches = 1 / np.maximum(widths / widths[0], np.finfo(np.float64).eps)
    others = np.linalg.qr(directions.T, mode="complete").Q[:, len(widths) :]
    return np.column_stack([directions.T * stretches, others])
