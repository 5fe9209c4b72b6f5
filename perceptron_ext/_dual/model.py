"""A trained kernel model, and its scores for new rows."""

import functools
import math
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.arithmetic import winners
from .._core.kernels import KERNELS, LONGEST, SupportRows, squared_lengths
from .._core.rows import is_canonical
from .._core.types import Array, Csr, Floats, Indices, Matrix, Scaling
from .._training.faults import NamedFaults
from .._training.record import Record
from .._training.scoring import Predictor
from .._validation.limits import MAX_WEIGHTS
from .._validation.settings import checked
from .._validation.sparse import canonical
from .rows import as_scaling
from .scoring import as_terms, kernel_scores

if TYPE_CHECKING:
    from .._core.interface import Backend

MAX_DEGREE = 100


@dataclass(kw_only=True)
class KernelModel(Record):
    """All that `KernelPerceptron` learns, as plain arrays and Python scalars. Nothing changes it after training."""

    temperature: float | None = None  # what the softmax divides the scores by
    n_rows: int  # of the X that was passed to `fit`
    kernel: str
    gamma: float
    degree: int
    coef0: float
    centre: Floats  # the kernel sees a value x as (x - centre) * factor
    factor: Floats
    support: Indices  # the rows that have a coefficient, in increasing order
    coefficients: Floats  # signed: a row for each of `support`, a column for each classifier
    intercept: Floats
    # The scaled support rows' non-zeros, as in `Csr`. With a precomputed kernel each row is empty.
    values: Floats
    columns: Indices
    starts: Indices

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def _prepared(self) -> tuple[SupportRows, Array, Scaling]:
        rows = Csr(self.values, self.columns, self.starts, (len(self.support), self.n_columns))
        support_rows = SupportRows(self.kernel, self.gamma, self.degree, self.coef0, rows, squared_lengths(rows))
        return support_rows, as_terms(self.coefficients), as_scaling(self.centre, self.factor)

    def weights(self) -> Floats:
        """The coefficients of all training rows, then the intercept."""
        weights = np.zeros((self.n_rows + 1, len(self.intercept)))
        weights[self.support], weights[-1] = self.coefficients, self.intercept
        return weights

    def scores(self, backend: "Backend", X: Matrix, names: Array | None, n_jobs: Any) -> Floats:
        if self.kernel == "precomputed":  # a linear model of the kernel values
            return Predictor(backend, self.classes, self.weights()).scores(X, names, n_jobs)
        scores = self._kernel_scores(backend, X, names, n_jobs)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def classify(self, backend: "Backend", X: Matrix, names: Array | None, n_jobs: Any) -> Array:
        if self.kernel == "precomputed":
            return Predictor(backend, self.classes, self.weights()).classify(X, names, n_jobs)
        return self.classes.take(winners(self._kernel_scores(backend, X, names, n_jobs)))

    def _kernel_scores(self, backend: "Backend", X: Matrix, names: Array | None, n_jobs: Any) -> Floats:
        (support_rows, terms, scaling), X = self._prepared, canonical(X, backend)
        with NamedFaults(X, names):
            n_jobs = checked("n_jobs", n_jobs)
            return kernel_scores(backend, support_rows, terms, self.intercept, X, None, scaling, n_jobs)

    @np.errstate(all="ignore")
    def check(self) -> None:
        """Raise ValueError unless the fields fit together. The inner loops trust a model that passes."""
        counts = [self.n_updates, self.n_columns, self.n_rows, self.degree]
        _need(isinstance(self.errors, list) and all(type(n) is int and n >= 0 for n in counts + self.errors), "counts")
        _need(type(self.converged) is bool, "converged")
        _need(isinstance(self.kernel, str) and self.kernel in KERNELS, "kernel")
        _need(isinstance(self.gamma, float) and 0 < self.gamma < math.inf, "gamma")
        _need(isinstance(self.coef0, float) and math.isfinite(self.coef0), "coef0")
        _need(1 <= self.degree <= MAX_DEGREE, "degree")
        _need(isinstance(self.classes, np.ndarray) and self.classes.ndim == 1 and len(self.classes) >= 2, "classes")
        d, K = self.n_columns, self.n_classifiers
        _need(self.names is None or (isinstance(self.names, np.ndarray) and self.names.shape == (d,)), "names")
        _need(self.n_rows * K <= MAX_WEIGHTS, "n_rows")
        _need(d >= 1 and (self.kernel != "precomputed" or d == self.n_rows), "n_columns")
        n, n_values = np.size(self.support), np.size(self.values)
        floats = {"centre": (d,), "factor": (d,), "coefficients": (n, K), "intercept": (K,), "values": (n_values,)}
        for name, shape in (floats | {"support": (n,), "columns": (n_values,), "starts": (n + 1,)}).items():
            array, dtype = getattr(self, name), np.float64 if name in floats else np.int32
            _need(isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == shape, name)
            _need(array.flags.c_contiguous and array.flags.aligned and np.isfinite(array).all(), name)
        _need((np.diff(self.support.astype(np.int64), prepend=-1, append=self.n_rows) > 0).all(), "support")
        rows = Csr(self.values, self.columns, self.starts, (n, d))
        _need(self.starts[0] == 0 and self.starts[-1] == n_values and is_canonical(rows), "support rows")
        _need((squared_lengths(rows) <= LONGEST).all(), "values")


def _need(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"The kernel model is inconsistent in its {what}.")
