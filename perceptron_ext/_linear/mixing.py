"""Iterative parameter mixing (McDonald, Hall and Mann, 2010): the hook through which Dask trains a `Perceptron`.

The rows lie in blocks. In each epoch every block trains from the common weights, and the results are averaged. This
module holds the arithmetic, as tasks that change none of their inputs; the caller decides where each one runs.

The blocks train side by side, so one step is a row in each of them. All of `Parameters` is linear in the updates, so
the mean over the blocks describes the mean of their paths, and averaging and the penalties carry over as they are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._core import backend_for
from .._core.types import Array, Examples, Floats, Parameters
from .._training.chunks import shuffled
from .._training.epochs import run_epochs, warn_if_unfinished
from .._training.errors import ErrorCounter, finite_weights
from .._training.problem import Problem, check_classes
from .._training.record import n_classifiers_for
from .._training.state import State
from .._training.stopping import Stopping
from .._training.trainer import Trainer
from .._training.weighting import weights_by_class
from .._validation.settings import Settings, draw_seed
from ..exceptions import InputError
from .estimator import Perceptron
from .fit import _temperature, trained_model
from .plan import Plan, initial_weights
from .trainer import add_statistics, train_once


class Outline(NamedTuple):
    """What is known of the data without holding any row of it."""

    n_blocks: int
    n_columns: int
    names: Array | None
    classes: Array
    class_counts: Array


class Columns(NamedTuple):
    """The statistics of some blocks' columns."""

    statistics: Floats
    rows_seen: int
    total_weight: float


class Pass(NamedTuple):
    """The parameters after a block's epoch, and its numbers of mistakes and of updates; or the sum of several."""

    parameters: Parameters
    tally: tuple[int, int]


