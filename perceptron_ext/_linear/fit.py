"""Training a linear model on all of its data: the engine behind `Perceptron.fit` and the textbook variants."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.types import Examples, Floats
from .._training.chunks import CHUNK_WORK, chunks, n_visits, row_cost, shuffled
from .._training.epochs import run_epochs, warn_if_unfinished
from .._training.observer import Observer, Update, observed_epoch
from .._training.problem import Problem
from .._training.scoring import ErrorCounter
from .._training.state import State
from .._validation.features import is_native
from .._validation.settings import Settings
from .model import LinearModel
from .narrowing import NarrowState, narrowed
from .parallel import ParallelOneVsRest, team_size

if TYPE_CHECKING:
    from .._core.interface import Backend, Learner


#: In one call. More tallies would set off the garbage collector, whose callbacks (Dask has one) swallow Ctrl-C.
MOST_EPOCHS = 256


class Plan(NamedTuple):
    """All that decides a fit."""

    problem: Problem
    settings: Settings
    loops: "Backend"
    initial: Floats | None = None  # the table of weights to start from
    zero_is_positive: bool = False
    width: int | None = None  # of the caller's X, if the problem's has been narrowed

    def starting_weights(self) -> Floats:
        """The weights before the first update, in a new array that is shaped as `Update.weights`."""
        shape = self.problem.examples.X.shape[1] + 1, self.problem.n_classifiers
        return np.zeros(shape) if self.initial is None else self.initial.copy()


def fit_linear(plan: Plan, observer: Observer | None = None, warn: bool = True) -> LinearModel:
    """Train a model. An observer is told of each update, and does not change the result."""
    problem = plan.problem
    # The tables of a plain fit are too few for narrowing to pay.
    worthwhile = not observer and plan.initial is None and (plan.settings.needs_statistics or problem.n_classifiers > 1)
    found = narrowed(problem.examples.X, n_visits(problem.examples)) if worthwhile else None
    if found:
        narrowing, X = found
        held_out = problem.validation and problem.validation._replace(X=X)
        narrow = problem._replace(examples=problem.examples._replace(X=X), validation=held_out)
        plan = plan._replace(problem=narrow, width=narrowing.width)
    try:
        trainer = ObservedTrainer(plan, observer) if observer else LinearTrainer(plan)
        outcome = run_epochs(trainer, plan.settings, plan.problem.validation)
    except FloatingPointError:
        problem.refuse_not_finite()
    if warn:
        warn_if_unfinished(outcome)
    weights, errors, n_updates, converged, _ = outcome
    stored, weights = (
        (NarrowState(narrowing, trainer.state), narrowing.widen(weights)) if found else (trainer.state, weights)
    )
    return LinearModel(stored, problem.classes, problem.names, errors, n_updates, converged, published=weights)


def observe(state: State, examples: Examples, loops: "Backend") -> None:
    """Add rows that the loops can read to the state's statistics."""
    assert state.statistics is not None
    loops.observe(examples.X, examples.rows, state.statistics)
    count_rows(state, examples)


def count_rows(state: State, examples: Examples) -> None:
    """Add the number and the weight of rows that have gone into the statistics."""
    _, labels, weights, rows = examples
    n = len(labels if rows is None else rows)
    state.rows_seen += n
    if weights is None and state.total_weight.is_integer():
        state.total_weight += n
    elif n:
        terms = np.ones(n) if weights is None else weights.copy() if rows is None else weights[rows]
        with np.errstate(over="ignore"):
            terms[0] += state.total_weight
            state.total_weight = np.add.accumulate(terms, out=terms).item(-1)


def train_once(learner: "Learner | ParallelOneVsRest", state: State, examples: Examples) -> tuple[int, int]:
    """Visit the examples in their order, chunk by chunk. Returns the mistakes and the updates."""
    mistakes = updates = 0
    for piece in chunks(examples, state.parameters.weights.shape[1], training=True):
        tally = learner.train(piece, state.steps)
        state.steps += n_visits(piece)
        mistakes, updates = mistakes + tally[0], updates + tally[1]
    return mistakes, updates


class LinearTrainer(ErrorCounter):
    """Sets up the state for a problem, and trains it epoch by epoch."""

    def __init__(self, plan: Plan) -> None:
        problem, settings, loops, initial, zero_is_positive, width = plan
        super().__init__(loops, len(problem.classes))
        self.examples, self.seed, self.n_classifiers = problem.examples, problem.seed, problem.n_classifiers
        self.state = state = State.start(self.examples.X.shape[1], self.n_classifiers, settings)
        if initial is not None:
            state.parameters.weights[:] = initial
        if settings.needs_statistics:
            for piece in chunks(self.examples, 1):
                observe(state, piece, loops)
            state.refresh(settings, carry_weights=False)
        rule = state.rule(settings, problem.class_weights, width)
        if zero_is_positive:
            rule = rule._replace(zero_is_positive=True)
        self.penalised = rule.period > 0
        self.pockets = settings.keep == "best" or settings.early_stopping  # weights are kept while training goes on
        self.learner = loops.Learner(state.parameters, state.scaling, rule)
        self.n_rows = n_visits(self.examples)
        epoch_cost = 256 + self.n_rows * row_cost(self.examples.X, self.n_classifiers)
        self.epochs_per_chunk = CHUNK_WORK // epoch_cost if is_native(self.examples.X) else 0
        size = team_size(self.examples.X, self.n_classifiers, rule, loops, settings.n_jobs) if epoch_cost > 2**22 else 1
        self.team = ParallelOneVsRest(state.parameters, state.scaling, rule, loops, size) if size > 1 else None
        if self.team:
            self.epochs_per_chunk = min(self.epochs_per_chunk, self.team.most_epochs)

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        state, learner = self.state, self.team or self.learner
        if not self.epochs_per_chunk:
            return [train_once(learner, state, shuffled(self.examples, self.loops, self.seed, first_epoch))]
        n_epochs = min(most, self.epochs_per_chunk, MOST_EPOCHS)
        tallies = learner.train_epochs(self.examples, state.steps, self.seed, first_epoch, n_epochs)
        state.steps += len(tallies) * self.n_rows
        return tallies

    def weights(self, average: bool) -> Floats:
        if self.team:
            self.team.gather()
        weights, sums, absorbed = self.state.parameters
        as_they_are = sums is None and absorbed is None and not self.pockets
        return self._finite(weights if as_they_are else self.state.result(average))


class ObservedTrainer(LinearTrainer):
    """Trains on one row at a time, and tells an observer of each update."""

    def __init__(self, plan: Plan, observer: Observer) -> None:
        super().__init__(plan._replace(settings=plan.settings._replace(n_jobs=1)))
        self.observer = observer

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        state, examples = self.state, shuffled(self.examples, self.loops, self.seed, first_epoch)
        rows = range(self.n_rows) if examples.rows is None else examples.rows.tolist()
        tally = observed_epoch(
            zip(rows, chunks(examples, self.n_classifiers, longest=1), strict=True),
            lambda example: train_once(self.learner, state, example),
            lambda row: self.observer(Update(first_epoch + 1, row, state.steps, state.parameters.weights)),
        )
        return [tally]
