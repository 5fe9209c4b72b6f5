"""A trained linear model: the record of its training, the state that training goes on from, and its coefficients."""

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy import ndarray

from .._core import backend_for
from .._core.types import Array, Csr, Floats, Matrix, aligned
from .._training.one_row import sparse_row
from .._training.record import Record
from .._training.scoring import TILE, Predictor
from .._training.state import MEAN_START, State
from .._validation.features import Columns
from .._validation.sparse import canonical
from ..exceptions import InputError
from .narrowing import NarrowState

if TYPE_CHECKING:
    from .._core.interface import Backend
    from .stream import Stream

#: A predictor is kept with what it was made for: the backend's name, and the settled weights if there were any.
_NO_PREDICTOR = "", None, None


@dataclass(kw_only=True)
class LinearModel(Record):
    """A model is in one of two states, and scores a row to the same bits in both.

    At rest, `settled` holds its coefficients. The array is the user's: predictions follow changes to it, and
    `partial_fit` goes on from them, but training never writes to it.

    Within a stream, `settled` is None, since keeping it up to date would cost a sparse row time in every column.
    The coefficients that a row needs are then derived from the training state.
    """

    training: State | NarrowState
    settled: Floats | None = None
    classes_fixed: bool = False  # `partial_fit` was told the classes, so no new one may join
    streaming: bool = False  # the last entry of `errors` is a stream's, and still grows
    # These two save time between calls. They hold compiled objects, and are never stored or copied.
    stream: "Stream | None" = field(default=None, init=False, repr=False)
    _predictor: tuple[str, Floats | None, Predictor | None] = field(default=_NO_PREDICTOR, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_predictor": _NO_PREDICTOR, "stream": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields, settled=aligned(fields["settled"]))

    @functools.cached_property
    def state(self) -> State:
        """The training state, for all the columns."""
        return self.training.widened() if isinstance(self.training, NarrowState) else self.training

    @property
    def narrow_state(self) -> State:
        """The training state as `fit` left it, which may lack the columns that X never used."""
        return self.training.state if isinstance(self.training, NarrowState) else self.training

    @property
    def temperature(self) -> float | None:
        return self.narrow_state.temperature

    def coefficients(self) -> Floats:
        """The array behind `coef_` and `intercept_`: a row for each column, then the bias."""
        settled = self.settled
        if settled is None:
            self.settled = settled = self.state.result()
        return settled

    def assign(self, coef: Any, intercept: Any, name: str) -> None:
        """Replace the weights, the bias or both. An error calls them by this name."""
        self.settled = with_weights(self.coefficients(), coef, intercept, name)

    def is_edited(self) -> bool:
        """Whether the coefficients differ from the training state's, because the user or `fit` chose others."""
        settled = self.settled
        return settled is not None and not np.array_equal(settled, self.state.result())

    def predictor(self, backend: str, X: Matrix | Columns) -> tuple[Predictor, Matrix | Columns]:
        """What scores X, and X as it reads it. This never changes the model's state, so a stream may be running."""
        settled = self.settled
        if settled is None and (self.state.l1 or self._reads_most_weights(X)):
            return self._snapshot_for(backend_for(backend), X)
        known_backend, known_weights, predictor = self._predictor
        if predictor is None or known_weights is not settled or known_backend != backend:
            weights = self.state.parameters[:2] if settled is None else (settled,)
            predictor = Predictor(backend_for(backend), self.classes, *weights)
            self._predictor = backend, settled, predictor
        if settled is None:
            predictor.per_step = self.state.per_step
        return predictor, X

    def classify_row(self, backend: str, X: Any) -> Array | None:
        """The class of unchecked input in one call, if that is one ordinary row and its predictor is at hand."""
        known_backend, known_weights, predictor = self._predictor
        if predictor is None or known_weights is not self.settled or known_backend != backend:
            return None
        row = X if type(X) is ndarray else sparse_row(X, self.n_columns)
        if known_weights is None:  # this is `state.per_step`, without the cost of a call
            state = self.state
            number = predictor.classify_row(row, 1 / (state.steps - state.tracker.item(MEAN_START) or 1))
        else:
            number = predictor.classify_row(row, 0.0)
        return None if number < 0 else predictor.single_labels[number].copy()

    def _reads_most_weights(self, X: Matrix | Columns) -> bool:
        return len(X.values) > self.n_columns if isinstance(X, Csr) else len(X) >= TILE

    def _snapshot_for(self, backend: "Backend", X: Matrix | Columns) -> tuple[Predictor, Matrix | Columns]:
        """Derive the coefficients of a stream for one call: for a few sparse rows, just in the columns they use."""
        if not isinstance(X, Csr) or self._reads_most_weights(X) or not np.isfinite(X.values).all():
            return Predictor(backend, self.classes, self.state.result()), X
        values, columns, starts, shape = cast(Csr, canonical(X, backend))
        columns = columns[: starts[-1]]
        # The last column is there so that rows with no values have a column too.
        used = np.union1d(
            np.append(columns, self.n_columns - 1), self.state.scaling.centred if self.state.scaling else columns
        )
        narrow = Csr(values, np.searchsorted(used, columns).astype(columns.dtype), starts, (shape[0], len(used)))
        return Predictor(backend, self.classes, self.state.result(columns=used)), narrow


def with_weights(weights: Floats, coef: Any, intercept: Any, name: str) -> Floats:
    """A copy of the weights with these values put in."""
    weights = np.array(weights)
    for value, target in ((coef, weights[:-1].T), (intercept, weights[-1])):
        if value is None:
            continue
        try:
            value = np.asarray(value).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must hold real numbers ({error}).") from None
        if value.shape != target.shape and (1, *value.shape) != target.shape:
            raise InputError(f"{name} must have the shape {target.shape}, not {value.shape}.")
        if not np.isfinite(value).all():
            raise InputError(f"{name} contains NaN or infinity.")
        target[...] = value
    return weights
