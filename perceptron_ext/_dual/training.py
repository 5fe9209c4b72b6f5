"""Training the dual form.

Its coefficients are the weights of a linear perceptron whose row i is a single 1 in column i, so the rule, the
averaging and the stopping are the linear ones. Only the scores that the rule decides by come from the kernel.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.arithmetic import running_total, winners
from .._core.kernels import LONGEST, SupportRows, kernel_values, squared_lengths
from .._core.types import Array, Csr, Examples, Floats, Indices, Matrix, Parameters
from .._training.chunks import n_visits, visits
from .._training.errors import ErrorCounter, finite_weights
from .._training.observer import Observer, Update, observed_epoch
from .._training.probability import fit_temperature
from .._training.problem import Problem
from .._training.state import State
from .._validation.settings import Settings
from .rows import learn_scaling, scaled_non_zeros
from .running import RunningScores
from .scoring import add_bias, as_terms, kernel_scores, zero_scores

if TYPE_CHECKING:
    from .._core.interface import Backend

#: `gamma="scale"` is this, over the mean squared length of a scaled row.
SHARPNESS = {"rbf": 1.75, "poly": 1.0}
#: The rows that are scored first in the search for a wrong one.
HARDEST = 128


class KernelSettings(NamedTuple):
    """The parameters that `KernelPerceptron` has and `Perceptron` lacks."""

    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    cache_size: float


class DualTrainer(ErrorCounter):
    """What all kernels share. Its `examples` are numbered as the candidate support rows."""

    penalised = False
    support_rows: SupportRows
    examples: Examples
    numbers_in_X: Indices | None = None  # of the candidate support rows, if it leaves some out
    observer: Observer | None = None

    @np.errstate(all="ignore")
    def start(self, problem: Problem, settings: Settings, own: KernelSettings, diagonal: Floats) -> None:
        """Get ready to train. `diagonal` is the kernel of each visited row with itself."""
        X, labels, weights, self.rows = self.examples
        n, K, n_visited = len(labels), problem.n_classifiers, len(diagonal)
        self.seed, self.n_jobs, self.n_rows_in_X = problem.seed, settings.n_jobs, len(problem.examples.labels)
        self.state = State(
            Parameters(np.zeros((n + 1, K)), np.zeros((n + 1, K)) if settings.keep == "average" else None)
        )
        if settings.margin:
            total = (
                n_visited if weights is None else running_total(weights if self.rows is None else weights[self.rows])
            )
            length = running_total(np.abs(diagonal)) / n_visited
            self.state.margin_unit = float(total / n_visited * (length + settings.fit_intercept))
        rule = self.state.rule(settings, problem.class_weights)
        self.learner = self.backend.Learner(self.state.parameters, None, rule)
        numbers = np.arange(n + 1, dtype=np.int32)
        self.order = numbers[:-1].copy() if self.rows is None else self.rows.copy()
        self.visits = Examples(Csr(np.ones(n), numbers[:-1], numbers, (n, n)), labels, weights, self.order)
        room = int(min(own.cache_size, 2.0**40) * 2**17)
        self.running = RunningScores(
            self.backend, self.support_rows, X, K, 2 if rule.joint else K, room, settings.n_jobs
        )

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        tallies: list[tuple[int, int]] = []
        for epoch in range(first_epoch, first_epoch + most):
            if self.seed is not None:
                self.backend.shuffle(self.order, self.rows, self.seed, epoch)
            tallies.append(self._observed_epoch(epoch, self.observer) if self.observer else self._visit(self.visits))
            if not tallies[-1][1]:
                break
        return tallies

    def _visit(self, examples: Examples) -> tuple[int, int]:
        tally = self.running.train(self.learner, examples, self.state.steps)
        self.state.steps += n_visits(examples)
        return tally

    def _observed_epoch(self, epoch: int, observer: Observer) -> tuple[int, int]:
        numbers, weights = self.numbers_in_X, self.state.parameters.weights

        def notify(row: int) -> None:
            shown = weights
            if numbers is not None:
                shown = np.zeros((self.n_rows_in_X + 1, weights.shape[1]))
                shown[np.append(numbers, -1)] = weights
            observer(Update(epoch + 1, row if numbers is None else numbers.item(row), self.state.steps, shown))

        singles = ((row, visits(self.visits, place, place + 1)) for place, row in enumerate(self.order.tolist()))
        return observed_epoch(singles, self._visit, notify)

    def weights(self, average: bool) -> Floats:
        return finite_weights(self.state.result(average), self.backend)

    def _chunks(self, examples: Examples, n_classifiers: int) -> Iterable[Examples]:
        return (examples,)

    def separates(self, weights: Floats, examples: Examples) -> bool:
        """Whether every row is right. The rows that made the most updates mostly settle it, so they go first."""
        labels, rows, parts = examples.labels, self.order, [examples]
        if len(rows) > 4 * HARDEST:
            alpha = np.abs(weights[rows, 0 if weights.shape[1] == 1 else labels[rows]])
            parts.insert(0, examples._replace(rows=rows[alpha.argpartition(-HARDEST)[-HARDEST:]]))
        return not any(np.count_nonzero(self._wrong(weights, part)) for part in parts)

    def temperature(self, weights: Floats) -> float:
        rows = np.sort(self.order)[:: 1 + len(self.order) // 512].copy()
        return fit_temperature(self._scores(weights, self.examples.X, rows), self.examples.labels[rows])

    def _scores(self, weights: Floats, X: Matrix, rows: Indices | None) -> Floats:
        raise NotImplementedError

    def finish(self) -> None:
        """Refuse whatever is wrong with the input that training has not come across."""


class KernelTrainer(DualTrainer):
    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, settings: Settings, own: KernelSettings, backend: "Backend") -> None:
        super().__init__(backend, len(problem.classes))
        X, labels, weights, rows = problem.examples
        self.scaling, self.numbers_in_X = learn_scaling(problem.examples, settings, own.kernel, backend), rows
        scaled_rows = scaled_non_zeros(problem.examples, self.scaling)
        lengths = squared_lengths(scaled_rows)
        if not lengths.max() <= LONGEST:
            raise FloatingPointError
        gamma = 1 / X.shape[1] if own.gamma == "auto" else own.gamma
        if isinstance(gamma, str):
            length = float(running_total(lengths / len(lengths)))
            gamma = SHARPNESS.get(own.kernel, 1.0) / (length if length > 1 / LONGEST else 1.0)
        self.support_rows = SupportRows(own.kernel, gamma, own.degree, own.coef0, scaled_rows, lengths)
        if rows is not None:
            labels, weights = labels[rows], None if weights is None else weights[rows]
        self.examples = Examples(scaled_rows, labels, weights)
        diagonal = (
            np.ones(len(labels)) if own.kernel == "rbf" else kernel_values(self.support_rows, lengths, lengths, lengths)
        )
        self.start(problem, settings, own, diagonal)

    def _classify(self, weights: Floats, X: Matrix, rows: Indices | None) -> Array:
        return winners(self._scores(weights, X, rows))

    def _scores(self, weights: Floats, X: Matrix, rows: Indices | None) -> Floats:
        terms, bias, own = as_terms(weights[:-1]), weights[-1], X is self.support_rows.rows
        if own and rows is None:  # these are laid out already, and many of their kernel values are cached
            sums = zero_scores(len(bias), X.shape[0])
            self.running.add(terms, sums)
            return add_bias(sums, bias, np.empty((X.shape[0], len(bias))))
        scaling = None if own else self.scaling
        return kernel_scores(self.backend, self.support_rows, terms, bias, X, rows, scaling, self.n_jobs)
