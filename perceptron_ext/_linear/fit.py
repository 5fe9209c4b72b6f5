"""Training a linear model on all of its data: the engine behind `Perceptron.fit` and the textbook variants."""

from dataclasses import replace

import numpy as np

from .._core.types import Floats, Parameters
from .._training.chunks import chunks, n_visits
from .._training.epochs import Outcome, run_epochs, warn_if_unfinished
from .._training.observer import Observer
from .._training.probability import fit_temperature
from .._training.problem import Problem
from .._training.state import State
from .model import LinearModel
from .narrowing import Narrowing, NarrowState, narrowed
from .plan import Plan
from .trainer import LinearTrainer, ObservedTrainer


def fit_linear(plan: Plan, observer: Observer | None = None, warn: bool = True) -> LinearModel:
    """Train a model. An observer is told of each update, and does not change the result."""
    problem = plan.problem
    narrowing, plan = (None, plan) if observer else _without_empty_columns(plan)
    with problem.explained_overflow():
        trainer = ObservedTrainer(plan, observer) if observer else LinearTrainer(plan)
        outcome = run_epochs(trainer, plan.settings, plan.problem.validation)
        temperature = _temperature(plan, outcome.weights) if plan.settings.probability else None
    if warn:
        warn_if_unfinished(outcome)
    if narrowing is None:
        return trained_model(problem, outcome, trainer.state, temperature)
    outcome = outcome._replace(weights=narrowing.widen(outcome.weights))
    return trained_model(problem, outcome, NarrowState(narrowing, trainer.state), temperature)


def _without_empty_columns(plan: Plan) -> tuple[Narrowing | None, Plan]:
    """The plan on only the columns in use, where that saves time. It does not if there is just one array of weights."""
    problem = plan.problem
    pays = plan.initial is None and (plan.settings.needs_statistics or problem.n_classifiers > 1)
    found = narrowed(problem.examples.X, n_visits(problem.examples)) if pays else None
    if found is None:
        return None, plan
    narrowing, X = found
    held_out = problem.validation and problem.validation._replace(X=X)
    narrow = problem._replace(examples=problem.examples._replace(X=X), validation=held_out)
    return narrowing, plan._replace(problem=narrow, width=narrowing.width)


def _temperature(plan: Plan, weights: Floats) -> float:
    examples = plan.problem.examples
    rows = np.arange(len(examples.labels), dtype=np.int32) if examples.rows is None else examples.rows
    rows = rows[:: 1 + len(rows) // 1024].copy()
    scorer, scores = plan.backend.Scorer(weights, None, np.arange(max(2, weights.shape[1]), dtype=np.int64)), []
    for chunk in chunks(examples._replace(rows=rows), weights.shape[1]):
        scores.append(np.empty((n_visits(chunk), weights.shape[1])))
        scorer.scores(chunk.X, chunk.rows, 0.0, scores[-1])
    return fit_temperature(np.concatenate(scores), examples.labels[rows])


def trained_model(
    problem: Problem, outcome: Outcome[Floats], training: State | NarrowState, temperature: float | None
) -> LinearModel:
    """The model that a finished fit leaves."""
    weights, record = problem.conclude(outcome, temperature)
    model = LinearModel(**vars(record), training=training, settled=weights)
    if problem.absent:  # a stream goes on from the weights of all the classes
        state = model.state
        arrays = (None if old is None else np.zeros((len(old), weights.shape[1])) for old in state.parameters)
        model = replace(model, training=replace(state, parameters=Parameters._make(arrays)))
        model.state.restart_from(weights)
    return model
