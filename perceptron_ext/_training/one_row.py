"""One row at a time. Nearly all of such a call is Python, so the compiled core takes the row as it is."""

from typing import Any

from .._core.types import Array

_CSR = frozenset(("csr_matrix", "csr_array"))


def sparse_row(X: Any, n_columns: int) -> tuple[Array, Array] | None:
    """The values and the columns of X, if it is one SciPy CSR row of this width."""
    if type(X).__name__ in _CSR and X.shape == (1, n_columns):
        values = X.data
        if X.indptr.tolist() == [0, len(values)]:
            return values, X.indices
    return None
