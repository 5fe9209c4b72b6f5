"""Novikoff's bound on the number of updates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core import backend_for
from .._core.types import Csr
from .._linear import hook
from .._validation.features import as_matrix
from .._validation.labels import as_labels
from .._validation.sparse import canonical
from ..exceptions import InputError, InputTypeError


class MistakeBound(NamedTuple):
    """From zero weights, the classic rule makes at most `bound` = (`radius` / `margin`)² updates."""

    radius: float
    margin: float
    bound: float


def mistake_bound(model: hook.LinearClassifier, X: Any, y: ArrayLike) -> MistakeBound:
    """The radius of the data, the margin by which a two-class model separates it, and Novikoff's bound.

    The bias counts as the weight of a column of ones, unless the model has none. Any separating line gives a valid
    bound, and a wider margin a tighter one.

    Examples
    --------
    >>> from perceptron_ext import Perceptron
    >>> X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    >>> round(mistake_bound(Perceptron.classic().fit(X, y), X, y).bound)
    286
    """
    if not isinstance(model, hook.LinearClassifier):
        raise InputTypeError(f"mistake_bound takes a Perceptron or a textbook variant, not {model!r}.")
    fitted = model._fitted()
    if len(fitted.classes) != 2:
        raise InputError(f"Novikoff's bound is for two classes, and the model has {len(fitted.classes)}.")
    rows = canonical(as_matrix(X)[0], backend_for(model.backend))
    scores = model._scores(X)
    labels = as_labels(y, len(scores))
    if not len(labels) or not set(labels.tolist()) <= set(fitted.classes.tolist()):
        raise InputError(f"y must hold the model's labels, {fitted.classes.tolist()}.")
    margins = np.where(labels == fitted.classes[1], scores, -scores)
    if margins.min() <= 0:
        raise InputError(
            f"The model does not separate these rows (row {margins.argmin()} is not on its side), so it has no margin. "
            "Train until converged_ is true; is_separable says whether that can happen."
        )
    if isinstance(rows, Csr):
        values = rows.values[: rows.starts[-1]].astype(np.float64)
        squares = np.bincount(np.arange(len(labels), dtype=np.intp).repeat(np.diff(rows.starts)), values * values)
    else:
        squares = np.einsum("ij,ij->i", rows, rows, dtype=np.float64, casting="same_kind")
    weights = fitted.coefficients()[:, 0]
    has_bias = getattr(model, "fit_intercept", True) or weights[-1] != 0
    radius, margin = float(np.sqrt(squares.max() + has_bias)), float(margins.min() / np.hypot.reduce(weights))
    return MistakeBound(radius, margin, (radius / margin) * (radius / margin))
