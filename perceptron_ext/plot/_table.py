"""The user's X, whether array, table or sparse matrix, as the columns that a plot can draw and those that it cannot."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.types import Array, Csr, Floats
from .._validation.features import as_matrix
from .._validation.frames import frame_columns
from ..exceptions import InputError
from ._models import roles_of


def given_names(n_columns: int, feature_names: Sequence[str] | None, own: Sequence[Any], model: object) -> list[Any]:
    """The caller's names, else the table's own, else the model's, else none."""
    if feature_names is not None and len(feature_names) != n_columns:
        raise InputError(f"feature_names has {len(feature_names):,} names for {n_columns:,} columns.")
    for names in (feature_names, own, getattr(model, "feature_names_in_", None)):
        if names is not None and len(names) == n_columns:
            return list(names)
    return []


def column_name(names: Sequence[Any], column: int) -> str:
    return str(names[column]) if names else f"X[:, {column}]"


class Table:
    """`X` as `numbers`, a dense or CSR matrix of float64. The columns in `categories` are zeros there."""

    def __init__(self, X: Any, feature_names: Sequence[str] | None = None, model: Any = None) -> None:
        self.given, self.roles = X, roles_of(model)
        columns = list(model._columns(X).items()) if self.roles else frame_columns(X)
        self.headings = [heading for heading, _ in columns or ()]
        self.categories: dict[int, Array] = {}
        self.numbers: Any = self._split(columns) if columns else _numbers(X)
        self.sparse = not isinstance(self.numbers, np.ndarray)
        self.n_rows, self.n_columns = self.numbers.shape
        if self.n_rows == 0:
            raise InputError("X has no rows.")
        numbered = bool(self.roles) and not hasattr(model, "feature_names_in_")
        expected = getattr(model, "n_features_in_", self.n_columns)
        if expected != self.n_columns:
            raise InputError(
                f"X has {self.n_columns:,} columns, and the model was trained on {expected:,}. "
                "Pass them all; features= picks the two to draw."
            )
        self.names = given_names(self.n_columns, feature_names, [] if numbered else self.headings, model)
        # scikit-learn warns if it gets names that it was not trained with.
        unnamed = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
        self.as_frame = bool(columns) and not (unnamed and not self.categories and not self.roles)
        self.for_model = X if self.as_frame else self.numbers

    def _split(self, columns: list[tuple[Any, Array]]) -> Floats:
        numbers = np.zeros((len(columns[0][1]), len(columns)), order="F")
        for j, (heading, values) in enumerate(columns):
            if values.dtype.kind in "biuf" and self.roles.get(heading, "number") == "number":
                numbers[:, j] = values
            else:
                self.categories[j] = values
        return numbers

    def column(self, j: int) -> Floats:
        return self._by_column[:, [j]].toarray().ravel() if self.sparse else self.numbers[:, j]

    @functools.cached_property
    def _by_column(self) -> Any:
        return self.numbers.tocsc()

    def centred(self) -> tuple[Any, Floats]:
        """The columns, moved and divided so that their squares neither overflow nor cancel, and the divisors."""
        if self.sparse:
            return self.numbers, np.ones(self.n_columns)
        with np.errstate(all="ignore"):
            moved = self.numbers - np.fmin.reduce(self.numbers)
            known = np.isfinite(moved)
            moved[~known] = 0
        span = moved.max(axis=0)
        np.divide(moved, span, out=moved, where=span > 0)
        np.copyto(moved, moved.sum(axis=0) / np.maximum(known.sum(axis=0), 1), where=~known)  # a gap takes the mean
        return moved, span

    def sum_of_squares(self, matrix: Any) -> Floats:
        """Each column's sum of squared distances from its mean."""
        ones = np.ones(self.n_rows)
        squares = ones @ matrix.multiply(matrix) if self.sparse else np.einsum("ij,ij->j", matrix, matrix)
        return np.maximum(squares - (ones @ matrix) ** 2 / self.n_rows, 0)

    @functools.cached_property
    def _commonest_rows(self) -> dict[int, int]:
        """For each column of categories, a row that holds its commonest value."""
        cells = {j: list(map(str, values.tolist())) for j, values in self.categories.items()}
        return {j: values.index(Counter(values).most_common(1)[0][0]) for j, values in cells.items()}

    def like_given(self, values: Floats, columns: Array) -> Any:
        """Rows of the kind that the model was given. They hold `values` in `columns`, and else commonest values."""
        n = len(values)
        if self.sparse:
            starts = np.arange(n + 1, dtype=np.int32) * len(columns)
            stored = values.ravel(), np.tile(columns, n).astype(np.int32), starts
            return type(self.numbers)(stored, shape=(n, self.n_columns))
        if not self.as_frame:
            return values
        cells: dict[int, Any] = dict(zip(columns.tolist(), values.T.copy(), strict=True))
        cells |= {j: self._repeated(j, np.full(n, row, np.int64)) for j, row in self._commonest_rows.items()}
        if self.roles:
            return {heading: cells[j] for j, heading in enumerate(self.headings)}
        if hasattr(self.given, "iloc"):  # pandas allows the same heading twice
            return type(self.given)({j: cells[j] for j in sorted(cells)}).set_axis(self.given.columns, axis=1)
        make = getattr(type(self.given), "from_pydict", type(self.given))
        return make({heading: cells[j] for j, heading in enumerate(self.headings)})

    def _repeated(self, j: int, rows: Array) -> Any:
        """These rows of a column of categories, with the type that the column has in the user's table."""
        if self.roles:
            return self.categories[j][rows]
        if hasattr(self.given, "iloc"):
            return self.given.iloc[rows, j].array
        column = self.given[self.headings[j]]
        return column.gather(rows) if hasattr(column, "gather") else column.take(rows)


def _numbers(X: Any) -> Any:
    rows, _ = as_matrix(X)
    return X.tocsr().astype(np.float64) if isinstance(rows, Csr) else np.asarray(rows, np.float64)
