"""Whether a line separates two classes, with a certificate either way."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core import backend_for
from .._core.types import Array, Csr, Floats
from .._validation.features import as_matrix, refuse_not_finite
from .._validation.labels import as_labels, encode
from .._validation.sparse import canonical
from ..exceptions import InputError, require

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OPEN = "Rounding leaves the answer open: the classes touch, or miss each other by too little to prove it in float64."


@dataclass(frozen=True, eq=False, repr=False)
class Separability:
    """The answer of `is_separable`, which is true or false in an ``if``.

    Attributes
    ----------
    separable : bool or None
        None if rounding leaves the answer open. An ``if`` then raises `InputError`, since either branch could be wrong.
    classes : ndarray
        The sorted labels.
    weights, bias : ndarray and float, if separable
        ``X @ weights + bias`` is negative on each row of ``classes[0]``, and positive on each row of ``classes[1]``.
    point : ndarray, if not separable
        A point that lies in the convex hulls of both classes. A line would have to put it on both of its sides.
    rows, shares : ndarray, if not separable
        The indices into `X` of the rows that make `point`, and the share of each. Within each class the shares add up
        to 1, and the mean of the rows, weighted by them, is `point`.
    """

    separable: bool | None
    classes: Array
    weights: Floats | None = None
    bias: float | None = None
    point: Floats | None = None
    rows: NDArray[np.intp] | None = None
    shares: Floats | None = None

    def __bool__(self) -> bool:
        if self.separable is None:
            raise InputError(_OPEN)
        return self.separable

    def __repr__(self) -> str:
        if self.weights is not None:
            return f"Separable, by w = {_listed(self.weights)} and b = {self.bias:.6g}."
        if self.point is not None and self.rows is not None:
            return (
                f"Not separable: the point {_listed(self.point)} lies in the convex hulls of both classes. "
                f"It is made of the rows {_listed(self.rows, 'd')}, counting from 0."
            )
        return _OPEN


def _listed(values: Array, form: str = ".6g") -> str:
    return f"({', '.join(format(value + 0, form) for value in values[:8].tolist())}{', ...' * (len(values) > 8)})"


def is_separable(X: Any, y: ArrayLike) -> Separability:
    """Decide by linear programming whether some line, or hyperplane, has each class strictly on its own side.

    It needs SciPy. The solver's answer is never taken on trust: the certificate is checked against `X`.

    Parameters
    ----------
    X : array, list of rows, DataFrame or SciPy sparse matrix
    y : one label for each row, in at most two classes

    Returns
    -------
    Separability
        True or false in an ``if``, with a separating line or a point in both classes' convex hulls.

    Examples
    --------
    >>> gate = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> bool(is_separable(gate, [0, 0, 0, 1]))
    True
    >>> is_separable(gate, [0, 1, 1, 0]).point
    array([0.5, 0.5])
    """
    require("scipy", "textbook")
    from ._certificates import common_point, separates
    from ._linear_program import candidates

    matrix = _finite_rows(X)
    classes, codes = encode(as_labels(y, matrix.shape[0]), backend_for("auto"))
    if len(classes) > 2:
        raise InputError(
            f"A line separates two classes, and y has {len(classes):,}. Pass the rows of two of them, or one class "
            f"against the rest: y == {classes.tolist()[0]!r}."
        )
    if len(classes) == 1:
        return Separability(True, classes, np.zeros(matrix.shape[1]), -1.0)
    signs = 2.0 * codes - 1
    with np.errstate(all="ignore"):  # a candidate that overflows fails its check
        for weights, bias, rows, shares in candidates(matrix, signs):
            if separates(matrix, signs, weights, bias):
                return Separability(True, classes, weights, bias)
            if found := common_point(matrix[rows], signs[rows], shares):
                return Separability(False, classes, point=found[0], rows=rows, shares=found[1])
    return Separability(None, classes)


def _finite_rows(X: Any) -> "Floats | csr_array":
    from scipy.sparse import csr_array

    rows, names = as_matrix(X)
    if rows.shape[0] == 0:
        raise InputError("X has no rows.")
    rows = canonical(rows, backend_for("auto"))
    if isinstance(rows, Csr):
        matrix = csr_array((rows.values, rows.columns, rows.starts), shape=rows.shape, dtype=np.float64)
    else:
        matrix = np.asarray(rows, np.float64)
    if not np.isfinite(matrix.data if isinstance(rows, Csr) else matrix).all():
        refuse_not_finite(rows, names)
    return matrix
