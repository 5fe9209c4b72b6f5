"""Training the dual form.

Its coefficients are the weights of a linear perceptron whose row i is a single 1 in column i, so the rule, the
averaging and the stopping are the linear ones. Only the scores that the rule decides by come from the kernel.
"""

from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.arithmetic import running_total, winners
from .._core.kernels import LONGEST, SupportRows, kernel_values, squared_lengths
from .._core.types import Array, Csr, Examples, Floats, Indices, Matrix, Parameters, Scaling
from .._training.calibration import rows_to_probe
from .._training.chunks import n_visits, total_weight
from .._training.errors import finite_weights
from .._training.observer import Update
from .._training.problem import Problem
from .._training.state import State
from .._training.trainer import RowTrainer, Tally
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
#: Up to this many training rows, scoring all of them is quicker than laying out some of them afresh.
FEW_ROWS = 4 * HARDEST


class KernelSettings(NamedTuple):
    """The parameters that `KernelPerceptron` has and `Perceptron` lacks."""

    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    cache_size: float
    step: str  # as given: "auto" is open until the kernel is known


class DualTrainer(RowTrainer):
    """What all kernels share. Its `examples` are numbered as the candidate support rows."""

    penalised = False
    width = 0  # a kernel can learn any number of rows by heart, so its settings do not go by the columns
    support_rows: SupportRows
    scaling: Scaling
    numbers_in_X: Indices | None = None  # of the candidate support rows, if they are not all of X

    @np.errstate(all="ignore")
    def start(self, problem: Problem, settings: Settings, own: KernelSettings, diagonal: Floats) -> None:
        """Get ready to train. `diagonal` is the kernel of each candidate support row with itself."""
        X, labels, weights, rows = self.examples
        n, K = len(labels), problem.n_classifiers
        self.n_jobs, self.n_rows_in_X = settings.n_jobs, len(problem.examples.labels)
        sums = np.zeros((n + 1, K)) if settings.keep == "average" else None
        self.state = state = State(Parameters(np.zeros((n + 1, K)), sums))
        diagonal = np.abs(diagonal)
        if settings.margin:
            length = _mean_length(diagonal if rows is None else diagonal[rows], settings.is_capped)
            state.mean_weight = total_weight(self.examples) / n_visits(self.examples)
            state.margin_unit = state.mean_weight * (length + settings.fit_intercept)
        self.rule = state.rule(settings, problem.class_weights)._replace(diagonal=diagonal)
        self.learner = self.backend.Learner(state.parameters, None, self.rule)
        numbers = np.arange(n + 1, dtype=np.int32)
        identity = Csr(np.ones(n), numbers[:-1], numbers, (n, n))
        self.learned = Examples(identity, labels, weights, numbers[:-1] if rows is None else rows)
        self.seed = problem.seed
        self.n_probed = rows_to_probe(n_visits(self.examples), 256) if settings.probability and settings.shuffle else 0
        room, n_moved = int(min(own.cache_size, 2.0**40) * 2**17), 2 if self.rule.joint else K
        self.running = RunningScores(self.backend, self.support_rows, X, K, n_moved, room, settings.n_jobs)

    def _visit(self, examples: Examples) -> Tally:
        tally = self.running.train(self.learner, examples, self.state.steps)
        self.state.steps += n_visits(examples)
        return tally

    def _train_epochs(self, first_epoch: int, most: int) -> list[Tally]:
        tallies: list[Tally] = []
        while len(tallies) < most and (not tallies or tallies[-1][1]):
            tallies += super()._train_epochs(first_epoch + len(tallies), 1)
        return tallies

    def _for_observer(self, update: Update) -> Update:
        numbers = self.numbers_in_X
        if numbers is None:
            return update
        weights = np.zeros((self.n_rows_in_X + 1, update.weights.shape[1]))
        weights[np.append(numbers, -1)] = update.weights
        return update._replace(row=numbers.item(update.row), weights=weights)

    def restart_mean(self) -> None:
        self.state.restart_mean()
        self.learner.mean_start = self.state.steps

    def weights(self, average: bool) -> Floats:
        return finite_weights(self.state.result(average), self.backend)

    def _chunks(self, examples: Examples, n_classifiers: int) -> Iterable[Examples]:
        return (examples,)

    def separates(self, weights: Floats, examples: Examples) -> bool:
        """Whether every row is right. The rows that made the most updates mostly settle it, so they go first."""
        labels, rows, parts = examples.labels, self.learned.rows, [examples]
        assert rows is not None
        if len(rows) > FEW_ROWS:
            alpha = np.abs(weights[rows, 0 if weights.shape[1] == 1 else labels[rows]])
            parts.insert(0, examples._replace(rows=rows[alpha.argpartition(-HARDEST)[-HARDEST:]]))
        return not any(np.count_nonzero(self._wrong(weights, part)) for part in parts)

    def finish(self) -> None:
        """Refuse whatever is wrong with the input that training has not come across."""


def _mean_length(diagonal: Floats, robust: bool) -> float:
    """The mean kernel of a row with itself. If it is `robust`, a few wild rows count as merely long."""
    median = np.partition(diagonal, len(diagonal) // 2)[len(diagonal) // 2] if robust else 0
    return float(running_total(np.minimum(diagonal, 16 * median) if median > 0 else diagonal)) / len(diagonal)


class KernelTrainer(DualTrainer):
    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, settings: Settings, own: KernelSettings, backend: "Backend") -> None:
        super().__init__(backend, len(problem.classes))
        X, labels, weights, rows = problem.examples
        self.scaling, length = learn_scaling(problem.examples, settings, own.kernel, own.step != "fixed", backend)
        self.numbers_in_X = rows
        # The final mean and last weights are both checked, and the temperature then needs the scores of one again.
        self.scored: deque[tuple[Floats, Floats]] = deque(maxlen=2)
        scaled_rows = scaled_non_zeros(problem.examples, self.scaling)
        lengths = squared_lengths(scaled_rows)
        if not lengths.max() <= LONGEST:
            raise FloatingPointError
        gamma = 1 / X.shape[1] if own.gamma == "auto" else own.gamma
        if isinstance(gamma, str):
            length = float(running_total(lengths / len(lengths))) if length is None else length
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

    def scores(self, weights: Floats, examples: Examples) -> Floats:
        return self._scores(weights, examples.X, examples.rows)

    def _scores(self, weights: Floats, X: Matrix, rows: Indices | None) -> Floats:
        own = X is self.support_rows.rows
        if own and (rows is None or X.shape[0] <= FEW_ROWS):
            scores = self._own_scores(weights)
            return scores if rows is None else scores[rows]
        terms, scaling = as_terms(weights[:-1]), None if own else self.scaling
        return kernel_scores(self.backend, self.support_rows, terms, weights[-1], X, rows, scaling, self.n_jobs)

    def _own_scores(self, weights: Floats) -> Floats:
        """The scores of all training rows. They are laid out already, and many of their kernel values are cached."""
        for known, scores in self.scored:
            if known is weights:
                return scores
        n, bias = len(self.examples.labels), weights[-1]
        sums = zero_scores(len(bias), n)
        self.running.add(as_terms(weights[:-1]), sums)
        scores = add_bias(sums, bias, np.empty((n, len(bias))))
        if n <= FEW_ROWS:
            self.scored.append((weights, scores))
        return scores
