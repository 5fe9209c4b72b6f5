"""From a checked problem to a trained kernel model."""

from typing import TYPE_CHECKING

import numpy as np

from .._training.calibration import fit_temperature
from .._training.epochs import run_epochs, warn_if_unfinished
from .._training.observer import Observer
from .._training.problem import Problem
from .._training.rare_class import find_rare_class
from .._training.record import n_classifiers_for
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
    problem: Problem, settings: Settings, own: KernelSettings, backend: "Backend", observer: Observer | None = None
) -> KernelModel:
    n_rows, n_classes = problem.examples.X.shape[0], len(problem.all_classes)
    if n_rows * n_classifiers_for(n_classes) > MAX_WEIGHTS:
        raise InputError(
            f"{n_rows:,} rows × {n_classes:,} classes are past the limit of {MAX_WEIGHTS:,} coefficients. "
            "Use fewer rows or classes, or Perceptron."
        )
    with problem.named_faults():
        trainer = (PrecomputedTrainer if own.kernel == "precomputed" else KernelTrainer)(
            problem, settings, own, backend
        )
        trainer.observer = observer
        outcome = run_epochs(trainer, settings, len(problem.classes), problem.validation)
        outcome = find_rare_class(trainer, outcome, settings, trainer.rule.margin)
        if settings.probability:
            temperature = fit_temperature(trainer, trainer.examples, outcome.weights, trainer.probe)
            outcome = outcome._replace(temperature=temperature)
    trainer.finish()
    if not observer:
        warn_if_unfinished(outcome)
    weights, record = problem.conclude(outcome)
    used = np.flatnonzero(weights[:-1].any(axis=1)).astype(np.int32)
    kernel, gamma, degree, coef0, rows, _ = trainer.support_rows
    values, columns, starts, _ = picked(rows, used)
    return KernelModel(
        **vars(record),
        temperature=outcome.temperature,
        n_rows=n_rows,
        kernel=kernel,
        gamma=gamma,
        degree=degree,
        coef0=coef0,
        centre=trainer.scaling.centre,
        factor=trainer.scaling.factor,
        support=used if trainer.numbers_in_X is None else trainer.numbers_in_X[used],
        coefficients=weights[used],
        intercept=weights[-1].copy(),
        values=values,
        columns=columns,
        starts=starts,
    )
