"""Training a linear model epoch by epoch."""

from typing import TYPE_CHECKING

from .._core.types import Examples, Floats
from .._training.chunks import CHUNK_WORK, chunks, n_visits, row_cost, shuffled
from .._training.errors import ErrorCounter, finite_weights
from .._training.observer import Observer, Update, observed_epoch
from .._training.state import State
from .._validation.features import is_native
from .parallel import ParallelOneVsRest, threads_for_classes
from .plan import Plan

if TYPE_CHECKING:
    from .._core.interface import Backend, Learner

#: The most epochs in one call of the inner loops. A longer list of their counts would set off the garbage collector,
#: and Ctrl-C is lost if it lands in one of the collector's callbacks, which Dask installs.
MOST_EPOCHS = 256
#: The work of an epoch, in multiplications, from which threads may share out the classes.
PARALLEL_WORK = 2**22


def add_statistics(state: State, examples: Examples, backend: "Backend") -> None:
    """Add the rows to the state's statistics of the columns."""
    assert state.statistics is not None
    for chunk in chunks(examples, 1):
        backend.add_statistics(chunk.X, chunk.rows, state.statistics)
        state.count_rows(chunk)


def train_once(learner: "Learner | ParallelOneVsRest", state: State, examples: Examples) -> tuple[int, int]:
    """Visit the examples in their order, chunk by chunk. Returns the numbers of mistakes and of updates."""
    mistakes = updates = 0
    for chunk in chunks(examples, state.parameters.weights.shape[1], training=True):
        tally = learner.train(chunk, state.steps)
        state.steps += n_visits(chunk)
        mistakes, updates = mistakes + tally[0], updates + tally[1]
    return mistakes, updates


class LinearTrainer(ErrorCounter):
    """Sets up the state for a plan, and trains it."""

    def __init__(self, plan: Plan) -> None:
        problem, settings, backend, initial, zero_is_positive, width = plan
        super().__init__(backend, len(problem.classes))
        self.examples, self.seed, self.n_rows = problem.examples, problem.seed, n_visits(problem.examples)
        X, n_classifiers = self.examples.X, problem.n_classifiers
        self.state = state = State.start(X.shape[1], n_classifiers, settings, initial)
        if settings.needs_statistics:
            add_statistics(state, self.examples, backend)
            state.refresh(settings, carry_weights=False)
        rule = state.rule(settings, problem.class_weights, width)
        if zero_is_positive:
            rule = rule._replace(zero_is_positive=True)
        self.penalised = rule.period > 0
        self.keeps_snapshots = settings.keep == "best" or settings.early_stopping
        epoch_cost = 256 + self.n_rows * row_cost(X, n_classifiers)
        self.epochs_per_call = min(MOST_EPOCHS, CHUNK_WORK // epoch_cost) if is_native(X) else 0
        n_threads = (
            threads_for_classes(X, n_classifiers, rule, backend, settings.n_jobs) if epoch_cost > PARALLEL_WORK else 1
        )
        self.learner: Learner | ParallelOneVsRest
        if n_threads > 1:
            self.learner = ParallelOneVsRest(state.parameters, state.scaling, rule, backend, n_threads)
            self.epochs_per_call = min(self.epochs_per_call, self.learner.most_epochs)
        else:
            self.learner = backend.Learner(state.parameters, state.scaling, rule)

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        state = self.state
        if not self.epochs_per_call:  # an epoch takes several calls
            return [train_once(self.learner, state, shuffled(self.examples, self.backend, self.seed, first_epoch))]
        n_epochs = min(most, self.epochs_per_call)
        tallies = self.learner.train_epochs(self.examples, state.steps, self.seed, first_epoch, n_epochs)
        state.steps += len(tallies) * self.n_rows
        return tallies

    def weights(self, average: bool) -> Floats:
        if isinstance(self.learner, ParallelOneVsRest):
            self.learner.gather()
        weights, sums, absorbed = self.state.parameters
        needs_no_copy = sums is None and absorbed is None and not self.keeps_snapshots
        return finite_weights(weights if needs_no_copy else self.state.result(average), self.backend)


class ObservedTrainer(LinearTrainer):
    """Trains on one row at a time, and tells an observer of each update."""

    def __init__(self, plan: Plan, observer: Observer) -> None:
        super().__init__(plan._replace(settings=plan.settings._replace(n_jobs=1)))
        self.observer = observer

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        state, examples = self.state, shuffled(self.examples, self.backend, self.seed, first_epoch)
        rows = range(self.n_rows) if examples.rows is None else examples.rows.tolist()
        tally = observed_epoch(
            zip(rows, chunks(examples, 1, longest=1), strict=True),
            lambda example: train_once(self.learner, state, example),
            lambda row: self.observer(Update(first_epoch + 1, row, state.steps, state.parameters.weights)),
        )
        return [tally]
