"""Iterative parameter mixing (McDonald, Hall and Mann, 2010), as a trainer for the common loop over epochs.

The blocks train side by side, so one step is a row in each of them. All of `Parameters` is linear in the updates, so
the mean over the blocks describes the mean of their paths: averaging and the penalties carry over as they are.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
from dask import delayed

from .._core import backend_for
from .._core.types import Examples, Floats, Parameters
from .._linear.estimator import Perceptron
from .._linear.fit import observe, train_once
from .._linear.model import LinearModel
from .._training.chunks import chunks, n_visits, shuffled
from .._training.epochs import run_epochs, warn_if_unfinished
from .._training.problem import Problem
from .._training.scoring import ErrorCounter
from .._training.state import State
from .._training.stopping import Stopping
from .._validation.labels import balanced_weights, class_weights
from .._validation.settings import Settings, draw_seed
from ..exceptions import InputError, InputTypeError
from ._blocks import Source, deal, read, reduce_in_order


def fit(model: Perceptron, X: Any, y: Any) -> Perceptron:
    """Train a `Perceptron` on Dask arrays, with the current Dask scheduler or client.

    In each epoch, every block trains from the common weights, and the results are averaged. The model depends on the
    rows and the number of blocks, never on the workers. If training fails, the model stays as it was.

    Parameters
    ----------
    model : Perceptron
        `early_stopping` and a class weight of zero are refused.
    X : Dask array or DataFrame
        Its blocks may be NumPy arrays or SciPy sparse matrices.
    y : Dask array or Series, or labels in memory

    Returns
    -------
    Perceptron
        `model`, fitted.
    """
    if not isinstance(model, Perceptron):
        raise InputTypeError(f"distributed.fit trains a Perceptron, not a {type(model).__name__}.")
    settings = model._settings()
    if settings.early_stopping:
        raise InputError("distributed.fit cannot honour early_stopping=True, as it holds no rows out. Set it to False.")
    source = read(X, y, settings.backend)
    problem = _outline(source, settings)
    initial = model._initial_table(problem, None, None)
    blocks = deal(source, problem.class_weights, settings.backend)
    del source  # frees the blocks as they came
    try:
        trainer = _Mixer(blocks, problem, settings, initial)
        outcome = run_epochs(trainer, _patient(settings, len(blocks), n_visits(problem.examples)))
        state, table = dask.compute(trainer.state, outcome.weights)
    except FloatingPointError:
        problem.refuse_not_finite()
    warn_if_unfinished(outcome)
    # What arrives from a worker may be read-only.
    record = outcome.errors, outcome.n_updates, outcome.converged
    model._model = LinearModel(state.copy(), problem.classes, problem.names, *record, published=table.copy())
    return model


def _patient(settings: Settings, n_blocks: int, n_rows: int) -> Settings:
    """The more blocks share an epoch, the less it moves the weights, so the longer progress takes to show."""
    if settings.n_iter_no_change or n_blocks == 1:
        return settings
    usual = Stopping(settings, n_rows).epochs_left(separable=False)
    return settings._replace(n_iter_no_change=usual + min(n_blocks, 50))


def _outline(source: Source, settings: Settings) -> Problem:
    """The problem as the client knows it: its examples have the right sizes, and no contents."""
    classes, by_class = source.classes, None
    if settings.class_weight == "balanced":
        by_class = balanced_weights(len(classes), np.arange(len(classes), dtype=np.int32), source.class_counts)
    elif settings.class_weight is not None:
        by_class = class_weights(settings.class_weight, classes, complete=True)
        if not by_class.all():
            raise InputError("distributed.fit cannot honour a class_weight of 0. Drop that class's rows instead.")
    examples = Examples(np.empty((0, source.n_columns)), np.broadcast_to(np.int32(0), sum(source.X_lengths)))
    seed = draw_seed(settings.random_state) if settings.shuffle else None
    return Problem(examples, None, classes, source.names, seed, by_class)


class _Mixer:
    """The state, and each snapshot of the weights, is a Dask value that stays on the workers."""

    def __init__(self, blocks: list[Any], problem: Problem, settings: Settings, initial: Floats | None) -> None:
        self.blocks, self.problem, self.examples = blocks, problem, problem.examples
        # Workers need neither of these, and a generator or a mapping may not travel well.
        self.settings = settings = settings._replace(random_state=None, class_weight=None)
        self.penalised = bool(settings.penalty and settings.eta0 * settings.alpha)
        self.steps_per_epoch = -(-n_visits(self.examples) // len(blocks))
        columns = None
        if settings.needs_statistics:
            columns = reduce_in_order(_pool, [_task(_observe, block, backend=settings.backend) for block in blocks])
        shape = self.examples.X.shape[1], problem.n_classifiers
        self.state = _task(_start, columns, shape=shape, settings=settings, initial=initial)

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        seed, shared = self.problem.seed, {"settings": self.settings, "by_class": self.problem.class_weights}
        seeds = [None if seed is None else (seed + i) % 2**64 for i in range(len(self.blocks))]
        passes = [
            _task(_train, block, self.state, seed=own, epoch=first_epoch, **shared)
            for block, own in zip(self.blocks, seeds, strict=True)
        ]
        total = reduce_in_order(_add, passes)
        mixed = _task(_mix, self.state, total, n_blocks=len(passes), steps=self.steps_per_epoch)
        self.state, tally = dask.persist(mixed, total.tally)
        return [tally.compute()]

    def weights(self, average: bool) -> Any:
        return _task(_result, self.state, average=average)

    def errors(self, weights: Any, examples: Examples) -> float:
        return float(np.add.accumulate(self._examine(ErrorCounter.errors, weights))[-1])

    def separates(self, weights: Any, examples: Examples) -> bool:
        return all(self._examine(ErrorCounter.separates, weights))

    def _examine(self, question: Any, weights: Any) -> Any:
        fixed = {"question": question, "backend": self.settings.backend, "n_classes": len(self.problem.classes)}
        return dask.compute(*(_task(_examine, weights, block, **fixed) for block in self.blocks))


def _task(function: Any, *inputs: Any, **constants: Any) -> Any:
    """A delayed call. Dask does not look into the constants, which it would take apart and rebuild."""
    return delayed(partial(function, **constants), name=function.__name__)(*inputs)


# What follows runs on the workers. No task changes its inputs, so a lost one can be run again.


class _Columns(NamedTuple):
    statistics: Floats
    rows_seen: int
    total_weight: float


def _observe(block: Examples, backend: str) -> _Columns:
    state = State(Parameters(np.empty((0, 0))), statistics=(statistics := np.zeros((4, block.X.shape[1]))))
    for piece in chunks(block, 1):
        observe(state, piece, backend_for(backend))
    return _Columns(statistics, state.rows_seen, state.total_weight)


@np.errstate(all="ignore")
def _pool(*parts: _Columns) -> _Columns:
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
    return _Columns(statistics, sum(part.rows_seen for part in parts), total_weight)


def _start(columns: _Columns | None, shape: tuple[int, int], settings: Settings, initial: Floats | None) -> State:
    state = State.start(*shape, settings)
    if initial is not None:
        state.parameters.weights[:] = initial
    if columns is not None:
        state.statistics, state.rows_seen, state.total_weight = columns
        state.refresh(settings, carry_weights=False)
    return state


class _Pass(NamedTuple):
    parameters: Parameters
    tally: tuple[int, int]  # mistakes and updates


def _train(
    block: Examples, state: State, settings: Settings, by_class: Floats | None, seed: int | None, epoch: int
) -> _Pass:
    loops, parameters = (
        backend_for(settings.backend),
        Parameters._make(t if t is None else t.copy() for t in state.parameters),
    )
    learner = loops.Learner(parameters, state.scaling, state.rule(settings, by_class))
    return _Pass(
        parameters, train_once(learner, replace(state, parameters=parameters), shuffled(block, loops, seed, epoch))
    )


@np.errstate(all="ignore")
def _add(*passes: _Pass) -> _Pass:
    alike = zip(*(each.parameters for each in passes), strict=True)
    parameters = Parameters._make(None if first is None else sum(rest, first) for first, *rest in alike)
    return _Pass(parameters, (sum(each.tally[0] for each in passes), sum(each.tally[1] for each in passes)))


def _mix(state: State, total: _Pass, n_blocks: int, steps: int) -> State:
    parameters = Parameters._make(table if table is None else table / n_blocks for table in total.parameters)
    return replace(state, parameters=parameters, steps=state.steps + steps)


def _result(state: State, average: bool) -> Floats:
    table = state.result(average)
    if not np.isfinite(table).all():
        raise FloatingPointError
    return table


def _examine(weights: Floats, block: Examples, question: Any, backend: str, n_classes: int) -> Any:
    return question(ErrorCounter(backend_for(backend), n_classes), weights, block)
