"""Hashed text leaves most columns empty. Training on just the others gives the same bits, in far less memory."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from .._core.rows import entries
from .._core.types import Array, Csr, Examples, Floats, Parameters, Scaling
from .._model_file.short_form import Short
from .._training.chunks import n_visits
from .._training.sampling import sample
from .._training.state import State
from .._training.survey import SAMPLE_ROWS

if TYPE_CHECKING:
    from .._core.interface import Backend

#: Narrowing pays from this width, and up to this many values for each column: it copies their column numbers.
FEWEST_COLUMNS, MOST_VALUES = 2**14, 4


class Narrowing(NamedTuple):
    """The columns of X that are in use, and the place of each among the narrow columns."""

    width: int
    used: Array
    places: Array

    def widen(self, narrow: Floats, has_bias: bool = True) -> Floats:
        """An array with a row for each narrow column, as one with a row for each column of X."""
        wide = np.zeros((self.width + has_bias, *narrow.shape[1:]))
        wide.squeeze()[self.used] = narrow.take(self.places, axis=0).squeeze()  # one dimension is thrice as quick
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


def narrowed(examples: Examples, backend: "Backend") -> tuple[Narrowing, Csr] | None:
    """The examples' X without its empty columns, if it is wide and has few values for each column."""
    X = examples.X
    if not isinstance(X, Csr) or X.shape[1] < FEWEST_COLUMNS or not 0 < X.starts[-1] < MOST_VALUES * X.shape[1]:
        return None
    n_values = X.starts.item(-1)
    ranks, (used, counts) = np.empty(n_values, X.columns.dtype), np.zeros((2, min(n_values, X.shape[1])), np.int32)
    n_used = backend.compact_columns(X.columns[:n_values], X.shape[1], ranks, used, counts)
    if n_used > X.shape[1] // 2:
        return None
    used, counts, places = used[:n_used].astype(np.intp), counts[:n_used], np.arange(n_used, dtype=np.intp)
    narrow = Csr(X.values[:n_values], ranks, X.starts, (X.shape[0], n_used))
    # The order of the bias's sum depends on each centred column's number modulo 8, so gaps keep that as it was.
    # Two terms give the same sum in any order.
    if len(may_centre := _mostly_non_zero(examples._replace(X=narrow), counts)) > 2:
        gaps = np.zeros(len(used), np.intp)
        gaps[may_centre] = np.diff(used[may_centre] - may_centre, prepend=0) % 8
        places += gaps.cumsum()
        spaced = places.astype(X.columns.dtype).take(narrow.columns)
        narrow = narrow._replace(columns=spaced, shape=(X.shape[0], int(places[-1]) + 1))
    return Narrowing(X.shape[1], used, places), narrow


def _mostly_non_zero(examples: Examples, counts: Array) -> Array:
    """The columns that may be centred: by their `counts` in all rows or, with a shared scale, by the sample."""
    few = sample(examples, SAMPLE_ROWS)
    mostly = counts > n_visits(examples) // 2
    if few is not examples:
        mostly |= np.bincount(entries(cast(Csr, few.X), few.rows)[1], minlength=len(counts)) > SAMPLE_ROWS // 2
    return np.flatnonzero(mostly)
