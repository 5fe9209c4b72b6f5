"""Training a linear model epoch by epoch."""

from typing import TYPE_CHECKING

from .._core.types import Examples, Floats
from .._training.calibration import rows_to_probe
from .._training.chunks import CHUNK_WORK, chunks, n_visits, row_cost
from .._training.errors import finite_weights
from .._training.rescaling import start_scales
from .._training.state import State
from .._training.survey import measure, take_survey
from .._training.trainer import RowTrainer, Tally
from .._validation.features import is_native
from .parallel import ParallelOneVsRest, threads_for_classes
from .plan import Plan

if TYPE_CHECKING:
    from .._core.interface import Learner

#: The most epochs in one call of the inner loops. A longer list of their counts would set off the garbage collector,
#: and Ctrl-C is lost if it lands in one of the collector's callbacks, which Dask installs.
MOST_EPOCHS = 256
#: The work of an epoch, in multiplications, from which threads may share out the classes.
PARALLEL_WORK = 2**22


def starting_state(plan: Plan) -> State:
    """The state before the first epoch, with the columns measured."""
    (examples, *_), settings = plan.problem, plan.settings
    state = State.start(examples.X.shape[1], plan.problem.n_classifiers, settings, plan.initial)
    if settings.needs_statistics:
        survey = take_survey(examples, settings, plan.backend, n_visits(examples), plan.full_width)
        start_scales(state, settings, survey, measure(examples, survey, plan.backend), plan.full_width)
    return state


def is_probed(plan: Plan, n_rows: int) -> bool:
    """Whether the columns are enough to learn `n_rows` rows by heart, and the first epoch meets each row unprepared."""
    fresh = plan.initial is None and plan.problem.seed is not None
    return plan.settings.probability and fresh and n_rows < 4 * plan.full_width


class LinearTrainer(RowTrainer):
    """Trains a state on the rows of a plan."""

    learner: "Learner | ParallelOneVsRest"

    def __init__(self, plan: Plan, state: State, probed: bool = False) -> None:
        problem, settings = plan.problem, plan.settings
        super().__init__(plan.backend, len(problem.classes))
        self.state, self.seed = state, problem.seed
        self.examples = self.learned = problem.examples
        X, self.n_rows, self.width = self.examples.X, n_visits(self.examples), plan.full_width
        self.n_probed = rows_to_probe(self.n_rows, 512) if probed else 0
        self.rule = state.rule(settings, problem.class_weights, self.width, plan.zero_is_positive)
        self.penalised = self.rule.period > 0
        self.keeps_snapshots = settings.keep == "best" or settings.early_stopping
        epoch_cost = 256 + self.n_rows * row_cost(X, problem.n_classifiers)
        self.epochs_per_call = min(MOST_EPOCHS, CHUNK_WORK // epoch_cost) if is_native(X) else 0
        n_threads = 1
        if epoch_cost > PARALLEL_WORK:
            n_threads = threads_for_classes(X, problem.n_classifiers, self.rule, self.backend, settings.n_jobs)
        if n_threads > 1:
            self.learner = ParallelOneVsRest(state.parameters, state.scaling, self.rule, self.backend, n_threads)
            self.epochs_per_call = min(self.epochs_per_call, self.learner.most_epochs)
        else:
            self.learner = self.backend.Learner(state.parameters, state.scaling, self.rule)
            self.learner.mean_start = state.mean_start

    def _train_epochs(self, first_epoch: int, most: int) -> list[Tally]:
        if not self.epochs_per_call:  # an epoch takes several calls
            return super()._train_epochs(first_epoch, most)
        n_epochs = min(most, self.epochs_per_call)
        tallies = self.learner.train_epochs(self.learned, self.state.steps, self.seed, first_epoch, n_epochs)
        self.state.steps += len(tallies) * self.n_rows
        return tallies

    def _visit(self, examples: Examples) -> Tally:
        mistakes = updates = 0
        for chunk in chunks(examples, self.state.parameters.weights.shape[1], training=True):
            tally = self.learner.train(chunk, self.state.steps)
            self.state.steps += n_visits(chunk)
            mistakes, updates = mistakes + tally[0], updates + tally[1]
        return mistakes, updates

    def weights(self, average: bool) -> Floats:
        if isinstance(self.learner, ParallelOneVsRest):
            self.learner.gather()
        weights, sums, absorbed = self.state.parameters
        needs_no_copy = sums is None and absorbed is None and not self.keeps_snapshots
        return finite_weights(weights if needs_no_copy else self.state.result(average), self.backend)

    def restart_mean(self) -> None:
        self.state.restart_mean()
        if isinstance(self.learner, ParallelOneVsRest):
            self.learner.restart_mean(self.state.steps)
        else:
            self.learner.mean_start = self.state.steps
