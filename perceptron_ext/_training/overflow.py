"""The inner loops raise a bare FloatingPointError at a number that is not finite. This gives it a cause."""

from types import TracebackType
from typing import NamedTuple

from .._core.types import Array, Floats, Matrix
from .._validation.features import refuse_not_finite
from .._validation.labels import weighted_rows


class ExplainedOverflow(NamedTuple):
    """A context that turns FloatingPointError into an InputError, which names X's first NaN or infinity, if it has one.

    Rows of weight zero are never read, so they are never blamed. Sparse rows must be canonical.
    """

    X: Matrix
    names: Array | None
    sample_weight: Floats | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, FloatingPointError):
            refuse_not_finite(self.X, self.names, weighted_rows(self.sample_weight))
