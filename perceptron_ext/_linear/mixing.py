"""Iterative parameter mixing (McDonald, Hall and Mann, 2010): the hook through which Dask trains a `Perceptron`.

The rows lie in blocks. In each epoch every block trains from the common weights, and the results are averaged. This
module holds the arithmetic, as tasks that change none of their inputs; the caller decides where each one runs.

The blocks train side by side, so one step is a row in each of them. All of `Parameters` is linear in the updates, so
the mean over the blocks describes the mean of their paths, and averaging and the penalties carry over as they are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from .._core import backend_for
from .._core.types import Array, Examples, Floats, Parameters
from .._training.calibration import Probe, fit_temperature
from .._training.epochs import Outcome, run_epochs, warn_if_unfinished
from .._training.errors import ErrorCounter, finite_weights
from .._training.problem import Problem, check_classes
from .._training.rare_class import find_rare_class
from .._training.record import n_classifiers_for
from .._training.rescaling import start_scales
from .._training.sampling import ScoredSample
from .._training.state import State
from .._training.stopping import noisy_patience
from .._training.survey import Survey, Totals, measure, pool, take_survey
from .._training.trainer import Tally, Trainer, class_totals, reweighed
from .._training.weighting import weights_by_class
from .._validation.settings import Settings, draw_seed
from ..exceptions import InputError
from .estimator import Perceptron
from .fit import probe_if_memorised, trained_model
from .plan import Plan, initial_weights
from .trainer import LinearTrainer, is_probed


class Outline(NamedTuple):
    """What is known of the data without holding any row of it."""

    n_blocks: int
    n_columns: int
    names: Array | None
    classes: Array
    class_counts: Array


class Pass(NamedTuple):
    """What an epoch has made of one block, or the sum of that over several."""

    parameters: Parameters
    tally: Tally
    probe: Probe | None = None


@dataclass(frozen=True)
class Tasks:
    """The steps of one fit. The object is small, and travels with each task.

    Each block is a fair sample of the rows, so the first serves alone for the survey and for the temperature.
    """

    settings: Settings
    n_blocks: int
    n_rows: int
    n_columns: int
    n_classes: int
    seed: int | None
    class_weights: Floats | None
    probed: bool

    pool = staticmethod(pool)

    @property
    def _counter(self) -> ErrorCounter:
        return ErrorCounter(backend_for(self.settings.backend), self.n_classes)

    def weigh(self, block: Examples) -> Examples:
        """The block with the class weights as its sample weights."""
        return block if self.class_weights is None else reweighed(block, self.class_weights)

    def survey(self, block: Examples) -> Survey:
        return take_survey(block, self.settings, backend_for(self.settings.backend), self.n_rows, self.n_columns)

    def measure(self, block: Examples, survey: Survey) -> Totals:
        return measure(block, survey, backend_for(self.settings.backend))

    def start(self, survey: Survey | None, totals: Totals | None, initial: Floats | None) -> State:
        state = State.start(self.n_columns, n_classifiers_for(self.n_classes), self.settings, initial)
        if survey and totals:
            start_scales(state, self.settings, survey, totals, self.n_columns)
        return state

    def train(self, block: Examples, state: State, number: int, epoch: int, factors: Floats | None) -> Pass:
        """One epoch of the block with this number, from the common state, with each class's weights times a factor."""
        seed = None if self.seed is None else (self.seed + number) % 2**64
        problem = Problem(block, None, np.arange(self.n_classes, dtype=np.int64), None, seed, self.class_weights)
        parameters = Parameters._make(None if array is None else array.copy() for array in state.parameters)
        plan = Plan(problem, self.settings, backend_for(self.settings.backend))
        trainer = LinearTrainer(plan, replace(state, parameters=parameters), self.probed and number == 0)
        if factors is not None:
            trainer.reweigh(factors)
        return Pass(parameters, trainer.train(epoch, 1)[0], trainer.probe)

    @np.errstate(all="ignore")
    def add(self, *passes: Pass) -> Pass:
        alike = zip(*(each.parameters for each in passes), strict=True)
        parameters = Parameters._make(None if first is None else sum(rest, first) for first, *rest in alike)
        tally = sum(each.tally[0] for each in passes), sum(each.tally[1] for each in passes)
        return Pass(parameters, tally, passes[0].probe)

    def mix(self, state: State, total: Pass) -> State:
        """The common state after an epoch, from the sum of all blocks' passes."""
        parameters = Parameters._make(None if array is None else array / self.n_blocks for array in total.parameters)
        return replace(state, parameters=parameters, steps=state.steps + -(-self.n_rows // self.n_blocks))

    def restart_mean(self, state: State) -> State:
        state = state.copy()
        state.restart_mean()
        return state

    def margin(self, state: State) -> float:
        return state.rule(self.settings, None).margin

    def weights(self, state: State, average: bool) -> Floats:
        return finite_weights(state.result(average), backend_for(self.settings.backend))

    def errors(self, block: Examples, weights: Floats) -> float:
        return self._counter.errors(weights, block)

    def separates(self, block: Examples, weights: Floats) -> bool:
        return self._counter.separates(weights, block)

    def class_totals(self, block: Examples) -> list[float]:
        return class_totals(block, self.n_classes)

    def scored_sample(self, block: Examples, weights: Floats, is_rare: Array, size: int) -> ScoredSample:
        """The block's part of a sample of this size."""
        return self._counter.score_sample(weights, block, is_rare, -(-size // self.n_blocks))

    def temperature(self, block: Examples, weights: Floats, probe: Probe | None, errors: list[int]) -> float:
        return fit_temperature(self._counter, block, weights, probe_if_memorised(probe, errors))


class BlockTrainer(Trainer, Protocol):
    """Runs the tasks on the blocks, wherever those lie."""

    def margin(self) -> float: ...

    def temperature(self, weights: Floats, errors: list[int]) -> float: ...

    def final_state(self) -> State: ...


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
    probed = is_probed(Plan(problem, settings, backend_for(settings.backend), initial), n_rows)
    # The tasks need no generator and no mapping, which may not travel well. Dask decides the threads.
    portable = settings._replace(random_state=None, class_weight=None, n_jobs=1)
    tasks = Tasks(portable, n_blocks, n_rows, n_columns, len(classes), seed, by_class, probed)
    with problem.named_faults():
        trainer = make_trainer(tasks, examples, initial)
        outcome = _train(trainer, settings, tasks)
        state = trainer.final_state().copy()  # what arrives from another process may be read-only
    if settings.is_capped:
        state.settle_on(outcome.weights)
    warn_if_unfinished(outcome)
    estimator._model = trained_model(problem, outcome._replace(weights=outcome.weights.copy()), state)


def _train(trainer: BlockTrainer, settings: Settings, tasks: Tasks) -> Outcome:
    # The more blocks share an epoch, the less it moves the weights, so the longer progress takes to show.
    delay = min(tasks.n_blocks, 50) if tasks.n_blocks > 1 else 0
    patience = settings.n_iter_no_change or (noisy_patience(tasks.n_rows) + delay if delay else None)
    outcome = run_epochs(trainer, settings._replace(n_iter_no_change=patience), tasks.n_classes)
    outcome = find_rare_class(trainer, outcome, settings, trainer.margin(), 2 + delay)
    if settings.probability:
        return outcome._replace(temperature=trainer.temperature(outcome.weights, outcome.errors))
    return outcome
