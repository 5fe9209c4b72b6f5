"""Training raises bare errors at numbers that it cannot use. This gives them a cause, in the caller's terms."""

from types import TracebackType
from typing import NamedTuple

from .._core.types import Array, Floats, Matrix
from .._validation.features import Columns, refuse_not_finite
from .._validation.labels import weighted_rows
from ..exceptions import InputError
from .scaling import UnlearnableColumn


class NamedFaults(NamedTuple):
    """A context that turns such an error into an InputError, which names the value or the column at fault.

    Rows of weight zero are never read, so they are never blamed. Sparse rows must be canonical.
    """

    X: Matrix | Columns
    names: Array | None
    sample_weight: Floats | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, FloatingPointError):
            refuse_not_finite(self.X, self.names, weighted_rows(self.sample_weight))
        if isinstance(error, UnlearnableColumn):
            name = "" if self.names is None else f" ({self.names[error.column]!r})"
            raise InputError(f"X's column {error.column}{name}, counting from 0, {error.fault}.") from None
