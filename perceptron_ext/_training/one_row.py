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


def decline_row(*arguments: Any) -> int:
    """Stands in for the one-row calls on the fallback, which has none: -1 sends the row down the general path."""
    return -1


class SingleLabels(dict[int, Array]):
    """For each class number, a view of just that label. Copying one takes half the time of slicing and copying."""

    def __init__(self, classes: Array) -> None:
        self.classes = classes

    def __missing__(self, number: int) -> Array:
        self[number] = view = self.classes[:1] if len(self.classes) == 1 else self.classes[number : number + 1]
        return view
