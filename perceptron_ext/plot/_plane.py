"""The two columns that are drawn, and the plane through the others on which a model is asked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.types import Floats
from ..exceptions import InputError, InputTypeError
from ._classes import Labels
from ._table import Table, column_name

MAX_SPARSE_FOLLOWERS = 500  # the rows of a slice are dense in these columns


class Plane:
    """The two `columns` of a table that are drawn, with their `names` and the `limits` of each axis.

    `rows` are the rows that have a value in both columns, and `points` are where they lie.
    """

    def __init__(self, table: Table, y: Labels, features: Sequence[int | str] | None) -> None:
        self.table = table
        self.columns = self._most_telling(y) if features is None else self._chosen(features)
        self.names = [column_name(table.names, j) for j in self.columns]
        points = np.column_stack([table.column(j) for j in self.columns])
        for row, axis in np.argwhere(np.abs(points) > 1e305)[:1]:
            raise InputError(
                f"X has {points[row, axis]} in row {row} (counting from 0) of {self.names[axis]}, "
                "which cannot be drawn."
            )
        self.rows = np.flatnonzero(~np.isnan(points).any(axis=1))
        if not len(self.rows):
            raise InputError(f"No row has a value in both {self.names[0]} and {self.names[1]}.")
        self.points = points[self.rows]
        self.limits = np.array([_padded(values.min(), values.max()) for values in self.points.T])

    def _most_telling(self, y: Labels) -> list[int]:
        """The two columns with the largest share of their variance between the classes."""
        table = self.table
        numeric = np.delete(np.arange(table.n_columns, dtype=np.intp), list(table.categories))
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


class Slice:
    """A whole row for each point of a plane. The hidden columns follow the two that are drawn, by least squares.

    With `as_seen`, a hidden column stays within its range, and one of whole numbers takes only values that occur in it.
    A model of unknown kind may need that, since it may take a logarithm or read a number as a category.
    """

    def __init__(self, plane: Plane, as_seen: bool) -> None:
        self.plane, table = plane, plane.table
        #: The columns in which the rows hold numbers. In a wide sparse matrix all but the fullest are left at zero.
        self.columns = np.delete(np.arange(table.n_columns, dtype=np.intp), list(table.categories))
        if table.sparse:
            counts = np.bincount(table.numbers.indices, minlength=table.n_columns)
            self.columns = np.union1d(np.argsort(-counts, kind="stable")[:MAX_SPARSE_FOLLOWERS], plane.columns)
        self.drawn = np.searchsorted(self.columns, plane.columns)
        self.origin, self.unit = plane.limits.mean(axis=1), np.diff(plane.limits).ravel()
        self.hidden = np.delete(np.arange(len(self.columns), dtype=np.intp), self.drawn)
        #: For each column, its slope along each axis in that axis's `unit`, and its value at the `origin`.
        self.fit = np.zeros((3, len(self.columns)))
        self.fit[:, self.drawn] = np.vstack([np.diag(self.unit), self.origin])
        self.seen: dict[int, Floats] = {}
        if len(self.hidden):
            self._fit_hidden(as_seen)

    def _coordinates(self, points: Floats) -> Floats:
        return np.column_stack([(points - self.origin) / self.unit, np.ones(len(points))])

    def _fit_hidden(self, as_seen: bool) -> None:
        plane = self.plane
        solver = np.linalg.pinv(self._coordinates(plane.points), rcond=1e-8)
        for place in self.hidden.tolist():
            values = plane.table.column(self.columns[place])[plane.rows]
            known = np.isfinite(values)
            typical = np.median(values[known]) if known.any() else 0.0
            self.fit[:, place] = solver @ np.where(known, values - typical, 0)
            self.fit[2, place] += typical
            if as_seen and known.any():
                self.seen[place] = np.unique(values[known])

    def rows_at(self, points: Floats) -> Any:
        """The rows for these points, of the same kind as the user's X."""
        values = self._coordinates(points) @ self.fit
        values[:, self.drawn] = points
        for place, seen in self.seen.items():
            if (seen == seen.round()).all():
                values[:, place] = seen[np.searchsorted(seen[:-1] / 2 + seen[1:] / 2, values[:, place])]
            else:
                values[:, place] = values[:, place].clip(seen[0], seen[-1])
        return self.plane.table.like_given(values, self.columns)

    def lines(self, weights: Floats, bias: Floats) -> Floats:
        """For each row of a linear model's weights, its score on the plane, as the coefficients of x, y and 1."""
        if not len(self.hidden):
            return np.column_stack([weights[:, self.plane.columns], bias])
        along = weights[:, self.columns] @ self.fit.T
        slopes = along[:, :2] / self.unit
        return np.column_stack([slopes, along[:, 2] + bias - slopes @ self.origin])


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.08 * (high - low)
    if margin <= max(1e-14 * abs(high), 1e-280):  # constant, as far as matplotlib can tell
        margin = 0.05 * abs(high) if abs(high) > 1e-270 else 1.0
    return low - margin, high + margin
