"""What the loop over epochs needs from a form of the perceptron, and what the linear and the dual form share."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from .._core.types import Array, Examples, Floats
from .calibration import Probe
from .chunks import chunks, n_visits, shuffled, visits
from .errors import ErrorCounter
from .observer import Observer, Update
from .sampling import ScoredSample
from .state import State

if TYPE_CHECKING:
    from .._core.interface import Backend

#: An epoch's numbers of mistakes and of updates.
Tally = tuple[int, int]


class Trainer(Protocol):
    """One form of the perceptron, set up on its training rows: the linear one, the dual one, or blocks on Dask."""

    backend: "Backend"
    examples: Examples
    penalised: bool  # a penalty changes the weights even in an epoch with no update
    #: The columns of X. With few rows for each, a line through the training rows says little about new ones.
    width: int

    def train(self, first_epoch: int, most: int) -> list[Tally]:
        """Run from one to `most` epochs."""

    def weights(self, average: bool) -> Floats:
        """A snapshot of the mean weights, if those are kept and asked for, else of the last."""

    def errors(self, weights: Floats, examples: Examples) -> float:
        """The number of rows that the weights get wrong or, if the rows have weights, their total weight."""

    def separates(self, weights: Floats, examples: Examples) -> bool:
        """Whether the weights get every row right."""

    def restart_mean(self) -> None:
        """Let the mean forget the steps so far."""

    def class_totals(self) -> list[float]:
        """The total weight of each class."""

    def scored_sample(self, weights: Floats, is_rare: Array, size: int) -> ScoredSample:
        """About this many training rows of the rare classes, and as many of the others."""

    def reweigh(self, factors: Floats) -> None:
        """Multiply each class's weights by a factor, in later epochs. Errors are still counted with the old weights."""


class RowTrainer(ErrorCounter):
    """A trainer that holds its rows. It can stop within an epoch, to probe the weights or to tell an observer."""

    state: State
    seed: int | None  # of the shuffle
    examples: Examples
    learned: Examples  # the examples as the learning rule gets them
    observer: Observer | None = None
    n_probed = 0  # the rows at the end of the first epoch that are scored before they are learned
    probe: Probe | None = None

    def train(self, first_epoch: int, most: int) -> list[Tally]:
        probing = first_epoch == 0 and self.n_probed
        if not probing and not self.observer:
            return self._train_epochs(first_epoch, most)
        order, n = shuffled(self.learned, self.backend, self.seed, first_epoch), n_visits(self.learned)
        if not probing:
            return [self._train_part(order, first_epoch)]
        head, tail = visits(order, 0, n - self.n_probed), visits(order, n - self.n_probed, n)
        before = self._train_part(head, first_epoch)
        assert tail.rows is not None
        self.probe = Probe(tail.rows.copy(), self.scores(self.weights(True), self.examples._replace(rows=tail.rows)))
        after = self._train_part(tail, first_epoch)
        return [(before[0] + after[0], before[1] + after[1])]

    def _train_part(self, examples: Examples, epoch: int) -> Tally:
        if not self.observer:
            return self._visit(examples)
        mistakes = updates = 0
        rows = range(n_visits(examples)) if examples.rows is None else examples.rows.tolist()
        for row, example in zip(rows, chunks(examples, 1, longest=1), strict=True):
            mistake, moved = self._visit(example)
            mistakes, updates = mistakes + mistake, updates + moved
            if moved:
                self.observer(
                    self._for_observer(Update(epoch + 1, row, self.state.steps, self.state.parameters.weights))
                )
        return mistakes, updates

    def _for_observer(self, update: Update) -> Update:
        return update

    def _train_epochs(self, first_epoch: int, most: int) -> list[Tally]:
        return [self._visit(shuffled(self.learned, self.backend, self.seed, first_epoch))]

    def _visit(self, examples: Examples) -> Tally:
        """Learn these rows in their order."""
        raise NotImplementedError

    def weights(self, average: bool) -> Floats:
        raise NotImplementedError

    def class_totals(self) -> list[float]:
        return class_totals(self.examples, len(self.numbers))

    def scored_sample(self, weights: Floats, is_rare: Array, size: int) -> ScoredSample:
        return self.score_sample(weights, self.examples, is_rare, size)

    def reweigh(self, factors: Floats) -> None:
        self.learned = reweighed(self.learned, factors)


def class_totals(examples: Examples, n_classes: int) -> list[float]:
    """The total weight of each class among the visited rows, added in order."""
    _, labels, weights, rows = examples
    if n_classes == 2 and weights is None and rows is None:
        positives = int(np.count_nonzero(labels))
        return [len(labels) - positives, positives]
    totals = np.zeros(n_classes)
    for start in range(0, n_visits(examples), 2**16):  # in pieces, since NumPy widens the labels
        some = slice(start, start + 2**16) if rows is None else rows[start : start + 2**16]
        if weights is None:
            totals += np.bincount(labels[some], minlength=n_classes)
        else:
            np.add.at(totals, labels[some], weights[some])
    return list(totals.tolist())


def reweighed(examples: Examples, factors: Floats) -> Examples:
    weights = factors.take(examples.labels)
    if examples.sample_weight is not None:
        weights *= examples.sample_weight
    return examples._replace(sample_weight=weights)
