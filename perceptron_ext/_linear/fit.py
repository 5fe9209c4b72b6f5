"""Training a linear model on all of its data: the engine behind `Perceptron.fit` and the textbook variants."""

from dataclasses import replace

import numpy as np

from .._core.types import Parameters
from .._training.calibration import Probe, fit_temperature
from .._training.chunks import n_visits
from .._training.epochs import Outcome, run_epochs, warn_if_unfinished
from .._training.observer import Observer
from .._training.problem import Problem
from .._training.rare_class import find_rare_class
from .._training.scaling import UnlearnableColumn
from .._training.state import State
from .model import LinearModel
from .narrowing import Narrowing, NarrowState, narrowed
from .plan import Plan
from .trainer import LinearTrainer, is_probed, starting_state


def fit_linear(plan: Plan, observer: Observer | None = None, warn: bool = True) -> LinearModel:
    """Train a model. An observer is told of each update, and does not change the result."""
    problem, narrowing = plan.problem, None
    if observer:
        plan = plan._replace(settings=plan.settings._replace(n_jobs=1))
    else:
        narrowing, plan = _without_empty_columns(plan)
    with problem.named_faults():
        try:
            state = starting_state(plan)
        except UnlearnableColumn as error:
            raise UnlearnableColumn(
                narrowing.column(error.column) if narrowing else error.column, error.fault
            ) from None
        outcome = _train(plan, state, observer)
    if warn:
        warn_if_unfinished(outcome)
    if narrowing is None:
        return trained_model(problem, outcome, state)
    outcome = outcome._replace(weights=narrowing.widen(outcome.weights))
    return trained_model(problem, outcome, NarrowState(narrowing, state))


def _without_empty_columns(plan: Plan) -> tuple[Narrowing | None, Plan]:
    """The plan on only the columns in use, where that saves time. It does not if there is just one array of weights."""
    problem = plan.problem
    pays = plan.initial is None and (plan.settings.needs_statistics or problem.n_classifiers > 1)
    found = narrowed(problem.examples, plan.backend) if pays else None
    if found is None:
        return None, plan
    narrowing, X = found
    held_out = problem.validation and problem.validation._replace(X=X)
    narrow = problem._replace(examples=problem.examples._replace(X=X), validation=held_out)
    return narrowing, plan._replace(problem=narrow, width=narrowing.width)


def _train(plan: Plan, state: State, observer: Observer | None) -> Outcome:
    problem, settings = plan.problem, plan.settings
    trainer = LinearTrainer(plan, state, is_probed(plan, n_visits(problem.examples)))
    trainer.observer = observer
    outcome = run_epochs(trainer, settings, len(problem.classes), problem.validation)
    outcome = find_rare_class(trainer, outcome, settings, trainer.rule.margin)
    if settings.is_capped:
        state.settle_on(outcome.weights)
    if not settings.probability:
        return outcome
    probe = probe_if_memorised(trainer.probe, outcome.errors)
    return outcome._replace(temperature=fit_temperature(trainer, problem.examples, outcome.weights, probe))


def probe_if_memorised(probe: Probe | None, errors: list[int]) -> Probe | None:
    """Mistakes that fall to a third show that the rows were learned by heart, so that their final scores mislead."""
    return probe if 3 * errors[-1] <= errors[0] else None


def trained_model(problem: Problem, outcome: Outcome, training: State | NarrowState) -> LinearModel:
    """The model that a finished fit leaves."""
    weights, record = problem.conclude(outcome)
    model = LinearModel(**vars(record), training=training, settled=weights)
    if outcome.temperature:
        model.narrow_state.trust_temperature(outcome.temperature)
    if problem.absent:  # the state needs a classifier for each class too
        arrays = (None if old is None else np.zeros((len(old), weights.shape[1])) for old in model.state.parameters)
        model = replace(model, training=replace(model.state, parameters=Parameters._make(arrays)))
        model.state.restart_from(weights)
    return model
