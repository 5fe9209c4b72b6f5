"""The user's X, whether array, DataFrame or sparse matrix, and a plane through it."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..exceptions import InputError, InputTypeError
from ._classes import Labels

Floats = NDArray[np.float64]


def given_names(n_columns: int, feature_names: Sequence[str] | None, X: Any, model: Any) -> Sequence[Any]:
    """The caller's names, else the DataFrame's, else the model's, else none."""
    if feature_names is not None and len(feature_names) != n_columns:
        raise InputError(f"feature_names has {len(feature_names):,} names for {n_columns:,} columns.")
    for names in (feature_names, getattr(X, "columns", None), getattr(model, "feature_names_in_", None)):
        if names is not None and len(names) == n_columns:
            return list(names)
    return []


def column_name(names: Sequence[Any], column: int) -> str:
    return str(names[column]) if names else f"X[:, {column}]"


class Table:
    """`X` as `numbers`, a dense or CSR matrix. A DataFrame's other columns are zeros there; see `categories`."""

    def __init__(self, X: Any, feature_names: Sequence[str] | None = None, model: Any = None) -> None:
        self.sparse, self.frame = hasattr(X, "tocsr"), X if hasattr(X, "columns") else None
        self.categories: dict[int, Any] = {}
        self.numbers: Any = X.tocsr().astype(np.float64) if self.sparse else self._dense(X)
        if self.numbers.ndim != 2 or 0 in self.numbers.shape:
            raise InputError(f"X must be a table with rows and columns, and has shape {self.numbers.shape}.")
        self.n_rows, self.n_columns = self.numbers.shape
        expected = getattr(model, "n_features_in_", self.n_columns)
        if expected != self.n_columns:
            raise InputError(
                f"X has {self.n_columns:,} columns, and the model was trained on {expected:,}. "
                "Pass them all; features= picks the two to draw."
            )
        self.names = given_names(self.n_columns, feature_names, X, model)
        if hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_") and not self.categories:
            self.frame = None  # scikit-learn warns of names that it was not trained with
        self.for_model = self.numbers if self.frame is None else self.frame

    def _dense(self, X: Any) -> Floats:
        if self.frame is None:
            try:
                return np.asarray(X, dtype=np.float64)
            except (TypeError, ValueError) as error:
                raise InputTypeError(f"X must be a table of numbers: {error}") from None
        numbers = np.zeros(X.shape, order="F")
        for j, name in enumerate(X.columns):
            column = (X.iloc[:, j] if hasattr(X, "iloc") else X[name]).to_numpy()
            if column.dtype.kind in "biuf" or all(isinstance(value, int | float | np.number) for value in column):
                numbers[:, j] = column
            else:
                self.categories[j] = column
        return numbers

    def column(self, j: int) -> Floats:
        return self.numbers[:, [j]].toarray().ravel() if self.sparse else self.numbers[:, j]

    def centred(self) -> tuple[Any, Floats]:
        """The columns, moved and divided so that their squares neither overflow nor cancel, and the divisors."""
        if self.sparse:
            return self.numbers, np.ones(self.n_columns)
        with np.errstate(all="ignore"):
            moved = self.numbers - np.fmin.reduce(self.numbers)
            moved[~np.isfinite(moved)] = 0
        span = moved.max(axis=0)
        return np.divide(moved, span, out=moved, where=span > 0), span

    def sum_of_squares(self, matrix: Any) -> Floats:
        """Each column's sum of squared distances from its mean."""
        ones = np.ones(self.n_rows)
        squares = ones @ matrix.multiply(matrix) if self.sparse else np.einsum("ij,ij->j", matrix, matrix)
        return np.maximum(squares - (ones @ matrix) ** 2 / self.n_rows, 0)


