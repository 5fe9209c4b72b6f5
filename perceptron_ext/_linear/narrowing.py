"""Hashed text leaves most columns empty. Training on just the others gives the same bits, in far less memory."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.types import Array, Csr, Floats, Matrix, Parameters, Scaling
from .._model_file.short_form import Short
from .._training.state import State


class Narrowing(NamedTuple):
    """The columns of X that are in use, and the place of each among the narrow columns."""

    width: int
    used: Array
    places: Array

    def widen(self, narrow: Floats, has_bias: bool = True) -> Floats:
        """An array with a row for each narrow column, as one with a row for each column of X."""
        wide = np.zeros((self.width + has_bias, *narrow.shape[1:]))
        wide[self.used] = narrow[self.places]
        if has_bias:
            wide[-1] = narrow[-1]
        return wide

    def column(self, place: int) -> int:
        """The column of X that a narrow column stands for."""
        return int(self.used[self.places.searchsorted(place)])

    def in_short_form(self, arrays: dict[str, Floats | None]) -> dict[str, Short | None]:
        """A narrow state's arrays, by their names in a model file, as the wide ones would be stored."""
        return {
            name: None if array is None else self._short(array, name == "statistics") for name, array in arrays.items()
        }

    def _short(self, narrow: Floats, by_row: bool) -> Short:
        """The columns of X run along the first axis, with perhaps the bias after them, or else along each row."""
        columns = np.zeros(self.places[-1] + 2, np.int64)
        columns[self.places], columns[-1] = self.used, self.width
        indices, axis = list(narrow.nonzero()), int(by_row)
        values, shape = narrow[tuple(indices)], list(narrow.shape)
        indices[axis] = columns[indices[axis]]
        shape[axis] += self.width - (len(columns) - 1)
        return Short(tuple(shape), np.ravel_multi_index(tuple(indices), shape).astype(np.int64), values)


class NarrowState(NamedTuple):
    """The state of such a fit. Only `partial_fit` and the like need it in full."""

    narrowing: Narrowing
    state: State

    def widened(self) -> State:
        narrowing, state = self
        weights, sums, absorbed = state.parameters
        parameters = Parameters(
            narrowing.widen(weights),
            None if sums is None else narrowing.widen(sums),
            None if absorbed is None else narrowing.widen(absorbed, False),
        )
        statistics, scaling = state.statistics, state.scaling
        if statistics is not None:
            statistics = np.stack([narrowing.widen(row, False) for row in statistics])
        if scaling:
            centre, factor = (narrowing.widen(row, False) for row in scaling[:2])
            if state.shared_factor:
                factor.fill(state.shared_factor)
            scaling = Scaling(centre, factor, np.flatnonzero(centre != 0).astype(np.int32))
        return replace(state, parameters=parameters, statistics=statistics, scaling=scaling)


def narrowed(X: Matrix, n_rows: int) -> tuple[Narrowing, Csr] | None:
    """X without its empty columns, if it has fewer values than columns. `n_rows` of its rows will be trained on."""
    if not isinstance(X, Csr) or not 0 < X.starts[-1] < X.shape[1] or X.shape[1] < 2**14:
        return None
    columns = X.columns[: X.starts[-1]].astype(np.intp)
    in_use = np.zeros(X.shape[1], bool)
    in_use[columns] = True
    used = np.flatnonzero(in_use)
    places, numbers = np.arange(len(used)), np.empty(X.shape[1], X.columns.dtype)
    numbers[used] = places
    narrow = numbers.take(columns)
    # The order of the bias's sum depends on each centred column's number modulo 8, so gaps keep that as it was.
    if len(may_centre := np.flatnonzero(np.bincount(narrow) * 2 > n_rows)):
        gaps = np.zeros(len(used), np.intp)
        gaps[may_centre] = np.diff(used[may_centre] - may_centre, prepend=0) % 8
        places += gaps.cumsum()
        narrow = places.astype(narrow.dtype).take(narrow)
    X_narrow = Csr(X.values[: len(columns)], narrow, X.starts, (X.shape[0], int(places[-1]) + 1))
    return Narrowing(X.shape[1], used, places), X_narrow