@dataclass(frozen=True)
class Tasks:
    """The steps of one fit. The object is small, and travels with each task."""

    settings: Settings
    n_blocks: int
    n_rows: int
    n_columns: int
    n_classes: int
    seed: int | None
    class_weights: Floats | None

    def weigh(self, block: Examples) -> Examples:
        """The block with the class weights as its sample weights."""
        by_class = self.class_weights
        return block if by_class is None else block._replace(sample_weight=by_class[block.labels])

    def measure(self, block: Examples) -> Columns:
        statistics = np.zeros((4, self.n_columns))
        state = State(Parameters(np.empty((0, 0))), statistics=statistics)
        add_statistics(state, block, backend_for(self.settings.backend))
        return Columns(statistics, state.rows_seen, state.total_weight)

    @np.errstate(all="ignore")
    def pool(self, *parts: Columns) -> Columns:
        """Add the statistics in order, each moved to the origin x₀ of the first part that has the column."""
        count, first, total, squares = statistics = parts[0].statistics.copy()
        total_weight = parts[0].total_weight
        for (more, their_first, their_total, their_squares), _, weight in parts[1:]:
            np.copyto(first, their_first, where=count == 0)
            shift = their_first - first
            moved = their_total + more * shift
            count += more
            total += moved
            squares += their_squares + shift * (their_total + moved)
            total_weight += weight
        return Columns(statistics, sum(part.rows_seen for part in parts), total_weight)

    def start(self, columns: Columns | None, initial: Floats | None) -> State:
        state = State.start(self.n_columns, n_classifiers_for(self.n_classes), self.settings, initial)
        if columns is not None:
            state.statistics, state.rows_seen, state.total_weight = columns
            state.refresh(self.settings, carry_weights=False)
        return state

    def train(self, block: Examples, state: State, number: int, epoch: int) -> Pass:
        """One epoch of the block with this number, from the common state."""
        backend, seed = backend_for(self.settings.backend), None if self.seed is None else (self.seed + number) % 2**64
        parameters = Parameters._make(None if array is None else array.copy() for array in state.parameters)
        learner = backend.Learner(parameters, state.scaling, state.rule(self.settings, self.class_weights))
        tally = train_once(learner, replace(state, parameters=parameters), shuffled(block, backend, seed, epoch))
        return Pass(parameters, tally)

    @np.errstate(all="ignore")
    def add(self, *passes: Pass) -> Pass:
        alike = zip(*(each.parameters for each in passes), strict=True)
        parameters = Parameters._make(None if first is None else sum(rest, first) for first, *rest in alike)
        return Pass(parameters, (sum(each.tally[0] for each in passes), sum(each.tally[1] for each in passes)))

    def mix(self, state: State, total: Pass) -> State:
        """The common state after an epoch, from the sum of all blocks' passes."""
        parameters = Parameters._make(None if array is None else array / self.n_blocks for array in total.parameters)
        return replace(state, parameters=parameters, steps=state.steps + -(-self.n_rows // self.n_blocks))

    def weights(self, state: State, average: bool) -> Floats:
        return finite_weights(state.result(average), backend_for(self.settings.backend))

    def errors(self, block: Examples, weights: Floats) -> float:
        return ErrorCounter(backend_for(self.settings.backend), self.n_classes).errors(weights, block)

    def separates(self, block: Examples, weights: Floats) -> bool:
        return ErrorCounter(backend_for(self.settings.backend), self.n_classes).separates(weights, block)

    def temperature(self, block: Examples, weights: Floats) -> float | None:
        problem = Problem(block, None, np.arange(self.n_classes), None, None, None)
        plan = Plan(problem, self.settings, backend_for(self.settings.backend))
        return _temperature(plan, weights) if self.settings.probability else None


class BlockTrainer(Trainer[Any], Protocol):
    """Runs the tasks on the blocks. Its weights may be handles to values that lie elsewhere."""

    def finish(self, weights: Any) -> tuple[State, Floats, float | None]:
        """Fetch the common state, these weights and their temperature."""


def mixing_settings(estimator: Perceptron) -> Settings:
    """The estimator's checked parameters, or an error if mixing cannot honour them."""
    settings = estimator._settings()
    if settings.early_stopping:
        raise InputError("distributed.fit cannot honour early_stopping=True, as it holds no rows out. Set it to False.")
    return settings


def fit_blocks(
    estimator: Perceptron, outline: Outline, make_trainer: Callable[[Tasks, Examples, Floats | None], BlockTrainer]
) -> None:
    """Fit the estimator on blocks of rows.

    `make_trainer` gets the tasks, examples that have the size of the data and no contents, and the initial weights.
    """
    settings, (n_blocks, n_columns, names, classes, counts) = mixing_settings(estimator), outline
    check_classes(classes, n_columns)
    by_class, n_rows = weights_by_class(settings.class_weight, classes, counts), int(counts.sum())
    if by_class is not None and not by_class.all():
        raise InputError("distributed.fit cannot honour a class_weight of 0. Drop that class's rows instead.")
    examples = Examples(np.empty((0, n_columns)), np.broadcast_to(np.int32(0), n_rows))
    seed = draw_seed(settings.random_state) if settings.shuffle else None
    problem = Problem(examples, None, classes, names, seed, by_class)
    initial = initial_weights(problem, estimator._model if settings.warm_start else None, None, None)
    # The tasks need neither of these two, and a generator or a mapping may not travel well.
    portable = settings._replace(random_state=None, class_weight=None)
    with problem.explained_overflow():
        trainer = make_trainer(
            Tasks(portable, n_blocks, n_rows, n_columns, len(classes), seed, by_class), examples, initial
        )
        outcome = run_epochs(trainer, _more_patient(settings, n_blocks, n_rows))
        state, weights, temperature = trainer.finish(outcome.weights)
    warn_if_unfinished(outcome)
    # What arrives from another process may be read-only.
    estimator._model = trained_model(problem, outcome._replace(weights=weights.copy()), state.copy(), temperature)


def _more_patient(settings: Settings, n_blocks: int, n_rows: int) -> Settings:
    """The more blocks share an epoch, the less it moves the weights, so the longer progress takes to show."""
    if settings.n_iter_no_change or n_blocks == 1:
        return settings
    usual = Stopping(settings, n_rows).epochs_left(separable=False)
    return settings._replace(n_iter_no_change=usual + min(n_blocks, 50))
