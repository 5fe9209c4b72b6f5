"""Each update of a fit, taken from the engine as it runs."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array, Floats
from .._linear.fit import LinearTrainer, Plan
from .._training.chunks import chunks, shuffled
from .._training.epochs import run_epochs
from .._validation.limits import MAX_TRACED_WEIGHTS
from .._validation.settings import COUNT, checked
from ..exceptions import InputError, InputTypeError


class Update(NamedTuple):
    """One update, and the running weights after it. With more than two classes they have a row for each class."""

    epoch: int  # from 1
    row: int  # the index into X
    weights: Floats
    bias: Any


@dataclass(repr=False)
class Trace(Sequence[Update]):
    """The updates of a fit, in turn. It prints as the table in the books, where rows count from 1."""

    classes: Array
    initial: tuple[Floats, Any] = field(init=False)  # the weights and the bias before the first update
    updates: list[Update] = field(default_factory=list)
    complete: bool = False  # False if the trace was cut at `max_updates`

    def __len__(self) -> int:
        return len(self.updates)

    def __getitem__(self, index: Any) -> Any:
        return self.updates[index]

    def __repr__(self) -> str:
        lines = [("update", "epoch", "row", "w", "b"), ("0", "", "", *map(_written, self.initial))]
        for number, (epoch, row, weights, bias) in enumerate(self.updates, 1):
            lines.append((str(number), str(epoch), str(row + 1), _written(weights), _written(bias)))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.rjust, line, widths)) for line in lines]
        return "\n".join(table if self.complete else [*table, "... and more, beyond max_updates"])


def _written(value: Any) -> str:
    return f"({', '.join(map(_written, value))})" if np.ndim(value) else f"{value + 0.0:.6g}"


class _Enough(Exception):
    """The trace is full."""


class _Recorder(LinearTrainer):
    """Trains one row at a time, and notes the weights after each update."""

    def __init__(self, plan: Plan, record: Trace, max_updates: int) -> None:
        super().__init__(plan._replace(settings=plan.settings._replace(n_jobs=1)))
        self.record, self.max_updates = record, max_updates
        record.initial = self._running()

    def _running(self) -> tuple[Floats, Any]:
        table = self.state.parameters.weights
        return (
            (table[:-1, 0].copy(), table.item(-1)) if table.shape[1] == 1 else (table[:-1].T.copy(), table[-1].copy())
        )

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        examples = shuffled(self.examples, self.loops, self.seed, first_epoch)
        rows = range(self.n_rows) if examples.rows is None else examples.rows.tolist()
        mistakes = updates = 0
        for row, piece in zip(rows, chunks(examples, self.n_classifiers, longest=1), strict=True):
            mistake, moved = self.learner.train(piece, self.state.steps)
            self.state.steps += 1
            mistakes, updates = mistakes + mistake, updates + moved
            if moved:
                if len(self.record) == self.max_updates:
                    raise _Enough
                if (len(self.record) + 1) * self.state.parameters.weights.size > MAX_TRACED_WEIGHTS:
                    raise InputError(
                        f"A trace holds at most {MAX_TRACED_WEIGHTS:,} weights, and each update of this model has "
                        f"{self.state.parameters.weights.size:,}. Pass max_updates={len(self.record)} or less."
                    )
                self.record.updates.append(Update(first_epoch + 1, row, *self._running()))
        return [(mistakes, updates)]


def trace(model: Any, X: Any, y: Any, max_updates: int = 10_000) -> Trace:
    """Train a fresh copy of `model`, and give each update in turn.

    Parameters
    ----------
    model : Perceptron, RosenblattPerceptron or GradientPerceptron
        Only its parameters are used, and it is not changed.
    X, y : as in `fit`
    max_updates : int
        The trace ends after this many updates.

    Examples
    --------
    >>> from perceptron_ext import Perceptron
    >>> trace(Perceptron.classic(), [[3, 3], [4, 3], [1, 1]], [1, 1, -1])[-1]
    Update(epoch=5, row=2, weights=array([1., 1.]), bias=-3.0)
    """
    if not hasattr(model, "_plan") or isinstance(model, type):
        raise InputTypeError(f"trace takes a Perceptron or a textbook variant, not {model!r}.")
    limit = checked("max_updates", max_updates, COUNT)
    plan = type(model)(**copy.deepcopy(model.get_params()))._plan(X, y)
    record = Trace(plan.problem.classes)
    try:
        run_epochs(_Recorder(plan, record, limit), plan.settings, plan.problem.validation)
    except _Enough:
        return record
    except FloatingPointError:
        plan.problem.refuse_not_finite()
    record.complete = True
    return record
