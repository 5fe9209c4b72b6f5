"""Training on a matrix of kernel values that the caller has computed."""

from typing import TYPE_CHECKING

import numpy as np

from .._core.kernels import SupportRows
from .._core.rows import entries
from .._core.types import Array, Csr, Floats, Indices, Matrix
from .._training.chunks import CHUNK_WORK, row_cost
from .._training.problem import Problem
from .._training.scoring import Predictor
from .._validation.features import to_native
from .._validation.settings import Settings
from ..exceptions import InputError
from .rows import as_scaling
from .training import DualTrainer, KernelSettings

if TYPE_CHECKING:
    from .._core.interface import Backend


class PrecomputedTrainer(DualTrainer):
    """X holds the kernel's values. Row i serves as column i, which is the same in a symmetric matrix."""

    def __init__(self, problem: Problem, settings: Settings, own: KernelSettings, backend: "Backend") -> None:
        super().__init__(backend, len(problem.classes))
        X, n = to_native(problem.examples.X), problem.examples.X.shape[0]
        self.examples = problem.examples._replace(X=X)
        self.names, self.read_all = problem.names, False
        if X.shape[1] != n:
            check_finite(X, self.names, backend, settings.n_jobs)
            raise InputError(
                "With kernel='precomputed', X must be the square matrix of the training rows' kernel values, but its "
                f"shape is {X.shape}."
            )
        if len(problem.classes) > 1:  # a lone class is predicted whatever the kernel's values are
            _check_symmetry(X)
        if isinstance(X, Csr):
            visits, columns, values = entries(X, None)
            diagonal = np.bincount(visits, values * (visits == columns), n).astype(np.float64)
        else:
            diagonal = X.diagonal().astype(np.float64)
        nothing = Csr(np.empty(0), np.empty(0, np.int32), np.zeros(n + 1, np.int32), (n, n))
        self.support_rows = SupportRows(own.kernel, 1.0, own.degree, own.coef0, nothing, np.zeros(n))
        self.scaling = as_scaling(np.zeros(n), np.ones(n))
        self.start(problem, settings, own, diagonal)

    def _classify(self, weights: Floats, X: Matrix, rows: Indices | None) -> Array:
        predictor = Predictor(self.backend, self.numbers, weights)
        if rows is None:
            self.read_all = True
            return predictor.classify(X, self.names, self.n_jobs)
        predicted, size = np.empty(len(rows), np.int64), 1 + CHUNK_WORK // row_cost(X, weights.shape[1])
        for start in range(0, len(rows), size):
            predictor.scorer.classify(X, rows[start : start + size], 0.0, predicted[start : start + size])
        return predicted

    def finish(self) -> None:
        """A pass over X may take as long as training, which reads only the support rows, so none is made twice."""
        if not self.read_all:
            check_finite(self.examples.X, self.names, self.backend, self.n_jobs)


def check_finite(X: Matrix, names: Array | None, backend: "Backend", n_jobs: int | None) -> None:
    """Name any NaN or infinity in X. Scoring finds them, on all cores."""
    Predictor(backend, np.arange(2, dtype=np.int64), np.zeros((X.shape[1] + 1, 1))).scores(X, names, n_jobs)


@np.errstate(all="ignore")
def _check_symmetry(X: Matrix) -> None:
    """Refuse a matrix that is plainly no kernel's, by a sample: reading all of its columns would outlast training."""
    step = 1 + X.shape[0] // 64
    rows = np.arange(0, X.shape[0], step, dtype=np.int32)
    if isinstance(X, Csr):
        sample, (visits, columns, values) = np.zeros((len(rows), len(rows))), entries(X, rows)
        found = columns % step == 0
        sample[visits[found], columns[found] // step] = values[found]
    else:
        sample = X[::step, ::step].astype(np.float64)
    gaps = np.abs(sample - sample.T)
    if gaps.max() > 1e-3 * np.abs(sample).max():
        i, j = divmod(int(gaps.argmax()), len(rows))
        raise InputError(
            f"With kernel='precomputed', X must be symmetric, but X[{rows[i]}, {rows[j]}] is {sample[i, j]} and "
            f"X[{rows[j]}, {rows[i]}] is {sample[j, i]}. Pass the kernel of each pair of training rows."
        )