class Plane:
    """The two `columns` of a table that are drawn: their `names`, the rows' `points`, and the `limits` of each axis."""

    def __init__(self, table: Table, y: Labels, features: Sequence[int | str] | None) -> None:
        self.table = table
        self.columns = self._most_telling(y) if features is None else self._chosen(features)
        self.names = [column_name(table.names, j) for j in self.columns]
        self.points = np.column_stack([table.column(j) for j in self.columns])
        for row, axis in np.argwhere(~(np.abs(self.points) <= 1e305))[:1]:
            raise InputError(
                f"X has {self.points[row, axis]} in row {row} (counting from 0) of {self.names[axis]}, "
                "which cannot be drawn."
            )
        self.limits = np.array([_padded(values.min(), values.max()) for values in self.points.T])

    def _most_telling(self, y: Labels) -> list[int]:
        """The two columns with the largest share of their variance between the classes."""
        table = self.table
        numeric = np.delete(np.arange(table.n_columns), list(table.categories))
        if len(numeric) < 2:
            raise InputError(f"This plot needs two numeric columns, and X has {len(numeric)}.")
        if len(numeric) > 2:
            matrix, _ = table.centred()
            mean, between = np.ones(table.n_rows) @ matrix / table.n_rows, np.zeros(table.n_columns)
            for k, count in enumerate(np.bincount(y.index)):
                between += count * ((y.index == k).astype(np.float64) @ matrix / count - mean) ** 2
            total = table.sum_of_squares(matrix)
            share = np.divide(between, total, out=np.full_like(total, -1), where=total > 0)
            numeric = numeric[np.argsort(-share[numeric], kind="stable")]
        return sorted(numeric[:2].tolist())

    def _chosen(self, features: Sequence[int | str]) -> list[int]:
        table, names = self.table, [str(name) for name in self.table.names]
        if isinstance(features, str) or not hasattr(features, "__len__") or len(features) != 2:
            raise InputError(f"features must be two column names or numbers, not {features!r}.")
        columns = []
        for feature in features:
            if isinstance(feature, str) and feature in names:
                columns.append(names.index(feature))
            elif isinstance(feature, int | np.integer) and -table.n_columns <= feature < table.n_columns:
                columns.append(int(feature) % table.n_columns)
            else:
                named = f", and named {', '.join(names[:20])}{', …' if len(names) > 20 else ''}" if names else ""
                raise InputError(f"X has no column {feature!r}. They are numbered 0 to {table.n_columns - 1}{named}.")
            if columns[-1] in table.categories:
                raise InputTypeError(f"The column {feature!r} is not numeric, so it cannot be an axis.")
        if columns[0] == columns[1]:
            raise InputError(f"features must be two different columns, not {features!r}.")
        return columns

    @functools.cached_property
    def held(self) -> Floats:
        """The median of each column that is not drawn, and zero for the two that are."""
        table, held = self.table, np.zeros(self.table.n_columns)
        wanted = np.ones(table.n_columns, dtype=bool)
        if table.sparse:  # the median of a column that is mostly zeros is zero
            wanted = 2 * np.bincount(table.numbers.indices, minlength=table.n_columns) >= table.n_rows
        wanted[self.columns] = False
        if wanted.any():
            others = table.numbers[:, np.flatnonzero(wanted)]
            others = others.toarray() if table.sparse else others
            held[wanted] = (np.nanmedian if np.isnan(others).any() else np.median)(others, axis=0)
        return held

    @functools.cached_property
    def _commonest(self) -> dict[int, Any]:
        return {j: Counter(column).most_common(1)[0][0] for j, column in self.table.categories.items()}

    def rows_at(self, points: Floats) -> Any:
        """Whole rows for points of the plane, of the same kind as the user's X."""
        table, n = self.table, len(points)
        stored = np.union1d(np.flatnonzero(self.held), self.columns) if table.sparse else np.arange(table.n_columns)
        rows = np.tile(self.held[stored], (n, 1))
        rows[:, np.searchsorted(stored, self.columns)] = points
        if table.sparse:
            indices, starts = np.tile(stored, n).astype(np.int32), np.arange(n + 1, dtype=np.int32) * len(stored)
            return type(table.numbers)((rows.ravel(), indices, starts), shape=(n, table.n_columns))
        if table.frame is None:
            return rows
        frame = type(table.frame)(
            {str(j): [self._commonest[j]] * n if j in table.categories else rows[:, j] for j in range(table.n_columns)}
        )
        frame.columns = table.frame.columns
        return frame


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.08 * (high - low)
    if margin <= max(1e-14 * abs(high), 1e-280):  # constant, as far as matplotlib can tell
        margin = 0.05 * abs(high) if abs(high) > 1e-270 else 1.0
    return low - margin, high + margin
