"""Training the dual form.

Its coefficients are the weights of a linear perceptron whose row i is a single 1 in column i, so the rule, the
averaging and the stopping are the linear ones. Only the scores that the rule judges come from the kernel.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.numpy_dual import LONGEST, Basis, kernel_values, squared_lengths
from .._core.numpy_rows import _winners, entries, running_total
from .._core.seam import Array, Csr, Examples, Floats, Indices, Matrix, Scaling, Tables
from .._epochs import run_epochs, warn_if_unfinished
from .._input import refuse_not_finite, row_range, row_width, to_native
from .._limits import MAX_WEIGHTS
from .._problem import Problem
from .._scoring import Examiner
from .._settings import Settings
from .._state import State
from .._stretches import CONVERTED
from ..exceptions import InputError
from ._model import KernelModel
from ._rows import as_scaling, learn_scaling, picked, scaled_non_zeros
from ._running import RunningScores
from ._scoring import add_bias, as_terms, kernel_scores, zero_scores

if TYPE_CHECKING:
    from .._core.interface import Loops

#: `gamma="scale"` is this, over the mean squared length of a scaled row.
SHARPNESS = {"rbf": 1.75, "poly": 1.0}
#: The rows that are scored first in the search for a wrong one.
HARDEST = 128
_LARGEST = float(np.finfo(np.float64).max)


class KernelSettings(NamedTuple):
    """The parameters that `KernelPerceptron` has and `Perceptron` lacks."""

    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    cache_size: float


def fit_kernel(problem: Problem, settings: Settings, own: KernelSettings, loops: "Loops") -> KernelModel:
    n_rows, n_columns = problem.examples.X.shape
    if n_rows * problem.n_classifiers > MAX_WEIGHTS:
        raise InputError(
            f"{n_rows:,} rows × {len(problem.classes):,} classes are past the limit of {MAX_WEIGHTS:,} coefficients. "
            "Use fewer rows or classes, or Perceptron."
        )
    try:
        trainer = (PrecomputedTrainer if own.kernel == "precomputed" else KernelTrainer)(problem, settings, own, loops)
        outcome = run_epochs(trainer, settings, problem.validation)
    except FloatingPointError:
        problem.refuse_not_finite()
    warn_if_unfinished(outcome)
    table, errors, n_updates, converged, _ = outcome
    used = np.flatnonzero(table[:-1].any(axis=1)).astype(np.int32)
    support = used if trainer.numbers_in_X is None else trainer.numbers_in_X[used]
    kernel, gamma, degree, coef0, rows, _ = trainer.basis
    values, columns, starts, _ = picked(rows, used)
    return KernelModel(
        problem.classes, problem.names, errors, n_updates, converged, n_columns, n_rows, kernel, gamma, degree, coef0,
        trainer.scaling.centre, trainer.scaling.factor, support, table[used], table[-1].copy(), values, columns, starts,
    )  # fmt: skip


class DualTrainer(Examiner):
    """What all kernels share. Its `examples` are numbered as the rows of the basis."""

    penalised = False
    basis: Basis
    examples: Examples
    numbers_in_X: Indices | None = None  # of the rows of the basis, if it leaves some out

    @np.errstate(all="ignore")
    def start(self, problem: Problem, settings: Settings, own: KernelSettings, diagonal: Floats) -> None:
        """Get ready to train. `diagonal` is the kernel of each visited row with itself."""
        X, labels, weights, self.rows = self.examples
        n, K, n_visited = len(labels), problem.n_classifiers, len(diagonal)
        self.seed, self.n_jobs = problem.seed, settings.n_jobs
        self.state = State(Tables(np.zeros((n + 1, K)), np.zeros((n + 1, K)) if settings.keep == "average" else None))
        if settings.margin:
            total = (
                n_visited if weights is None else running_total(weights if self.rows is None else weights[self.rows])
            )
            length = running_total(np.abs(diagonal)) / n_visited
            self.state.margin_unit = float(total / n_visited * (length + settings.fit_intercept))
        rule = self.state.rule(settings, problem.class_weights)
        self.learner = self.loops.Learner(self.state.tables, None, rule)
        numbers = np.arange(n + 1, dtype=np.int32)
        self.order = numbers[:-1].copy() if self.rows is None else self.rows.copy()
        self.visits = Examples(Csr(np.ones(n), numbers[:-1], numbers, (n, n)), labels, weights, self.order)
        room = int(min(own.cache_size, 2.0**40) * 2**17)
        self.running = RunningScores(self.loops, self.basis, X, K, 2 if rule.joint else K, room, settings.n_jobs)

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        tallies: list[tuple[int, int]] = []
        for epoch in range(first_epoch, first_epoch + most):
            if self.seed is not None:
                self.loops.shuffle(self.order, self.rows, self.seed, epoch)
            tallies.append(self.running.train(self.learner, self.visits, self.state.steps))
            self.state.steps += len(self.order)
            if not tallies[-1][1]:
                break
        return tallies

    def weights(self, average: bool) -> Floats:
        table = self.state.result(average)
        if not self.loops.within(table.reshape(1, -1), 0.0, _LARGEST):
            raise FloatingPointError
        return table


class KernelTrainer(DualTrainer):
    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, settings: Settings, own: KernelSettings, loops: "Loops") -> None:
        super().__init__(loops, len(problem.classes))
        X, labels, weights, rows = problem.examples
        self.scaling, self.numbers_in_X = learn_scaling(problem.examples, settings, own.kernel, loops), rows
        basis_rows = scaled_non_zeros(problem.examples, self.scaling)
        lengths = squared_lengths(basis_rows)
        if not lengths.max() <= LONGEST:
            raise FloatingPointError
        gamma = 1 / X.shape[1] if own.gamma == "auto" else own.gamma
        if isinstance(gamma, str):
            length = float(running_total(lengths / len(lengths)))
            gamma = SHARPNESS.get(own.kernel, 1.0) / (length if length > 1 / LONGEST else 1.0)
        self.basis = Basis(own.kernel, gamma, own.degree, own.coef0, basis_rows, lengths)
        if rows is not None:
            labels, weights = labels[rows], None if weights is None else weights[rows]
        self.examples = Examples(basis_rows, labels, weights)
        diagonal = np.ones(len(labels)) if own.kernel == "rbf" else kernel_values(self.basis, lengths, lengths, lengths)
        self.start(problem, settings, own, diagonal)

    def _scores(self, weights: Floats, X: Matrix, rows: Indices | None, scaling: Scaling | None) -> Floats:
        return kernel_scores(self.loops, self.basis, as_terms(weights[:-1]), weights[-1], X, rows, scaling, self.n_jobs)

    def _wrong(self, weights: Floats, examples: Examples) -> Iterator[tuple[Examples, Any]]:
        X, labels, _, rows = examples
        if examples is self.examples:  # these are laid out already, and many of their kernel values are cached
            sums = zero_scores(weights.shape[1], len(labels))
            self.running.add(as_terms(weights[:-1]), sums)
            scores = add_bias(sums, weights[-1], np.empty((len(labels), len(sums))))
        else:
            scores, labels = self._scores(weights, X, rows, self.scaling), labels[rows]
        yield examples, _winners(scores) != labels

    def separates(self, weights: Floats, examples: Examples) -> bool:
        """Whether every row is right. The rows that made the most updates mostly settle it, so they go first."""
        X, labels, _, _ = examples
        if len(labels) > 4 * HARDEST:
            hardest = np.abs(weights[:-1, 0] if weights.shape[1] == 1 else weights[np.arange(len(labels)), labels])
            rows = hardest.argpartition(-HARDEST)[-HARDEST:].astype(np.int32)
            if (_winners(self._scores(weights, X, rows, None)) != labels[rows]).any():
                return False
        return not any(np.count_nonzero(wrong) for _, wrong in self._wrong(weights, examples))


class PrecomputedTrainer(DualTrainer):
    """X holds the kernel's values. Row i serves as column i, which is the same in a symmetric matrix."""

    def __init__(self, problem: Problem, settings: Settings, own: KernelSettings, loops: "Loops") -> None:
        super().__init__(loops, len(problem.classes))
        X, n = to_native(problem.examples.X), problem.examples.X.shape[0]
        self.examples = problem.examples._replace(X=X)
        check_finite(X, problem.names, loops)
        _check_symmetry(X)
        if isinstance(X, Csr):
            visits, columns, values = entries(X, None)
            diagonal = np.bincount(visits, values * (visits == columns), n).astype(np.float64)
        else:
            diagonal = X.diagonal().astype(np.float64)
        nothing = Csr(np.empty(0), np.empty(0, np.int32), np.zeros(n + 1, np.int32), (n, n))
        self.basis = Basis(own.kernel, 1.0, own.degree, own.coef0, nothing, np.zeros(n))
        self.scaling = as_scaling(np.zeros(n), np.ones(n))
        self.start(problem, settings, own, diagonal if self.examples.rows is None else diagonal[self.examples.rows])


def check_finite(X: Matrix, names: Array | None, loops: "Loops") -> None:
    """Look at all of a precomputed matrix, of which training reads only some rows."""
    size = 1 + CONVERTED // row_width(X)
    for start in range(0, X.shape[0], size):
        if not loops.within(to_native(row_range(X, start, start + size)), 0.0, _LARGEST):
            refuse_not_finite(X, names)


@np.errstate(all="ignore")
def _check_symmetry(X: Matrix) -> None:
    """Refuse a matrix that is plainly no kernel's, by a sample: reading all of its columns would outlast training."""
    if X.shape[0] != X.shape[1]:
        raise InputError(
            "With kernel='precomputed', X must be the square matrix of the training rows' kernel values, but its "
            f"shape is {X.shape}."
        )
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
