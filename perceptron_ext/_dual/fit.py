"""From a checked problem to a trained kernel model."""

from typing import TYPE_CHECKING

import numpy as np

from .._training.epochs import run_epochs, warn_if_unfinished
from .._training.observer import Observer
from .._training.problem import Problem
from .._validation.limits import MAX_WEIGHTS
from .._validation.settings import Settings
from ..exceptions import InputError
from .model import KernelModel
from .precomputed import PrecomputedTrainer
from .rows import picked
from .training import KernelSettings, KernelTrainer

if TYPE_CHECKING:
    from .._core.interface import Backend


def fit_kernel(
    problem: Problem, settings: Settings, own: KernelSettings, loops: "Backend", observer: Observer | None = None
) -> KernelModel:
    n_rows, n_columns = problem.examples.X.shape
    if n_rows * problem.n_classifiers > MAX_WEIGHTS:
        raise InputError(
            f"{n_rows:,} rows × {len(problem.classes):,} classes are past the limit of {MAX_WEIGHTS:,} coefficients. "
            "Use fewer rows or classes, or Perceptron."
        )
    try:
        trainer = (PrecomputedTrainer if own.kernel == "precomputed" else KernelTrainer)(problem, settings, own, loops)
        trainer.observer = observer
        outcome = run_epochs(trainer, settings, problem.validation)
    except FloatingPointError:
        problem.refuse_not_finite()
    trainer.finish()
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
