"""Hashed text leaves most columns empty. Training on just the others gives the same bits, in far less memory."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.types import Array, Csr, Floats, Matrix, Parameters, Scaling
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
