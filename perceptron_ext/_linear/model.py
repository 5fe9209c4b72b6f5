"""A trained linear model: its state, its record, and the weights that it predicts with."""

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .._core import backend_for
from .._core.types import Array, Csr, Floats, Matrix, aligned
from .._training.scoring import TILE, Predictor
from .._training.state import State
from .._validation.sparse import canonical
from ..exceptions import InputError
from .narrowing import NarrowState

if TYPE_CHECKING:
    from .stream import Stream


@dataclass
class LinearModel:
    stored: State | NarrowState
    classes: Array
    names: Array | None
    errors: list[int]
    n_updates: int = 0
    converged: bool = False
    classes_fixed: bool = False  # `partial_fit` was told the classes, so no new one may join
    streaming: bool = False  # the last entry of `errors` is the stream's, and still grows
    #: The table behind `coef_` and `intercept_`. It is made on demand, and then belongs to the user: predictions follow
    #: changes to it, and `partial_fit` goes on from them, but training never writes to it.
    published: Floats | None = None
    # Caches, which hold compiled objects and are never saved.
    #: The last predictor, after what it was made for: the backend, the published table and a snapshot's step.
    cached: tuple[str, Floats | None, int | None, Predictor] | None = field(default=None, repr=False)
    stream: "Stream | None" = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "cached": None, "stream": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields, published=aligned(fields["published"]))

    @functools.cached_property
    def state(self) -> State:
        return self.stored.widened() if isinstance(self.stored, NarrowState) else self.stored

    @functools.cached_property
    def n_columns(self) -> int:
        return len(self.state.parameters.weights if self.published is None else self.published) - 1

    def table(self) -> Floats:
        table = self.published
        if table is None:
            self.published = table = self.state.result()
        return table

    coefficients = table

    def is_edited(self) -> bool:
        """Whether predictions follow other weights than the state's: the user's, or those that `fit` chose."""
        table = self.published
        return table is not None and not np.array_equal(table, self.state.result())

    def assign(self, coef: Any, intercept: Any, name: str) -> None:
        self.published = with_weights(self.table(), coef, intercept, name)

    def predictor(self, backend: str, X: Matrix) -> tuple[Predictor, Matrix]:
        """What scores X, and X as it wants it. It publishes nothing, so it cannot disturb a stream in another thread.

        A stream scores a few rows from its running state, with no pass over all the weights, and more from a snapshot.
        """
        table, snapshot = self.published, None
        if table is None:
            state = self.state
            many = len(X) >= TILE if isinstance(X, np.ndarray) else len(X.values) > self.n_columns
            if many or state.l1:
                if not many and isinstance(X, Csr) and np.isfinite(X.values).all():
                    return self._for_own_columns(backend, X)
                snapshot = state.steps
        cached = self.cached
        if cached is None or cached[0] != backend or cached[1] is not table or cached[2] != snapshot:
            parameters = (
                (table,) if table is not None else state.parameters[:2] if snapshot is None else (state.result(),)
            )
            self.cached = cached = backend, table, snapshot, Predictor(backend_for(backend), self.classes, *parameters)
        predictor = cached[3]
        if table is None:
            predictor.per_step = 1 / (state.steps or 1)
        return predictor, X

    def _for_own_columns(self, backend: str, X: Csr) -> tuple[Predictor, Matrix]:
        """The l1 penalty's zeros are found in Python, for just the columns that matter to X."""
        loops = backend_for(backend)
        values, stored, starts, shape = cast(Csr, canonical(X, loops))
        used = stored[: starts[-1]]
        columns = np.union1d(used, self.state.scaling.centred if self.state.scaling else used)
        narrow = np.searchsorted(columns, used).astype(used.dtype)
        table = self.state.result(columns=np.union1d(columns, [self.n_columns - 1]))
        return Predictor(loops, self.classes, table), Csr(values, narrow, starts, (shape[0], len(table) - 1))


def with_weights(table: Floats, coef: Any, intercept: Any, name: str) -> Floats:
    """A copy of the table with these weights put in."""
    table = np.array(table)
    for value, target in ((coef, table[:-1].T), (intercept, table[-1])):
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
    return table
